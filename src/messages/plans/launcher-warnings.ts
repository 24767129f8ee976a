import { countCells } from "../../protocol/spec/cells.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";

interface Pitfall {
  readonly pattern: RegExp;
  /** It matters only where cells with at least this many GPUs can run side by side. */
  readonly withNeighboursOf?: number;
  readonly warning: string;
}

const PITFALLS: readonly Pitfall[] = [
  {
    pattern: /\bdeepspeed\s[^\n;|&]{0,500}--(?:num_gpus|num_accelerators|include|exclude)\b/,
    warning:
      "With `--num_gpus`, `--include` or `--exclude`, `deepspeed` ignores the cell's GPUs and may take another job's. Leave those out, and set `gpus_per_cell`.",
  },
  {
    pattern: /(?:^|[\n;|&] *)deepspeed\s(?![^\n;|&]{0,500}--master_port)/,
    withNeighboursOf: 1,
    warning: 'Every cell\'s `deepspeed` takes port 29500. Give it `--master_port "$MASTER_PORT"`.',
  },
  {
    pattern: /\baccelerate launch\s(?![^\n;|&]{0,500}--main[_-]process[_-]port)/,
    withNeighboursOf: 2,
    warning:
      'Cells of `accelerate launch` that start together can take the same port. Give it `--main_process_port "$MASTER_PORT"`.',
  },
];

export function launcherWarnings(spec: RunSpec): string[] {
  const found = PITFALLS.filter(({ pattern, withNeighboursOf }) =>
    stagesOf(spec).some(
      ({ steps, cells, gpusPerCell }) =>
        (!withNeighboursOf || (countCells(cells) > 1 && gpusPerCell >= withNeighboursOf)) &&
        Object.values(steps).some((command) => pattern.test(command.replaceAll("\\\n", " "))),
    ),
  );
  return found.map(({ warning }) => `**Warning:** ${warning}`);
}
