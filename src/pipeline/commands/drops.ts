import type { Command } from "../../protocol/comments/commands.ts";
import { droppedCells, selectCells } from "../../protocol/spec/cell-selection.ts";
import { cellsOf } from "../../protocol/spec/stages.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { roundsOf } from "../reviews/review-loop.ts";
import { approvedSpec } from "../runs/jobs.ts";
import { emptyAttempt, type State } from "../state/state.ts";
import { effectiveStatus, stoppedBy } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

const MOST_DROPS = 30;
const LONGEST_SELECTION = 600;
const USAGE = "`/drop CELLS: reason`, as in `/drop seed=137: it diverges`";

/** After a bug, the issue is at `implementing` with the commit that failed still cleared. */
export function followsBug(state: State): boolean {
  return (
    effectiveStatus(state) === "implementing" &&
    state.cleared !== null &&
    roundsOf(state, "code-review").length === 0
  );
}

export function canDrop(state: State): boolean {
  const isUnderWay = state.block
    ? ["running", "uploading"].includes(state.block.from)
    : state.status === "running";
  return approvedSpec(state) !== null && (isUnderWay || followsBug(state));
}

/** Whether the cells that stood in the run's way have all been given up. */
export function areDropped(state: State, indexes: readonly number[]): boolean {
  const spec = approvedSpec(state);
  if (!spec || indexes.length === 0) return false;
  const dropped = droppedCells(state.run.drops, cellsOf(spec));
  return indexes.every((index) => dropped.has(index));
}

export function drop(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  const spec = approvedSpec(state);
  if (!spec || !canDrop(state)) return wrongStatus(context);
  const [, cells = "", said = ""] =
    /^(.*?):(?: |$)(.*)/.exec(command.args) ?? /^(.*):(.*)/.exec(command.args) ?? [];
  const reason = shorten(`${said} ${command.below ?? ""}`.trim(), 200);
  if (!cells.trim() || !reason || cells.length > LONGEST_SELECTION)
    return { code: "bad-arguments", usage: USAGE };
  const all = cellsOf(spec);
  const named = selectCells(cells, all);
  if (named.unknown !== null || named.cells.length === 0)
    return { code: "unknown-cell", name: named.unknown ?? cells, example: all.at(-1)?.title ?? "" };
  const drops = [...state.run.drops, { cells, reason }];
  if (drops.length > MOST_DROPS || droppedCells(drops, all).size === all.length)
    return { code: "too-many-drops" };
  state.run.drops = drops;
  noteDeviation(context, "drop", origin.comment, `${cells}: ${reason}`);
  context.notices.push({ type: "dropped", titles: named.cells.map(({ title }) => title) });
  const waitsOnThem = state.block ? ["failure", "upload"].includes(state.block.reason) : followsBug(state);
  // With no hours left the next job can only gather what has finished, which is what the drop is for.
  if (waitsOnThem && (stoppedBy(state) === "budget" || areDropped(state, state.run.failedCells))) {
    state.attempt = emptyAttempt();
    moveTo(context, "running");
  }
  return null;
}
