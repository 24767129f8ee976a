import { modeOf, reviewersOf } from "../../config/roles.ts";
import { resolveVariant } from "../../protocol/spec/run-spec.ts";
import { isCoveredByCampaign, readCampaign, whyNoPlace } from "../campaigns/fit.ts";
import type { Refusal } from "../notices.ts";
import { type Policy, pauseOf, type RefFact } from "../policy.ts";
import { initialState, type Plan, type State } from "../state/state.ts";
import { effectiveStatus, gpuHoursUsed, sizeOfHours, specToRun } from "../state/state-queries.ts";
import type { StepContext } from "../step-context.ts";

type Variant = Plan["variants"][number];

export function needsReview(head: RefFact, policy: Policy): boolean {
  return !head.onDefaultBranch && reviewersOf(policy.config.roles, "code-review").length > 0;
}

/** While blocked, approving another variant re-scopes the issue. */
export function canApprove(state: State): boolean {
  if (state.status === "plan-pending") return state.plan !== null;
  const wasOffered = state.approval !== null || effectiveStatus(state) === "plan-pending";
  return state.block !== null && wasOffered && (state.plan?.variants.length ?? 0) > 0;
}

/** The exact commands that would approve the plan, one for each variant. */
export function approvalCommands(state: State): string[] {
  const choices = state.plan?.variants.length
    ? state.plan.variants
    : [{ name: "", gpuHours: state.plan?.gpuHours ?? null }];
  return choices.map(({ name, gpuHours }) =>
    `${sizeOfHours(state, gpuHours) === "large" ? "approve-large" : "approve"} ${name}`.trim(),
  );
}

export function barredFromApproving(
  { policy, issue }: Pick<StepContext, "policy" | "issue">,
  login: string,
): Refusal | null {
  const { approvers, allow_self_approval } = policy.config.approvals;
  const isThem = (name: string): boolean => name.replace(/^@/, "").toLowerCase() === login.toLowerCase();
  if (approvers && !approvers.some(isThem)) return { code: "not-an-approver" };
  return !allow_self_approval && !issue.author.bot && isThem(issue.author.login)
    ? { code: "self-approval" }
    : null;
}

/** Only an issue's first approval can be automatic, so that taking one back, or a stream of edits, starts nothing. */
export function approveByPolicy(context: StepContext): void {
  const { state, policy, issue } = context;
  const { plan } = state;
  if (!plan || plan.gpuHours === null || plan.variants.length > 0 || pauseOf(state, policy)) return;
  // A threshold would go on approving after the campaign has been stopped.
  if (plan.campaign || state.text.campaign !== undefined) return;
  if (plan.gpuHours >= policy.config.approvals.auto_under_gpu_hours || state.told.includes("approved"))
    return;
  // An agent would be choosing the very number that approves its commands.
  if (modeOf(policy.config.roles, "plan") === "agent" && !plan.specFromIssue) return;
  if (!issue.author.bot && policy.facts.isWriter(issue.author.login))
    grant(context, plan, undefined, { by: null, event: state.cause });
}

/** An automatic approval that only the Actions bot has recorded starts no job that the config would not. */
export function recheckPolicy({ state, policy }: StepContext): void {
  const { approval, plan } = state;
  if (!approval || policy.configProblems.length > 0) return;
  if (approval.isInherited) {
    if (!state.attempt.results) approval.lapsed = !isCoveredByCampaign(state, policy);
    return;
  }
  const hours = plan?.spec?.gpu_hours ?? approval.gpuHours ?? Number.POSITIVE_INFINITY;
  approval.lapsed =
    plan?.campaign !== undefined ||
    Math.max(hours, approval.gpuHours ?? 0) >= policy.config.approvals.auto_under_gpu_hours;
}

export function grant(
  context: StepContext,
  plan: Plan,
  variant: Variant | undefined,
  source: { by: string | null; event: string; campaign?: number; isInherited?: true },
): void {
  const { state, notices } = context;
  const campaign = source.campaign ?? state.approval?.campaign ?? campaignToCharge(context);
  if (variant) {
    const { name, ...choice } = variant;
    plan.offered ??= plan.spec;
    Object.assign(plan, choice, { spec: plan.offered && resolveVariant(plan.offered, name) });
  }
  // Another variant of the same plan goes on from the hours that the plan has used.
  const baseline = state.approval ? state.run.baseline : gpuHoursUsed(state);
  Object.assign(state.run, {
    baseline,
    extension: 0,
    firstJob: state.jobs.length,
    drops: [],
    waived: [],
    queuedAt: null,
    failedCells: [],
  });
  delete state.run.picks;
  state.approval = {
    ...source,
    ...(campaign !== undefined && { campaign }),
    variant: variant?.name ?? null,
    digest: plan.digest,
    lapsed: false,
    gpuHours: plan.gpuHours,
  };
  state.cleared = null;
  state.deferred = { plan: null, implementation: null };
  if (!state.told.includes("approved")) state.told.push("approved");
  restartCounts(state);
  notices.push({ type: "approved", plan, variant: variant?.name ?? null, automatic: source.by === null });
}

/** A campaign's hours hold for its experiments, whoever approves them. */
function campaignToCharge({ state, policy }: StepContext): number | undefined {
  const { campaign: number } = state.text;
  const campaign = number !== undefined && specToRun(state) ? readCampaign(policy, number) : null;
  return campaign && !whyNoPlace(campaign.state, state.issue) ? number : undefined;
}

export function restartCounts(state: State): void {
  const { attempt, failures, loops, hotFixLines } = initialState(state.issue);
  Object.assign(state, { attempt, failures, loops, hotFixLines });
}
