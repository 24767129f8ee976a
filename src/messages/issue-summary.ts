import type { Folded } from "../pipeline/history/fold.ts";
import { type NextAction, nextActions } from "../pipeline/next-actions.ts";
import { type OfferedCommand, offeredCommands } from "../pipeline/requests/offered-commands.ts";
import { capOf, roundsOf } from "../pipeline/reviews/review-loop.ts";
import { claimedRun } from "../pipeline/state/agent-state.ts";
import type { Job, State } from "../pipeline/state/state.ts";
import {
  budgetOf,
  effectiveStatus,
  gpuHoursUsed,
  isCampaign,
  isExperiment,
} from "../pipeline/state/state-queries.ts";
import { LOOP_NAMES, STATUSES, type Status } from "../protocol/names.ts";
import { spendFact } from "./agents/agent-lines.ts";
import { inheritedFrom } from "./campaigns/campaign-lines.ts";
import { ledgerFacts, ledgerTable } from "./campaigns/ledger.ts";
import { nextSteps } from "./next-steps.ts";
import { describeBlock } from "./notice-lines.ts";
import { machineFacts, rentFacts } from "./rentals/pod-lines.ts";
import { LOOP_TITLES } from "./reviews/rounds.ts";
import { describePart } from "./runs/run-lines.ts";
import { code, text } from "./text/escape.ts";
import type { Fact } from "./text/format.ts";
import { hours, Links } from "./text/format.ts";

/** Where an issue stands. The status card, `epm status` and the dashboard are all drawn from this. */
export interface IssueSummary {
  readonly status: Status;
  /** Empty once the issue is archived. */
  readonly track: readonly TrackStep[];
  readonly actions: readonly NextAction[];
  readonly commands: readonly OfferedCommand[];
  /** What stopped it, as Markdown. */
  readonly blockedBy: string | null;
  /** The actions in words, as Markdown. */
  readonly next: string;
  readonly facts: readonly Fact[];
  /** A campaign's experiments, as Markdown. */
  readonly ledger: string;
  readonly gpuHours: { readonly approved: number; readonly used: number };
}

export interface TrackStep {
  readonly title: TrackTitle;
  readonly progress: "done" | "current" | "stopped" | "ahead";
}

const JOBS_SHOWN = 5;

export type TrackTitle =
  "Clarify" | "Plan" | "Approve" | "Code" | "Run" | "Verify" | "Write up" | "Promote" | "Test";
type Track = readonly (readonly [title: TrackTitle, lastStatus: Status])[];

const START: Track = [
  ["Clarify", "gate-pending"],
  ["Plan", "planning"],
  ["Approve", "plan-pending"],
  ["Code", "code-reviewing"],
];
const EXPERIMENT_TRACK: Track = [
  ...START,
  ["Run", "running"],
  ["Verify", "uploading"],
  ["Write up", "reviewing"],
  ["Promote", "awaiting-promotion"],
];
const CAMPAIGN_TRACK = EXPERIMENT_TRACK.filter(([title]) => title !== "Code" && title !== "Verify");
const CODE_TRACK: Track = [...START, ["Test", "testing"]];

export function summaryOf(folded: Folded): IssueSummary {
  const { state, policy, issue } = folded;
  const links = new Links(issue.url);
  const actions = nextActions(state, policy);
  return {
    status: state.status,
    track: state.status === "archived" ? [] : trackOf(state, effectiveStatus(state), state.block !== null),
    actions,
    commands: offeredCommands({ state, actions }),
    blockedBy: state.block && describeBlock(state.block, links),
    next: nextSteps(state, policy, links, issue),
    facts: factsOf(folded, links),
    ledger: state.ledger ? ledgerTable(state.ledger) : "",
    gpuHours: budgetOf(state),
  };
}

export function trackOf(state: State, reached: Status, isStopped: boolean): TrackStep[] {
  const steps = isExperiment(state) ? EXPERIMENT_TRACK : isCampaign(state) ? CAMPAIGN_TRACK : CODE_TRACK;
  const current = steps.findIndex(([, last]) => STATUSES.indexOf(reached) <= STATUSES.indexOf(last));
  return steps.map(([title], index) => {
    if (current < 0 || index < current) return { title, progress: "done" };
    if (index > current) return { title, progress: "ahead" };
    return { title, progress: isStopped ? "stopped" : "current" };
  });
}

function factsOf({ state, policy }: Folded, links: Links): Fact[] {
  const { plan, approval, cleared } = state;
  const facts: Fact[] = [];
  if (plan?.comment) {
    const verdict = approval
      ? `approved ${approval.by === null ? "automatically" : approval.isInherited ? inheritedFrom(approval, links) : `by ${text(approval.by)}`}${approval.variant ? `, variant ${code(approval.variant)}` : ""}`
      : "not approved";
    facts.push({
      name: "Plan",
      value: `${links.comment(plan.startsIn ?? plan.comment, "Newest plan")}, ${verdict}`,
    });
  }
  if (cleared) facts.push({ name: "Commit", value: links.commit(cleared.commit) });
  if (state.pull?.number) facts.push({ name: "Pull request", value: `#${state.pull.number}` });
  for (const loop of LOOP_NAMES) {
    const used = roundsOf(state, loop).length;
    if (used > 0)
      facts.push({
        name: LOOP_TITLES[loop],
        value: `rounds used: ${used}, cap ${capOf(state, policy, loop)}`,
      });
  }
  const budget = budgetOf(state);
  const total = gpuHoursUsed(state);
  if (typeof plan?.gpuHours === "number") {
    const used = approval ? budget.used : 0;
    const lead = state.jobs.length > 0 || plan.spec || state.ledger ? `${hours(used)} used of ` : "";
    const limit = approval ? `${hours(budget.approved)} approved` : `${hours(plan.gpuHours)} planned`;
    facts.push({
      name: "GPU-hours",
      value: `${lead}${limit}${total > used ? `, and ${hours(total - used)} used under earlier plans` : ""}`,
    });
  } else if (state.jobs.length > 0) {
    facts.push({ name: "GPU-hours", value: `${hours(total)} used` });
  }
  facts.push(...ledgerFacts(state));
  if (approval?.campaign !== undefined) facts.push({ name: "Campaign", value: `#${approval.campaign}` });
  const shown = state.jobs.filter((job, index) => !job.ended || index >= state.jobs.length - JOBS_SHOWN);
  facts.push(
    ...shown.map(
      (job): Fact => ({
        name: `Job \`${job.id}\`${describePart(job, state)}`,
        value: describeJobState(job, links),
      }),
    ),
  );
  facts.push(...rentFacts(state, policy.config), ...machineFacts(state));
  if (state.agents.calls > 0) facts.push(spendFact(state, policy));
  const { results, verification } = state.attempt;
  if (results) facts.push({ name: "Results", value: links.comment(results, "Newest results") });
  if (verification) {
    const word = !verification.passed
      ? "Failed"
      : verification.attested
        ? "Attested by hand"
        : "Verified by hash";
    facts.push({ name: "Uploads", value: links.comment(verification.comment, word) });
  }
  if (state.draft)
    facts.push({
      name: "Clean result",
      value: `#${state.draft.number}, ${state.draft.published ? "published" : "a draft"}`,
    });
  const children =
    state.followUps?.proposals.flatMap(({ issue }) => (issue === null ? [] : `#${issue}`)) ?? [];
  if (children.length > 0) facts.push({ name: "Follow-ups", value: children.join(", ") });
  return facts;
}

function describeJobState(job: Job, links: Links): string {
  const isOver = job.ended || job.reported;
  const open = job.claim ? "running" : job.waits ? "queued for a slot" : "queued";
  const word = job.cancelledAt !== null ? "cancelled" : isOver ? "ended" : open;
  const run = claimedRun(job);
  return run ? `${word}, ${links.run(run)}` : word;
}
