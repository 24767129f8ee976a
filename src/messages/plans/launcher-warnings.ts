import { countCells } from "../../protocol/spec/cells.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";

interface Pitfall {
  readonly pattern: RegExp;
  /** It matters only where cells can run side by side. */
  readonly needsNeighbours: boolean;
  readonly warning: string;
}

const PITFALLS: readonly Pitfall[] = [
  {
    pattern: /\bdeepspeed\s[^\n;|&]{0,500}--(?:num_gpus|num_accelerators|include|exclude)\b/,
    needsNeighbours: false,
    warning:
      "With `--num_gpus`, `--include` or `--exclude`, `deepspeed` ignores the cell's GPUs and may take another job's. Leave those out, and set `gpus_per_cell`.",
  },
  {
    pattern: /(?:^|[\n;|&] *)deepspeed\s(?![^\n;|&]{0,500}--master_port)/,
    needsNeighbours: true,
    warning: 'Every cell\'s `deepspeed` takes port 29500. Give it `--master_port "$MASTER_PORT"`.',
  },
  {
    pattern: /\baccelerate launch\s(?![^\n;|&]{0,500}--main[_-]process[_-]port)/,
    needsNeighbours: true,
    warning:
      'Cells of `accelerate launch` that start together can take the same port. Give it `--main_process_port "$MASTER_PORT"`.',
  },
];

export function launcherWarnings(spec: RunSpec): string[] {
  const found = PITFALLS.filter(({ pattern, needsNeighbours }) =>
    stagesOf(spec).some(
      ({ steps, cells, gpusPerCell }) =>
        (!needsNeighbours || (countCells(cells) > 1 && gpusPerCell > 1)) &&
        Object.values(steps).some((command) => pattern.test(command.replaceAll("\\\n", " "))),
    ),
  );
  return found.map(({ warning }) => `**Warning:** ${warning}`);
}
