import { computeSize } from "../../protocol/plans/plan-cost.ts";
import type { Job, State } from "../state/state.ts";
import { budgetOf } from "../state/state-queries.ts";

/** A run is stopped at this share of its approved hours. */
export const OVERRUN = 1.25;
/** Less than this share is not worth a job's start. */
const LEAST_USEFUL_SHARE = 0.01;

export function hoursLeft(state: State): number {
  const { approved, used } = budgetOf(state);
  const left = approved * OVERRUN - used;
  return left > approved * LEAST_USEFUL_SHARE ? left : 0;
}

export function makesLarge(approved: number, more: number): boolean {
  return computeSize(approved) !== "large" && computeSize(approved + more) === "large";
}

export interface Extension {
  readonly verb: "extend" | "extend-large";
  readonly hours: number;
}

/** The command that adds at least `more` GPU-hours, rounded up to two digits. */
export function extensionOf(approved: number, more: number): Extension {
  const unit = 10 ** Math.max(-6, Math.floor(Math.log10(Math.max(more, 1e-6))) - 1);
  const hours = Number((Math.max(1, Math.ceil(more / unit - 1e-9)) * unit).toFixed(6));
  return { verb: makesLarge(approved, hours) ? "extend-large" : "extend", hours };
}

/** What the card suggests for a run that its budget stopped. */
export function extensionToResume(state: State): Extension {
  const { approved, used } = budgetOf(state);
  return extensionOf(approved, Math.max(approved / 2, used / OVERRUN - approved / 2) || 1);
}

/** The extension that a job at work may count on. A campaign has yet to reserve what was added since it was wanted. */
export function extensionFor({ approval, run }: State, { allowance }: Job): number {
  return approval?.campaign === undefined ? run.extension : allowance.extension;
}
