import { isFinal, NEXT_EXPERIMENTS } from "../protocol/names.ts";
import { familyOf, readVerdict } from "../protocol/reviews/verdicts.ts";
import { agentJobOf, receiveAgentMarker } from "./agents/agent-answers.ts";
import { inPlaceOfAgent } from "./agents/agent-blocks.ts";
import { receiveNextExperiments } from "./campaigns/proposals.ts";
import type { MarkerEvent } from "./events.ts";
import { ACTIONS_BOT, sameActor } from "./history/timeline.ts";
import type { Refusal, Request } from "./notices.ts";
import { receiveAmendment, receiveHotFix } from "./plans/amendments.ts";
import { receiveBlocker } from "./plans/blockers.ts";
import { receivePlan, receivePlanDetail } from "./plans/plans.ts";
import { isTrusted } from "./policy.ts";
import { receiveFollowUps } from "./publishing/follow-ups.ts";
import { answer, ignoreOutsider, isWriter } from "./requests/requests.ts";
import { findingsIn, receiveVerdict } from "./reviews/judging.ts";
import { receiveImplementation, receiveWriteUp } from "./reviews/submissions.ts";
import { receiveHandRunMarker, receiveJobMarker } from "./runs/run-evidence.ts";
import { isExperiment } from "./state/state-queries.ts";
import type { StepContext } from "./step-context.ts";

type MarkerRule = (context: StepContext, event: MarkerEvent) => Refusal | null;

export const MARKER_TABLE: Readonly<Record<string, MarkerRule>> = {
  clarify,
  gate,
  plan: (context, event) => receivePlan(context, event),
  "plan-detail": receivePlanDetail,
  "experiment-implementation": implementation,
  results: (context, event) =>
    (isExperiment(context.state) ? receiveHandRunMarker : implementation)(context, event),
  launch: receiveHandRunMarker,
  failure: receiveHandRunMarker,
  "upload-verification": receiveHandRunMarker,
  interpretation: (context, { origin }) => receiveWriteUp(context, origin),
  analysis: (context, { origin }) => receiveWriteUp(context, origin),
  "scope-amendment": receiveAmendment,
  "hot-fix": receiveHotFix,
  "follow-ups": receiveFollowUps,
  [NEXT_EXPERIMENTS]: receiveNextExperiments,
  abort: receiveBlocker,
  blocker: receiveBlocker,
};

const SIGNS_OF_LIFE = ["progress", "step-completed"];

/** Null for a note: a kind that is kept and shown, and has no effect. */
export function ruleForKind(kind: string): MarkerRule | null {
  if (Object.hasOwn(MARKER_TABLE, kind)) return MARKER_TABLE[kind] ?? null;
  if (kind.endsWith("-blocker")) return receiveBlocker;
  return familyOf(kind) ? verdict : null;
}

export function onMarker(context: StepContext, event: MarkerEvent): void {
  const { marker, origin } = event;
  const rule = ruleForKind(marker.kind);
  if (sameActor(origin.actor, ACTIONS_BOT) && marker.attributes.job !== undefined) {
    if (origin.edited === "by-another") return;
    const agentJob = agentJobOf(context.state, event);
    if (agentJob) receiveAgentMarker(context, agentJob, event, () => rule?.(context, event) ?? null);
    else receiveJobMarker(context, event);
    return;
  }
  // Where that bot is the engine, these are a built-in role's, and the record after them has them already.
  if (
    sameActor(origin.actor, ACTIONS_BOT) &&
    (context.policy.config.host === "actions" || !isTrusted(context.policy, event.origin.actor))
  )
    return;
  const { handRun } = context.state.attempt;
  const counts = (): boolean =>
    origin.actor.bot ? isTrusted(context.policy, origin.actor) : isWriter(context, origin);
  if (handRun && SIGNS_OF_LIFE.includes(marker.kind) && counts()) handRun.seenAt = origin.at;
  if (!rule || (isFinal(context.state.status) && marker.kind !== "follow-ups")) return;
  const request: Request = { form: "marker", name: marker.kind, origin };
  if (!counts()) ignoreOutsider(context, request);
  else if (origin.edited === "by-another") answer(context, request, () => ({ code: "void" }));
  else if (origin.actor.bot) answer(context, request, () => rule(context, event));
  else answer(context, request, () => inPlaceOfAgent(context, () => rule(context, event)));
}

function clarify({ state }: StepContext, { marker, origin }: MarkerEvent): Refusal | null {
  if (state.status !== "proposed") return { code: "out-of-turn", status: state.status };
  const said = readVerdict(marker);
  if (!said) return { code: "unreadable-verdict", kind: marker.kind };
  state.clarify = { ...state.clarify, verdict: said.passed ? "clear" : "blocking", comment: origin.comment };
  return null;
}

function gate({ state }: StepContext, { marker }: MarkerEvent): Refusal | null {
  if (state.status !== "gate-pending") return { code: "out-of-turn", status: state.status };
  const said = readVerdict(marker);
  if (!said) return { code: "unreadable-verdict", kind: marker.kind };
  state.gate = said;
  return null;
}

function implementation(context: StepContext, { marker, origin }: MarkerEvent): Refusal | null {
  const { commit, ref } = marker.attributes;
  return receiveImplementation(context, origin, commit ?? ref ?? null, commit && ref);
}

function verdict(context: StepContext, { marker, origin, startsIn }: MarkerEvent): Refusal | null {
  const role = marker.kind === "review-reconcile" ? "code-review-reconcile" : marker.kind;
  return receiveVerdict(
    context,
    { ...origin, seen: startsIn ?? origin.seen },
    {
      role,
      verdict: readVerdict(marker),
      findings: findingsIn(marker.body),
    },
  );
}
