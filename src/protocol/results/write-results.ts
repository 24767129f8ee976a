import { pack } from "../text/packed.ts";
import { within } from "../text/within.ts";
import { type Arm, armsOf, spreadOf, valuesOf } from "./arms.ts";
import { judgeCriteria } from "./judge.ts";
import type { Group, RunHeader, RunResults } from "./run-results.ts";
import { summarize } from "./summarize.ts";
import { hashOfTable, isFinished, parametersWithStage, type ResultsTable } from "./table.ts";

/** What a marker can hide beside its text, packed and not. */
const MARKER_BYTES = { packed: 28_000, plain: 500_000 };
/** With more means than this, `results.json` would be too large for GitHub. */
const MOST_MEANS = 350_000;

type Lists = Omit<RunResults, keyof RunHeader | "table">;

/** The table in the shape of `results.json`. Past `mostMeans`, `groups` is left empty. */
export function listsOf(table: ResultsTable, mostMeans = MOST_MEANS): Lists {
  const cells = table.cells.filter(isFinished).map((cell) => ({
    name: cell.name,
    ...(cell.stage !== null && { stage: cell.stage }),
    parameters: parametersWithStage(cell),
    commit: cell.commit ?? table.commit,
    kept: cell.kept ?? false,
    metrics: cell.metrics,
  }));
  const arms = armsOf(table).filter((arm) => arm.cells.some(isFinished));
  const hasRoom = mostMeans > 0 && arms.reduce((sum, arm) => sum + metricsOf(arm).length, 0) <= mostMeans;
  const notRun = new Map(
    table.cells
      .filter((cell) => !isFinished(cell))
      .map(({ name, stage, state, reason = "" }) =>
        state === "skipped"
          ? [stage ?? name, reason]
          : [name, state === "dropped" ? `Dropped: ${reason}` : reason],
      ),
  );
  return {
    cellCount: cells.length,
    groupCount: arms.length,
    cells,
    groups: hasRoom ? arms.map(groupOf) : [],
    criteria: judgeCriteria(table),
    notRunCount: notRun.size,
    notRun: [...notRun].map(([name, reason]) => ({ name, reason })),
  };
}

function metricsOf({ cells }: Arm): string[] {
  return [...new Set(cells.flatMap(({ metrics }) => Object.keys(metrics)))];
}

export function groupOf(arm: Arm): Group {
  const spreads = metricsOf(arm).flatMap((metric) => {
    const spread = spreadOf(valuesOf(arm, metric));
    return spread ? [[metric, spread] as const] : [];
  });
  return {
    name: arm.name,
    ...(arm.stage !== null && { stage: arm.stage }),
    parameters: parametersWithStage(arm),
    seeds: arm.cells.filter(isFinished).length,
    metrics: Object.fromEntries(spreads),
  };
}

/** What the marker hides. `text` is the encoded table. No list of cells or arms is ever cut: it is whole or empty. */
export function markerResults(header: RunHeader, table: ResultsTable, text: string): RunResults {
  const sha256 = hashOfTable(text);
  const lists = listsOf(table, 0);
  const bare = {
    ...header,
    ...lists,
    cells: [],
    criteria: within(4_000, lists.criteria),
    notRun: within(4_000, lists.notRun),
  };
  if (Buffer.byteLength(text) <= MARKER_BYTES.plain) {
    const pinned = { table: { sha256, text } };
    const fitting = [
      { ...header, ...listsOf(table), ...pinned },
      { ...bare, ...pinned },
    ].find((results) => pack(results).length <= MARKER_BYTES.packed);
    if (fitting) return fitting;
  }
  return { ...bare, table: { sha256, summary: summarize(table) } };
}
