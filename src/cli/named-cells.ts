import { tableOfRun } from "../dashboard/model/reports.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import type { ResultsTable } from "../protocol/results/table.ts";
import { selectCells } from "../protocol/spec/cell-selection.ts";
import { cellName } from "../protocol/spec/cells.ts";
import { type PlannedCell, possibleCells } from "../protocol/spec/stages.ts";
import { printable } from "./input.ts";
import type { OpenIssue } from "./open-issue.ts";
import { UsageError } from "./output.ts";

const NAMES_SHOWN = 8;

/** The whole table of the run, as far as it has come. Null if there is none, or it cannot be read. */
export function tableOn({ facts }: OpenIssue, folded: Folded): Promise<ResultsTable | null> {
  return facts.resolve(() => {
    const table = tableOfRun(folded);
    return typeof table === "object" ? table : null;
  });
}

/** The cells of an issue's run: the table's, and while there is none, every one that the spec may run. */
export async function cellsOn(opened: OpenIssue, folded: Folded): Promise<PlannedCell[]> {
  const { plan, attempt, run } = folded.state;
  const rows = attempt.results ? (await tableOn(opened, folded))?.cells : null;
  if (!rows) return plan?.spec ? possibleCells(plan.spec, run.picks) : [];
  return rows.map(({ name, stage, parameters }, index) => ({
    ...{ title: name, name: cellName(parameters), stage: stage ?? "main", parameters, index },
  }));
}

export function titlesOf(cells: readonly { readonly title: string }[]): string {
  const titles = cells.slice(0, NAMES_SHOWN).map(({ title }) => printable(title));
  return titles.join("; ") + (cells.length > NAMES_SHOWN ? `; and ${cells.length - NAMES_SHOWN} more` : "");
}

/** The cells that `name` stands for, as in `/drop`. */
export function cellsNamed(name: string, cells: readonly PlannedCell[]): PlannedCell[] {
  const { cells: found, unknown } = selectCells(name, cells);
  if (found.length > 0 && unknown === null) return found;
  throw new UsageError(
    `No cell matches "${printable(unknown ?? name)}". Give a name, or a part of one, from: ${titlesOf(cells)}`,
  );
}

export function oneCellNamed(name: string, cells: readonly PlannedCell[]): PlannedCell {
  const found = cellsNamed(name, cells);
  if (found[0] && found.length === 1) return found[0];
  throw new UsageError(`"${printable(name)}" matches ${found.length} cells. Name one of: ${titlesOf(found)}`);
}
