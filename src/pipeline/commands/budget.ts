import type { Command } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import { computeSize } from "../../protocol/plans/plan-cost.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { barredFromApproving } from "../plans/approval.ts";
import type { State } from "../state/state.ts";
import { budgetOf, stoppedBy } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

/** A run is stopped at this share of its approved hours. */
export const OVERRUN = 1.25;
/** Less than this share is not worth a job's start. */
const CRUMBS = 0.01;

export function hoursLeft(state: State): number {
  const { approved, used } = budgetOf(state);
  const left = approved * OVERRUN - used;
  return left > approved * CRUMBS ? left : 0;
}

export function canExtend(state: State): boolean {
  return state.approval !== null && !isFinal(state.status);
}

export function needsExtendLarge(state: State, more: number): boolean {
  const { approved } = budgetOf(state);
  return computeSize(approved) !== "large" && computeSize(approved + more) === "large";
}

/** More hours are an approval too, and only those who may approve can give them. */
export function extend(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  if (!canExtend(state)) return isFinal(state.status) ? wrongStatus(context) : { code: "no-approval" };
  const more = Number(
    /^(\d{1,6}(?:\.\d{1,6})?|\.\d{1,6}) ?(?:(?:gpu[- ]?)?h(?:ours?|rs?)?)?(?:$|:|, )/i.exec(
      command.args,
    )?.[1],
  );
  if (!(more > 0))
    return { code: "bad-arguments", usage: `the GPU-hours to add, as in \`${command.verb} 2\`` };
  const barred = barredFromApproving(context, origin.actor.login);
  if (barred) return barred;
  if (state.closed) return { code: "closed" };
  if (command.verb === "extend" && needsExtendLarge(state, more))
    return { code: "needs-extend-large", more, gpuHours: budgetOf(state).approved + more };
  state.run.extension += more;
  noteDeviation(context, "extension", origin.comment, `${more} GPU-hours`);
  context.notices.push({ type: "extended", more });
  if (stoppedBy(state) === "budget" && hoursLeft(state) > 0) moveTo(context, "running");
  return null;
}
