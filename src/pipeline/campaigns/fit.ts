import type { CampaignLimits } from "../../protocol/campaigns/limits.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { IssueText } from "../events.ts";
import { readHistory } from "../history/history.ts";
import { barredFromApproving } from "../plans/approval.ts";
import type { Policy } from "../policy.ts";
import { estimateUsd, poolNameOf } from "../rentals/pod-cost.ts";
import { OVERRUN } from "../runs/budget.ts";
import type { Cost, Misfit } from "../state/campaign-state.ts";
import type { Plan, State } from "../state/state.ts";
import { effectiveStatus, isPastApproval, specToRun } from "../state/state-queries.ts";
import type { StepContext } from "../step-context.ts";
import {
  approvedLimits,
  awaitsCampaign,
  entryOf,
  experimentsOf,
  filedDigest,
  fitsIn,
  mayStart,
  wholeOf,
} from "./ledger-queries.ts";

interface ReadCampaign {
  readonly state: State;
  readonly issue: IssueText;
}

/** A campaign as its newest record has it. One whose records are in doubt is held, even before it says so. */
export function readCampaign({ facts, app }: Policy, number: number): ReadCampaign | null {
  const issue = facts.issue(number);
  const { record, damage = [] } = issue ? readHistory(issue, app) : {};
  if (!issue || record?.state.type !== "campaign") return null;
  const held = record.state.held ?? damage[0]?.at ?? null;
  return { issue, state: { ...record.state, held, closed: issue.closed } };
}

export function costOf(spec: RunSpec, hours: number, { config }: Policy): Cost {
  return { hours, usd: estimateUsd(spec, config, hours) ?? 0 };
}

/** Why the campaign cannot have this issue among its experiments, whoever approves it. */
export function whyNoPlace(campaign: State, issue: number): Misfit | null {
  const limits = approvedLimits(campaign);
  const { ledger } = campaign;
  if (!isPastApproval(campaign) || !limits || !ledger)
    return campaign.status === "archived" ? "ended" : "not-approved";
  const entry = entryOf(campaign, issue);
  if (effectiveStatus(campaign) !== "running" || !mayStart(ledger, Boolean(entry?.confirms))) return "ended";
  return !entry && experimentsOf(ledger).length >= limits.experiments ? "full" : null;
}

function outsideLimits(spec: RunSpec, limits: CampaignLimits, policy: Policy): Misfit | null {
  const { per_experiment = Number.POSITIVE_INFINITY, pools, compare } = limits;
  const cost = costOf(spec, spec.gpu_hours * OVERRUN, policy);
  if (spec.gpu_hours > per_experiment || !fitsIn({ ...cost, usd: 0 }, wholeOf(limits))) return "too-large";
  if (!fitsIn(cost, wholeOf(limits))) return "too-dear";
  if (pools && !stagesOf(spec).every((stage) => pools.includes(poolNameOf(stage, policy.config))))
    return "pool";
  return compare && !(spec.compare && meaningOf(compare) === meaningOf(spec.compare)) ? "compare" : null;
}

function meaningOf({ baseline = {}, ...rest }: NonNullable<RunSpec["compare"]>): string {
  return digest(
    [{ goal: "max", paired: false, ...rest }, baseline].map((keys) => Object.entries(keys).sort()),
  );
}

export function approvedWork({ spec, commit }: Plan): string {
  return digest([spec, commit]).slice(0, 12);
}

/** Why the campaign's approval does not cover the plan. Null if it does. */
export function misfitOf(context: StepContext, campaign: ReadCampaign): Misfit | null {
  const source = sourcesMisfit(context, campaign.state);
  // The campaign does not wake such an issue, so any other reason would change unseen.
  if (source === "author") return source;
  const misfit = plansMisfit(context, campaign);
  return misfit && !awaitsCampaign(misfit) ? misfit : (source ?? misfit);
}

function plansMisfit({ state, policy }: StepContext, campaign: ReadCampaign): Misfit | null {
  const { plan } = state;
  const entry = entryOf(campaign.state, state.issue);
  const noPlace = whyNoPlace(campaign.state, state.issue);
  if (noPlace) return noPlace;
  const [limits, spec] = [approvedLimits(campaign.state), specToRun(state)];
  if (!limits || !plan || !spec) return "no-spec";
  if (plan.variants.length > 0) return "variants";
  if (barredFromApproving({ policy, issue: campaign.issue }, campaign.state.approval?.by ?? ""))
    return "approver";
  // Otherwise `status:planning` could not stop it.
  if (state.membership?.lastApproved === approvedWork(plan)) return "taken-back";
  // A confirmation names its own baseline.
  return outsideLimits(spec, entry?.confirms ? { ...limits, compare: undefined } : limits, policy);
}

export function isByApprover(context: StepContext): boolean {
  const { author } = context.issue;
  return (
    !author.bot && context.policy.facts.isWriter(author.login) && !barredFromApproving(context, author.login)
  );
}

function sourcesMisfit(context: StepContext, campaign: State): Misfit | null {
  const { state, policy, issue } = context;
  const filed = entryOf(campaign, state.issue)?.filed;
  if (filed) return filed === filedDigest(state.plan?.spec) ? null : "edited";
  if (!isByApprover(context)) return "author";
  // Any writer can edit the issue or post its plan, and GitHub's reading does not say who edited.
  const isAuthorsOwn = state.plan?.specFromIssue && !issue.editedAt;
  return policy.config.approvals.approvers && !isAuthorsOwn ? "edited" : null;
}

/** An approval that only the Actions bot has recorded holds if the campaign's does, and covers the spec. */
export function isCoveredByCampaign({ approval, plan, issue }: State, policy: Policy): boolean {
  const campaign = approval?.campaign === undefined ? null : readCampaign(policy, approval.campaign)?.state;
  const limits = campaign && approvedLimits(campaign);
  if (!limits || !plan?.spec || campaign.issue === issue) return false;
  const isSameApproval =
    campaign.approval?.event === approval?.event && campaign.approval?.by === approval?.by;
  return (
    isSameApproval &&
    approval?.gpuHours === plan.spec.gpu_hours &&
    !outsideLimits(plan.spec, { ...limits, compare: undefined }, policy)
  );
}
