import type { Summary } from "../../protocol/results/summary.ts";
import { code } from "../text/escape.ts";
import { count, hours } from "../text/format.ts";

export function savingsLine({ savings }: Summary): string | null {
  if (!savings) return null;
  const { pruned, kept, reused, steps = [] } = savings;
  const worth = (gpuSeconds: number | null, lead = ""): string =>
    gpuSeconds !== null && gpuSeconds > 0 ? ` (${lead}${hours(gpuSeconds / 3_600)} GPU-hours)` : "";
  const parts = [
    pruned && `${count(pruned.cells, "cell")} pruned${worth(pruned.gpuSeconds, "an estimated ")}`,
    kept && `${count(kept.cells, "cell")} that earlier jobs had finished${worth(kept.gpuSeconds)}`,
    ...reused.map(
      ({ issue, cells, gpuSeconds }) => `${count(cells, "cell")} reused from #${issue}${worth(gpuSeconds)}`,
    ),
    ...steps.map(
      ({ name, commit, issue, cells, gpuSeconds }) =>
        `the step ${code(name)} of ${count(cells, "cell")}, which ${issue ? `#${issue}` : "an earlier job"} had done at ${code(commit.slice(0, 7))}${worth(gpuSeconds)}`,
    ),
  ];
  return `**Saved:** ${parts.filter(Boolean).join("; ")}.`;
}
