import type { Folded } from "../pipeline/history/fold.ts";
import { CARD_TAG } from "../pipeline/history/history.ts";
import { capOf, roundsOf } from "../pipeline/reviews/review-loop.ts";
import { claimedRun } from "../pipeline/state/agent-state.ts";
import type { Job, State } from "../pipeline/state/state.ts";
import { budgetOf, effectiveStatus, gpuHoursUsed, isExperiment } from "../pipeline/state/state-queries.ts";
import { LOOP_NAMES, STATUSES, type Status } from "../protocol/names.ts";
import { spendRow } from "./agents/agent-lines.ts";
import { nextSteps } from "./next-steps.ts";
import { describeBlock } from "./notice-lines.ts";
import { podRows } from "./rentals/pod-lines.ts";
import { LOOP_TITLES } from "./reviews/rounds.ts";
import { describePart } from "./runs/run-lines.ts";
import { code, text } from "./text/escape.ts";
import { hours, Links, paragraphs, table } from "./text/format.ts";

export const DUPLICATE_CARD = "The status card is further up.";

const JOBS_SHOWN = 5;

type Track = readonly (readonly [title: string, lastStatus: Status])[];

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
const CODE_TRACK: Track = [...START, ["Test", "testing"]];

/** A function of the state alone, and never of the time, so it is edited only when something changed. */
export function statusCard(folded: Folded): string {
  const { state, policy, issue } = folded;
  const links = new Links(issue.url);
  const facts = factRows(folded, links);
  return paragraphs(
    `${CARD_TAG}\n### Status: \`${state.status}\``,
    state.status !== "archived" && track(state),
    state.block && describeBlock(state.block, links),
    nextSteps(state, policy, links),
    facts.length > 0 && table(["", ""], facts),
    "<sub>epm keeps this card up to date. Comment `/help` for the commands.</sub>",
  );
}

function track(state: State): string {
  const stages = isExperiment(state) ? EXPERIMENT_TRACK : CODE_TRACK;
  const position = STATUSES.indexOf(effectiveStatus(state));
  const current = stages.findIndex(([, last]) => position <= STATUSES.indexOf(last));
  return stages
    .map(([title], index) => {
      if (current < 0 || index < current) return `✓ ${title}`;
      return index === current ? `**${state.block ? "■" : "▶"} ${title}**` : title;
    })
    .join(" · ");
}

function factRows({ state, policy }: Folded, links: Links): string[][] {
  const { plan, approval, cleared } = state;
  const rows: string[][] = [];
  if (plan?.comment) {
    const standing = approval
      ? `approved ${approval.by === null ? "automatically" : `by ${text(approval.by)}`}${approval.variant ? `, variant ${code(approval.variant)}` : ""}`
      : "not approved";
    rows.push(["Plan", `${links.comment(plan.startsIn ?? plan.comment, "Newest plan")}, ${standing}`]);
  }
  if (cleared) rows.push(["Commit", links.commit(cleared.commit)]);
  if (state.pull?.number) rows.push(["Pull request", `#${state.pull.number}`]);
  for (const loop of LOOP_NAMES) {
    const used = roundsOf(state, loop).length;
    if (used > 0) rows.push([LOOP_TITLES[loop], `rounds used: ${used}, cap ${capOf(state, policy, loop)}`]);
  }
  const budget = budgetOf(state);
  const total = gpuHoursUsed(state);
  if (typeof plan?.gpuHours === "number") {
    const used = approval ? budget.used : 0;
    const lead = state.jobs.length > 0 || plan.spec ? `${hours(used)} used of ` : "";
    const limit = approval ? `${hours(budget.approved)} approved` : `${hours(plan.gpuHours)} planned`;
    rows.push([
      "GPU-hours",
      `${lead}${limit}${total > used ? `, and ${hours(total - used)} used under earlier plans` : ""}`,
    ]);
  } else if (state.jobs.length > 0) {
    rows.push(["GPU-hours", `${hours(total)} used`]);
  }
  const shown = state.jobs.filter((job, index) => !job.ended || index >= state.jobs.length - JOBS_SHOWN);
  rows.push(...shown.map((job) => [`Job \`${job.id}\`${describePart(job, state)}`, jobStanding(job, links)]));
  rows.push(...podRows(state, policy.config));
  if (state.agents.calls > 0) rows.push(spendRow(state, policy));
  const { results, verification } = state.attempt;
  if (results) rows.push(["Results", links.comment(results, "Newest results")]);
  if (verification) {
    const word = !verification.passed
      ? "Failed"
      : verification.attested
        ? "Attested by hand"
        : "Verified by hash";
    rows.push(["Uploads", links.comment(verification.comment, word)]);
  }
  if (state.draft)
    rows.push(["Clean result", `#${state.draft.number}, ${state.draft.published ? "published" : "a draft"}`]);
  const children =
    state.followUps?.proposals.flatMap(({ issue }) => (issue === null ? [] : `#${issue}`)) ?? [];
  if (children.length > 0) rows.push(["Follow-ups", children.join(", ")]);
  return rows;
}

function jobStanding(job: Job, links: Links): string {
  const isOver = job.ended || job.reported;
  const open = job.claim ? "running" : job.waits ? "queued for a slot" : "queued";
  const word = job.cancelledAt !== null ? "cancelled" : isOver ? "ended" : open;
  const run = claimedRun(job);
  return run ? `${word}, ${links.run(run)}` : word;
}
