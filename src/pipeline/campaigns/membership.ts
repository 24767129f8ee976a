import { grant } from "../plans/approval.ts";
import { typeOf } from "../plans/issue-changes.ts";
import { pauseOf } from "../policy.ts";
import { isReleased, rentedJobs, usdSpent } from "../rentals/pod-queries.ts";
import { hoursLeft, OVERRUN } from "../runs/budget.ts";
import { approvedSpec, cancelJobs } from "../runs/jobs.ts";
import type { Membership, Misfit } from "../state/campaign-state.ts";
import type { State } from "../state/state.ts";
import { gpuHoursUsed, isExperiment, isPastApproval } from "../state/state-queries.ts";
import { block, type StepContext } from "../step-context.ts";
import { approvedWork, costOf, isByApprover, misfitOf, readCampaign, whyNoPlace } from "./fit.ts";
import { approvedLimits, entryOf, heldBy, isAtWork, mayStart, TOLERANCE } from "./ledger-queries.ts";

// An experiment's side of a reservation. Each side writes only its own record and reads the other's: the
// experiment asks, the campaign grants, the experiment takes and later gives back, and the campaign charges.

type Reservation = Membership["reservations"][number];
type Wanted = Omit<NonNullable<Membership["request"]>, "id">;

function heldReservation({ membership }: State): Reservation | undefined {
  return membership?.reservations.find(({ used }) => !used);
}

/** Whether a job may start. An experiment of a campaign needs all that it could still use to be reserved. */
export function hasHoursReserved({ state, policy }: Pick<StepContext, "state" | "policy">): boolean {
  if (state.approval?.campaign === undefined) return true;
  const held = heldReservation(state);
  if (
    !held ||
    held.isVoid ||
    held.plan !== state.approval.digest ||
    held.campaign !== state.approval.campaign
  )
    return false;
  if (hoursLeft(state) > held.hours - (gpuHoursUsed(state) - held.before.hours) + TOLERANCE) return false;
  const campaign = readCampaign(policy, held.campaign)?.state ?? null;
  const entry = entryOf(campaign, state.issue);
  if (!campaign?.ledger || !entry || !isAtWork(campaign) || campaign.ledger.stoppedAt >= held.id)
    return false;
  const hasStarted = state.jobs.length > held.before.jobs;
  const isGranted = heldBy([entry]).some(({ id }) => id === held.id);
  return isGranted && (hasStarted || mayStart(campaign.ledger, entry.confirms !== null));
}

/** `abort` or `archive` on the campaign. A claim sees this too, so it does not wait for the bot. */
export function heedStop(context: StepContext): void {
  const { state, policy, notices } = context;
  const held = heldReservation(state);
  if (!held || held.isVoid || state.attempt.results) return;
  if ((readCampaign(policy, held.campaign)?.state.ledger?.stoppedAt ?? 0) < held.id) return;
  held.isVoid = true;
  notices.push({ type: "campaign-stopped", campaign: held.campaign });
  cancelJobs(context);
  if (!state.block && isPastApproval(state) && state.status !== "archived")
    block(context, { reason: "abort", from: state.status });
}

/** A lost record may have given the hours back, and a lost job may have used them. */
export function voidReservation(state: State): void {
  const held = heldReservation(state);
  if (held) held.isVoid = true;
  if (state.membership) state.membership.request = null;
}

export function followCampaign(context: StepContext): void {
  const { state, policy } = context;
  const number = state.approval ? state.approval.campaign : state.text.campaign;
  if (number !== undefined && isExperiment(state) && (state.approval || state.status === "plan-pending")) {
    const empty = { misfit: null, isListed: false, request: null, lastRequest: 0, lastApproved: null };
    state.membership = { ...empty, reservations: [], ...state.membership, campaign: number };
  }
  const { membership } = state;
  if (!membership || policy.configProblems.length > 0) return;
  giveBack(context);
  judge(context, membership);
  const wanted = heldReservation(state) ? null : wantedHours(context, membership);
  const { request } = membership;
  const isSame =
    wanted &&
    request?.campaign === wanted.campaign &&
    request.plan === wanted.plan &&
    request.hours === wanted.hours;
  if (isSame) take(context, membership);
  else if (wanted || request) ask(context, membership, wanted);
}

function giveBack(context: StepContext): void {
  const { state, policy, notices } = context;
  const held = heldReservation(state);
  if (!held || state.jobs.some(({ ended }) => !ended)) return;
  if (!rentedJobs(state).every(({ pod }) => isReleased(pod))) return;
  // After a failure it may wait for a person all night, so then the others go first.
  const awaitsCode =
    ["implementing", "code-reviewing"].includes(state.status) && state.jobs.length === held.before.jobs;
  const isDue = (state.status === "running" || awaitsCode) && !state.closed;
  if (isDue && state.approval?.campaign !== undefined && hasHoursReserved(context)) return;
  held.used = { hours: gpuHoursUsed(state) - held.before.hours, usd: usdSpent(state) - held.before.usd };
  held.returnedAt = policy.now;
  notices.push({
    type: "hours-returned",
    campaign: held.campaign,
    reserved: held.hours,
    used: held.used.hours,
  });
}

function judge(context: StepContext, membership: Membership): void {
  // Nothing wakes a closed issue, and it is judged anew when it is reopened.
  const misfit = context.state.closed ? membership.misfit : presentMisfit(context, membership);
  const isNews = misfit && misfit !== membership.misfit;
  if (isNews) context.notices.push({ type: "campaign-misfit" });
  membership.misfit = misfit;
  const { approval, status, text, closed } = context.state;
  const isCandidate =
    !closed && status === "plan-pending" && text.campaign !== undefined && misfit !== "no-campaign";
  membership.isListed ||=
    approval?.campaign !== undefined || (isCandidate && (text.isFromCampaign ?? isByApprover(context)));
}

function presentMisfit(context: StepContext, { campaign: number }: Membership): Misfit | null {
  const { state, policy } = context;
  const lacksHours =
    state.status === "running" && state.approval?.campaign === number && !heldReservation(state);
  const lacksApproval =
    state.status === "plan-pending" && state.text.campaign === number && isExperiment(state);
  if (!lacksHours && !lacksApproval) return null;
  const campaign = readCampaign(policy, number);
  if (!campaign) {
    if (typeOf(policy.facts.issue(number)?.labels ?? [], null) !== "campaign") return "no-campaign";
    // The bot has not come to the campaign yet. A writer's issue must get on its list all the same.
    return isByApprover(context) ? "not-approved" : "author";
  }
  const noPlace = whyNoPlace(campaign.state, state.issue);
  const limits = approvedLimits(campaign.state);
  if (lacksHours)
    return noPlace ?? (hoursLeft(state) > (limits?.gpu_hours ?? 0) + TOLERANCE ? "too-large" : null);
  // It is filed a moment before the campaign's record says so.
  if (state.text.isFromCampaign && !entryOf(campaign.state, state.issue)?.filed)
    return noPlace ?? "just-filed";
  return misfitOf(context, campaign);
}

function wantedHours({ state, policy }: StepContext, { campaign, misfit }: Membership): Wanted | null {
  const { plan, approval } = state;
  if (!plan?.spec || !isExperiment(state) || misfit || pauseOf(state, policy)) return null;
  const isNew = state.status === "plan-pending" && state.text.campaign === campaign;
  const goesOn =
    state.status === "running" && approval?.campaign === campaign && approvedSpec(state) !== null;
  if (!(isNew || goesOn) || state.jobs.some(({ ended }) => !ended)) return null;
  const hours = isNew ? plan.spec.gpu_hours * OVERRUN : hoursLeft(state);
  return { campaign, plan: plan.digest, ...costOf(plan.spec, hours, policy) };
}

function ask({ policy, notices }: StepContext, membership: Membership, wanted: Wanted | null): void {
  if (wanted) membership.lastRequest = Math.max(policy.now, membership.lastRequest + 1);
  membership.request = wanted && { ...wanted, id: membership.lastRequest };
  notices.push({ type: "hours-asked", campaign: membership.campaign, hours: wanted?.hours ?? null });
}

function take(context: StepContext, membership: Membership): void {
  const { state, policy, notices } = context;
  const { request } = membership;
  const campaign = readCampaign(policy, membership.campaign)?.state ?? null;
  const entry = entryOf(campaign, state.issue);
  if (!request || !campaign?.approval || !entry || !state.plan) return;
  const isGranted = heldBy([entry]).some(({ id }) => id === request.id);
  const stoppedAt = campaign.ledger?.stoppedAt ?? 0;
  // Asking again lets the campaign take back what it granted before it was stopped or paused.
  if (isAtWork(campaign) ? request.id <= stoppedAt : isGranted) {
    membership.lastRequest = Math.max(membership.lastRequest, stoppedAt);
    ask(context, membership, request);
    return;
  }
  if (!isGranted) return;
  const before = { hours: gpuHoursUsed(state), usd: usdSpent(state), jobs: state.jobs.length };
  membership.reservations.push({ ...request, before, used: null, isVoid: false, returnedAt: null });
  membership.request = null;
  notices.push({ type: "hours-reserved", campaign: campaign.issue, hours: request.hours });
  if (state.approval) return;
  membership.lastApproved = approvedWork(state.plan);
  const { by, event } = campaign.approval;
  grant(context, state.plan, undefined, { by, event, campaign: campaign.issue, isInherited: true });
}

/** The commit of a confirmation is the one that its experiment ran, so it needs no second review. */
export function isReviewedByCampaign({ state, policy }: StepContext): boolean {
  const { approval, plan } = state;
  if (!approval?.isInherited || approval.campaign === undefined) return false;
  const entry = entryOf(readCampaign(policy, approval.campaign)?.state ?? null, state.issue);
  return Boolean(entry?.confirms) && entry?.confirms?.commit === plan?.commit;
}
