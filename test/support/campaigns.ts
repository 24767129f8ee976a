import { dump } from "js-yaml";
import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { questionOf } from "../../src/protocol/spec/question.ts";
import { cellsOf } from "../../src/protocol/spec/stages.ts";
import { specBlock, tableOf } from "./texts.ts";

export const COMPARE = { metric: "score", goal: "max", baseline: { method: "old" } };
export const TWO_ARMS = { cells: { method: ["old", "new"], seed: [1, 2, 3] }, compare: COMPARE };

export function campaignText(limits) {
  return `---\n${dump({ campaign: limits })}---\nWhich method is best?`;
}

export function memberText(campaign, spec = {}) {
  return `Campaign: #${campaign}\n\n${specBlock(spec)}`;
}

/** The table that a job of a spec without stages would make, if each cell scored `scoreOf(parameters)`. */
export function scoredTable(spec, commit, scoreOf, examplesOf = undefined) {
  const rows = cellsOf(spec).map(({ parameters }) => ({
    parameters,
    commit,
    metrics: { score: scoreOf(parameters) },
  }));
  const table = { ...tableOf(rows), commit };
  const question = questionOf(spec);
  const cells = table.cells.map((cell) => ({ ...cell, examples: examplesOf?.(cell.parameters) }));
  return question ? { ...table, comparison: { ...compareCells(cells, question), stage: null } } : table;
}

/** The fake cannot delete an issue. A pull request is as absent from every query for issues. */
export function deleteIssue(world, number) {
  const pull = { head: "gone", base: "main", draft: true, commit: "" };
  world.issues.put(number, { ...world.issues.get(number), pull, closedAt: world.now() });
}
