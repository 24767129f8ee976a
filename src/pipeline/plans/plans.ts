import { modeOf } from "../../config/roles.ts";
import { checkCampaign, type FoundCampaign, NO_CAMPAIGN } from "../../protocol/campaigns/limits.ts";
import { defaultBranchOf } from "../../protocol/names.ts";
import { statedGpuHours, statedVariants } from "../../protocol/plans/plan-cost.ts";
import { missingFromPlan } from "../../protocol/plans/plan-parts.ts";
import { checkPlanSpec, checkSpec, type Limits } from "../../protocol/spec/check-spec.ts";
import type { FoundSpec } from "../../protocol/spec/find-spec.ts";
import { resolveVariant } from "../../protocol/spec/run-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Parsed } from "../../protocol/text/problems.ts";
import type { MarkerEvent } from "../events.ts";
import { sameActor } from "../history/timeline.ts";
import type { Refusal } from "../notices.ts";
import { type Policy, plannerOf } from "../policy.ts";
import { noteLook } from "../results/looks.ts";
import { submit, withdraw } from "../reviews/review-loop.ts";
import { emptyAttempt, type Plan, type State } from "../state/state.ts";
import {
  effectiveStatus,
  isCampaign,
  isExperiment,
  isPastApproval,
  liveJob,
} from "../state/state-queries.ts";
import { moveTo, type StepContext, tellOnce } from "../step-context.ts";

export function specIn(text: string, policy: Policy): Parsed<FoundSpec> | null {
  return checkSpec(text, limitsOf(policy));
}

export function campaignIn(text: string, policy: Policy): Parsed<FoundCampaign> | null {
  return checkCampaign(text, limitsOf(policy).known?.runners);
}

function limitsOf({ config, configProblems }: Policy): Limits {
  return configProblems.length === 0 ? { known: config } : {};
}

function readPlan(context: StepContext, event: MarkerEvent, announceFirst: boolean): Plan {
  const { state, policy } = context;
  const builtin = sameActor(event.origin.actor, policy.app) && !event.marker.attributes.job;
  const limits = { ...limitsOf(policy), jobsUsed: state.jobs.length };
  const own = checkPlanSpec(event.text, context.issue.body, limits);
  const found = own ?? checkSpec(context.issue.body, limits);
  const spec = found?.ok ? found.value.spec : null;
  const ref = spec?.ref ?? defaultBranchOf(state.issue);
  const commit = spec ? (policy.facts.ref(ref)?.commit ?? null) : null;
  const stated = isCampaign(state) ? (campaignIn(event.text, policy) ?? NO_CAMPAIGN) : null;
  const campaign = stated?.ok ? stated.value.campaign : undefined;
  const gpuHours = (campaign ?? spec)?.gpu_hours ?? statedGpuHours(event.marker.body);
  const textDigest = digest(event.marker.body);
  const variants = spec
    ? Object.keys(spec.variants ?? {}).map((name) => {
        const { gpu_hours, ref = defaultBranchOf(state.issue) } = resolveVariant(spec, name);
        return { name, gpuHours: gpu_hours, ref, commit: policy.facts.ref(ref)?.commit ?? null };
      })
    : statedVariants(event.marker.body).map((variant) => ({ ...variant, ref, commit }));
  const isBorrowed = !own && found !== null;
  return {
    comment: event.origin.comment,
    startsIn: event.startsIn ?? null,
    shownIn: announceFirst || isBorrowed ? null : event.origin.comment,
    builtin,
    textDigest,
    digest: digest([textDigest, spec, gpuHours, commit, variants]),
    spec,
    specFromIssue: builtin || isBorrowed,
    problems: [stated, found].flatMap((read) => (read?.ok === false ? read.problems : [])),
    gpuHours,
    ref,
    commit,
    variants,
    offered: null,
    ...(campaign && { campaign }),
  };
}

export function receivePlan(
  context: StepContext,
  event: MarkerEvent,
  announceFirst = event.origin.edited !== "no",
): Refusal | null {
  const { state } = context;
  const stage = effectiveStatus(state);
  if (stage === "proposed" || stage === "gate-pending") return { code: "out-of-turn", status: state.status };
  if (state.block?.reason === "cap" && state.block.loop === "plan") {
    return { code: "past-cap", nextRound: state.block.nextRound };
  }
  if (state.block && event.origin.actor.bot) return { code: "out-of-turn", status: state.status };
  const plan = readPlan(context, event, announceFirst);
  if (isCampaign(state) && !plan.builtin) return { code: "campaign-plan" };
  if (liveJob(state)) {
    state.deferred = { plan, implementation: null };
    context.notices.push({ type: "deferred", what: "plan" });
  } else {
    adoptPlan(context, plan, event.marker.body);
  }
  return null;
}

export function receivePlanDetail(context: StepContext, event: MarkerEvent): Refusal | null {
  const { state } = context;
  const unapproved = state.deferred.plan ?? (isPastApproval(state) ? null : state.plan);
  if (!unapproved || unapproved.comment !== event.continues)
    return { code: "out-of-turn", status: state.status };
  return receivePlan(context, event);
}

/** `text` is the plan's, where it is still at hand. */
export function adoptPlan(context: StepContext, plan: Plan, text: string | null = null): void {
  const { state } = context;
  reopenPlanning(context);
  state.plannedFrom = state.text.specDigest;
  if (state.block) return;
  if (plan.problems.length === 0) submit(context, "plan", { comment: plan.comment, ref: null, commit: null });
  if (state.block) return;
  state.plan = plan;
  const borrowed = plan.specFromIssue && !plan.builtin ? specIn(context.issue.body, context.policy) : null;
  context.notices.push({
    type: "plan-received",
    plan,
    borrowedSpec: borrowed?.ok ? borrowed.value.source : null,
    previous:
      state.lastPlan?.comment === plan.comment || state.lastPlan?.comment === plan.startsIn
        ? null
        : state.lastPlan,
    lacks:
      text === null || plan.builtin
        ? []
        : missingFromPlan(text, plan.gpuHours !== null, plan.spec, isExperiment(state)),
  });
  state.lastPlan = { comment: plan.comment, gpuHours: plan.gpuHours };
  state.revision = null;
}

/** Back to `planning`, with the approval void. Rounds and hours already used stay used. */
export function reopenPlanning(context: StepContext): void {
  const { state } = context;
  // A record of release 0.1.0 has results and no note of them.
  if (state.attempt.results) noteLook(state);
  moveTo(context, "planning");
  state.approval = null;
  state.cleared = null;
  state.revision = null;
  state.attempt = emptyAttempt();
  state.deferred = { plan: null, implementation: null };
  dropPlan(context);
}

function dropPlan(context: StepContext): void {
  context.state.plan = null;
  context.state.plannedFrom = null;
  withdraw(context, "plan");
}

/** The built-in planner owes a plan for each new valid spec. With the role off, the issue is its own plan. */
export function owesBuiltinPlan(state: State, policy: Policy): boolean {
  const mode = plannerOf(state, policy);
  if (state.status !== "planning" || mode === "manual" || mode === "agent" || state.text.problems.length > 0)
    return false;
  if (state.text.specDigest === null) return mode === "off" && state.plan === null && !state.revision;
  return state.plannedFrom !== state.text.specDigest;
}

export function onIssueSpecEdited(context: StepContext, typeChanged: boolean): void {
  const { state, policy } = context;
  if (isPastApproval(state)) {
    context.notices.push({ type: "edit-ignored" });
    return;
  }
  if (state.status === "proposed" && modeOf(policy.config.roles, "clarify") === "builtin") return;
  context.notices.push({ type: "spec-edited" });
  const { plan } = state;
  if (!plan) return;
  if (plan.builtin) dropPlan(context);
  // A written plan that runs the issue's spec is read again, as if it had been edited itself.
  else if (typeChanged || plan.specFromIssue || !plan.spec) plan.textDigest = "";
  else if (plannerOf(state, policy) !== "manual") dropPlan(context);
}

/** `current` is the plan's marker as it stands now, or null if it is gone or void. */
export function observePlanText(context: StepContext, current: MarkerEvent | null): void {
  const { state } = context;
  const textDigest = current ? digest(current.marker.body) : "gone";
  if (!state.plan || textDigest === state.plan.textDigest || (state.plan.builtin && current)) return;
  if (isPastApproval(state)) {
    if (current) tellOnce(context, `plan-edit:${textDigest.slice(0, 12)}`, { type: "edit-ignored" });
  } else if (current && !state.block) {
    adoptPlan(context, readPlan(context, current, true), current.marker.body);
  } else {
    context.notices.push({ type: "plan-withdrawn" });
    dropPlan(context);
  }
}
