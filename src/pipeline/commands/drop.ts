import type { Command } from "../../protocol/comments/commands.ts";
import { droppedCells, selectCells } from "../../protocol/spec/cell-selection.ts";
import { possibleCells } from "../../protocol/spec/stages.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { type Awaited, asked, blockOf, type CommandRule, type Wait } from "../requests/command-rule.ts";
import { areDropped, followsBug } from "../runs/drops.ts";
import { approvedSpec } from "../runs/jobs.ts";
import { emptyAttempt, type State } from "../state/state.ts";
import { stoppedBy } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

const MOST_DROPS = 30;
const LONGEST_SELECTION = 600;
const USAGE = "`/drop CELLS: reason`, as in `/drop seed=137: it diverges`";

export const drop: CommandRule = {
  usage: "/drop CELLS: reason",
  when: "`running`, or after a run has failed",
  effect: "Gives up those cells, unless they have finished. Results say how far each got.",
  impact: "changes",
  offered: canDrop,
  awaited,
  forms: () => [{ words: "/drop", takes: "CELLS: reason" }],
  run,
};

function canDrop(state: State): boolean {
  const isUnderWay = state.block
    ? ["running", "uploading"].includes(state.block.from)
    : state.status === "running";
  return approvedSpec(state) !== null && (isUnderWay || followsBug(state));
}

/** The card offers other ways on after these. */
const NOT_THE_CELLS: readonly string[] = ["require", "no-capacity", "rental-refused", "no-balance"];

function awaited(wait: Wait): Awaited | null {
  const stop = blockOf(wait);
  const failure = stop?.reason === "failure" ? stop.failure : null;
  if (failure && failure.cells.length > 0 && !NOT_THE_CELLS.includes(failure.cause)) return "alternative";
  if (asked(wait, "implement") && followsBug(wait.state) && wait.state.run.failedCells.length > 0)
    return "alternative";
  // A job that is over its budget suggests it too.
  return "implied";
}

/** A cell's name can hold a colon, so one that is followed by a space is looked for first. */
function splitAtColon(args: string): { cells: string; said: string } {
  const match = /^(?<cells>.*?):(?: |$)(?<said>.*)/.exec(args) ?? /^(?<cells>.*):(?<said>.*)/.exec(args);
  return { cells: match?.groups?.cells ?? "", said: match?.groups?.said ?? "" };
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  const spec = approvedSpec(state);
  if (!spec || !canDrop(state)) return wrongStatus(context);
  const { cells, said } = splitAtColon(command.args);
  const reason = shorten(`${said} ${command.below ?? ""}`.trim(), 200);
  if (!cells.trim() || !reason || cells.length > LONGEST_SELECTION)
    return { code: "bad-arguments", usage: USAGE };
  const all = possibleCells(spec, state.run.picks);
  const named = selectCells(cells, all);
  if (named.unknown !== null || named.cells.length === 0)
    return { code: "unknown-cell", name: named.unknown ?? cells, example: all.at(-1)?.title ?? "" };
  const drops = [...state.run.drops, { cells, reason }];
  if (
    drops.length > MOST_DROPS ||
    droppedCells(drops, all).size === new Set(all.map(({ index }) => index)).size
  )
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
