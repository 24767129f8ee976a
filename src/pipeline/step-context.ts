import type { Status } from "../protocol/names.ts";
import { shorten } from "../protocol/text/problems.ts";
import type { IssueText } from "./events.ts";
import type { Notice, Refusal } from "./notices.ts";
import type { Policy } from "./policy.ts";
import type { Block, Deviation, State } from "./state/state.ts";

/** One step in progress. `state` is the step's own copy, which the rules change in place. */
export interface StepContext {
  readonly state: State;
  readonly policy: Policy;
  readonly issue: IssueText;
  readonly notices: Notice[];
  /** Set when the event's author turns out to be a person without write access. */
  isFromOutsider?: true;
}

export function moveTo({ state, notices }: StepContext, status: Status): void {
  if (status !== "blocked") state.block = null;
  if (state.status === status) return;
  notices.push({ type: "moved", from: state.status, to: status });
  state.status = status;
}

export function wrongStatus({ state }: StepContext): Refusal {
  return { code: "wrong-status", status: state.status };
}

export function block(context: StepContext, why: Block): void {
  context.state.block = why;
  moveTo(context, "blocked");
  context.notices.push({ type: "blocked", block: why });
}

const MOST_DEVIATIONS = 30;

export function noteDeviation(
  { state }: StepContext,
  kind: Deviation["kind"],
  comment: string | null,
  text: string,
  findings = "",
): void {
  const deviation = { kind, comment, text: shorten(text, 300), findings: shorten(findings, 600) };
  state.deviations = [...state.deviations, deviation].slice(-MOST_DEVIATIONS);
}

const TOLD_LIMIT = 40;

export function tellOnce(context: StepContext, key: string, notice: Notice): void {
  if (context.state.told.includes(key)) return;
  // Keys with a digest come and go with edits and pushes; the plain ones hold for the issue's life.
  const passing = context.state.told.filter((told) => told.includes(":")).slice(-TOLD_LIMIT);
  context.state.told = [...context.state.told.filter((told) => !told.includes(":")), ...passing, key];
  context.notices.push(notice);
}
