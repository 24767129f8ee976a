import { droppedCells } from "../../protocol/spec/cell-selection.ts";
import { cellsOf } from "../../protocol/spec/stages.ts";
import { roundsOf } from "../reviews/review-loop.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus } from "../state/state-queries.ts";
import { approvedSpec } from "./jobs.ts";

/** After a bug, the issue is at `implementing` with the commit that failed still cleared. */
export function followsBug(state: State): boolean {
  return (
    effectiveStatus(state) === "implementing" &&
    state.cleared !== null &&
    roundsOf(state, "code-review").length === 0
  );
}

/** Whether the cells that stood in the run's way have all been given up. */
export function areDropped(state: State, indexes: readonly number[]): boolean {
  const spec = approvedSpec(state);
  if (!spec || indexes.length === 0) return false;
  const dropped = droppedCells(state.run.drops, cellsOf(spec, state.run.picks));
  return indexes.every((index) => dropped.has(index));
}

export function titlesOf(state: State, indexes: readonly number[]): string[] {
  const spec = approvedSpec(state);
  const wanted = new Set(indexes);
  return (spec && wanted.size > 0 ? cellsOf(spec, state.run.picks) : []).flatMap(({ index, title }) =>
    wanted.has(index) ? title : [],
  );
}
