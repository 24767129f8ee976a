import { COMMANDS } from "../pipeline/commands/index.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import type { Notice, Request } from "../pipeline/notices.ts";
import { absentFrom } from "../pipeline/reviews/review-loop.ts";
import type { Block, State } from "../pipeline/state/state.ts";
import { isExperiment } from "../pipeline/state/state-queries.ts";
import { choicesOf } from "../protocol/spec/run-spec.ts";
import { MOST_JOBS } from "../protocol/spec/stages.ts";
import { describeAgentFailure, describeAmount, OUT_OF_BUDGET, who } from "./agents/agent-lines.ts";
import { describeCampaignNotice, inheritedFrom } from "./campaigns/campaign-lines.ts";
import { describeKeptAfterFix } from "./plans/kept-cells.ts";
import { describeChanges } from "./plans/plan-changes.ts";
import { describeChoice } from "./plans/question.ts";
import { describeChore } from "./publishing/chore-lines.ts";
import { explainRefusal } from "./refusals.ts";
import { describePodNotice, describeRent } from "./rentals/pod-lines.ts";
import { LOOP_TITLES, openFindings } from "./reviews/rounds.ts";
import { describeFailure, describeRunNotice } from "./runs/run-lines.ts";
import { code, fence, text } from "./text/escape.ts";
import { hours, type Links, paragraphs, problemList, table } from "./text/format.ts";

/** One notice in words, or null if the rest of the comment already says it. */
export function describeNotice(notice: Notice, folded: Folded, links: Links): string | null {
  const { state, issue } = folded;
  switch (notice.type) {
    case "accepted":
      return isBuiltin(notice.request) ? null : `Accepted ${describeRequest(notice.request, links)}.`;
    case "refused": {
      const verb = { command: "Refused", label: "Put back", marker: "Did not count" }[notice.request.form];
      const { refusal } = notice;
      return `${verb} ${describeRequest(notice.request, links)}. ${explainRefusal(refusal)} (\`${refusal.code}\`)`;
    }
    case "plan-received":
      if (notice.plan.builtin) return null;
      return paragraphs(
        describeWrittenPlan(notice, isExperiment(state), links),
        isExperiment(state) && notice.plan.spec && describeRent(notice.plan.spec, folded.policy.config),
        describeChanges(issue, notice.previous, notice.plan.spec, notice.plan.gpuHours),
        ...(isExperiment(state) && notice.plan.spec ? choicesOf(notice.plan.spec) : []).map((choice) => {
          const { commit } = notice.plan.variants.find(({ name }) => name === choice.variant) ?? notice.plan;
          return describeChoice(issue, state, folded.policy, choice, commit);
        }),
        notice.lacks.length > 0 &&
          `It does not seem to state ${notice.lacks.join(", ")}. That does not stop its approval.`,
      );
    case "approved": {
      const { plan } = notice;
      const budget =
        plan.gpuHours === null ? "a cost that it does not state" : `${hours(plan.gpuHours)} GPU-hours`;
      const { approval } = state;
      const how = approval?.isInherited
        ? ` ${inheritedFrom(approval, links)}`
        : notice.automatic
          ? " automatically, being under the config's threshold"
          : "";
      const isCharged = approval?.campaign !== undefined && !approval.isInherited;
      const charged = isCharged ? ` They come out of campaign #${approval.campaign}.` : "";
      return `${links.comment(plan.startsIn ?? plan.comment, "The plan")} is approved${how}${notice.variant ? ` as variant ${code(notice.variant)}` : ""}, for ${budget} (digest \`${plan.digest.slice(0, 12)}\`).${charged}`;
    }
    case "submitted": {
      const { commit, ref } = notice.work;
      const changes = commit && links.comparison(state.plan?.spec?.base ?? "HEAD", commit);
      const subject = commit ? ` on ${links.commit(commit)} of ${code(ref ?? "")} (${changes})` : "";
      return paragraphs(
        `${LOOP_TITLES[notice.loop]} round ${notice.number} is open${subject}.`,
        notice.loop === "code-review" && commit && describeKeptAfterFix(issue, state, commit),
      );
    }
    case "judged": {
      const { round, number, cap } = notice;
      const title = `${LOOP_TITLES[notice.loop]} round ${number}${number > cap ? `, past the cap of ${cap},` : ` of ${cap}`}`;
      const absent = absentFrom(round).map(
        (role) => `\`${role}\` stayed absent, so the round was decided without it.`,
      );
      if (round.outcome === "pass") return paragraphs(`${title} passed.`, ...absent);
      return paragraphs(`${title} failed.`, ...absent, openFindings(round, links));
    }
    case "job-wanted":
    case "job-waits":
    case "job-overdue":
    case "job-expired":

    case "job-cancelled":
    case "job-goes-on":
    case "job-ended":
    case "run-failed":
    case "run-continues":
    case "extended":
    case "dropped":
      return describeRunNotice(notice, folded, links);
    case "hours-asked":
    case "hours-reserved":
    case "hours-returned":
    case "hours-granted":
    case "campaign-stopped":
    case "campaign-misfit":
    case "campaign-ending":
    case "ledger-changed":
    case "proposals-left-out":
      return describeCampaignNotice(notice, state);
    case "reaper-wanted":
    case "discarded":
    case "keeping":
      return describePodNotice(notice, state);
    case "blocked":
      return describeBlock(notice.block, links);
    case "agent-wanted":
      return `Asked ${who(notice.job)}, with up to ${describeAmount(notice.job.limit)}.`;
    case "agent-overdue":
      return `The job of ${who(notice.job)} is overdue.`;
    case "agent-cancelled":
      return `The answer of ${who(notice.job)} is no longer needed, so its job is being cancelled.`;
    case "agent-ended":
      return notice.failure
        ? describeAgentFailure(notice.job, notice.failure, links)
        : `The job of ${who(notice.job)} has ended.`;
    case "no-proposals":
      return paragraphs(
        describeBlock(notice.block, links),
        "No follow-ups are proposed. A writer can post a `follow-ups` marker.",
      );
    case "agents-wait":
      return "This issue's author has no write access, so no agent starts by itself.";
    case "verified":
      return notice.attested
        ? "The uploads are attested by hand. epm has not checked them, and deletes nothing."
        : "The uploads are verified by size and hash.";
    case "branch-ahead":
      return `${code(notice.ref)} has moved on to ${links.commit(notice.head)}. Only ${links.commit(notice.pinned)} is judged and run; \`/ready\` submits the newer commit for review.`;
    case "deferred":
      return `The new ${notice.what} takes effect when the running job has ended. To end it now, say \`abort\`${notice.what === "plan" ? "" : " and then `retry`"}.`;
    case "cap-set":
      return notice.cap
        ? `Every review loop of this issue is now capped at ${notice.cap} rounds.`
        : "The config's caps apply again.";
    case "adopted":
      return `This issue is older than epm, so it is taken as it stands, at \`${notice.status}\`. Earlier commands were not run, and no job starts without a new approval.`;
    case "approval-lapsed":
      return "The approval can no longer be confirmed: its evidence has changed, or the config no longer gives it automatically. The plan needs a new one.";
    case "plan-withdrawn":
      return "The plan was deleted or altered, so it can no longer be approved.";
    case "spec-edited":
      return "The issue's run spec or type has changed.";
    case "edit-ignored":
      return "That edit came after approval, so it changes nothing: the approved spec stands. To run the edit, add the label `status:planning` and approve the new plan.";
    case "held":
      return "One of epm's comments here was edited or deleted, and it may have held a record. Nothing new starts, and unanswered commands are void.";
    case "started-afresh":
      return "No finished cell is kept: the next job runs them all.";
    case "released":
      return "The issue goes on from here.";
    case "card-replaced":
      return "The status card was deleted, so there is a new one.";
    case "help":
      return paragraphs("A writer can say these now:", commandHelp(state));
    case "hot-fixed":
      return paragraphs(
        `The next job runs the hot-fix ${links.commit(notice.commit)}. Hot-fixes have changed ${notice.lines} of the ${notice.limit} lines allowed.`,
        describeKeptAfterFix(issue, state, notice.commit),
      );
    case "bad-options":
      return `Its options cannot be used. Post it again to offer them.\n\n${problemList(notice.problems, "the comment")}`;
    case "already-filed":
      return `Proposal ${notice.index} is already filed, as #${notice.issue}.`;
    case "chore-done":
      return describeChore(notice.chore, notice.result, state, links);
    case "draft-edited":
      return `The clean result #${state.draft?.number} was edited, so it is checked again.`;
    case "amendment-noted":
      return "It is noted for the write-up. What is approved to run has not changed.";
    case "stale":
      return "This run was launched by hand, and has posted nothing for 4 hours. Check that its GPUs are not idle, and post `progress`, `results` or `failure`.";
    case "moved":
    case "verdict":
      return null;
  }
}

function isBuiltin({ form, origin }: Request): boolean {
  return form === "marker" && origin.comment === null;
}

function describeRequest({ form, name, origin }: Request, links: Links): string {
  const who = text(origin.actor.login, 60);
  if (form === "label") return `the label ${code(name)} from ${who}`;
  return `${links.comment(origin.comment, form === "marker" ? `the ${code(name)} marker` : code(name))} from ${who}`;
}

function describeWrittenPlan(
  { plan, borrowedSpec }: Notice & { type: "plan-received" },
  experiment: boolean,
  links: Links,
): string {
  const runsAsJob = experiment && plan.spec !== null;
  if (plan.problems.length > 0) return "The plan's run spec has problems, so it cannot be approved.";
  const cost =
    plan.gpuHours === null ? "states no cost in GPU-hours" : `costs ${hours(plan.gpuHours)} GPU-hours`;
  const place = plan.commit ? `is at ${links.commit(plan.commit)}` : "does not exist yet";
  const how = runsAsJob
    ? `A job runs its spec; its ref ${code(plan.ref)} ${place}.`
    : "No job runs for it: the work is done by hand.";
  return paragraphs(
    `${links.comment(plan.startsIn ?? plan.comment, "The plan")} ${cost}. ${how}`,
    borrowedSpec && describeBorrowedSpec(borrowedSpec),
  );
}

const LONGEST_REPEATED_SPEC = 20_000;

function describeBorrowedSpec(source: string): string {
  const shown = fence(source, "yaml epm");
  return Buffer.byteLength(shown) <= LONGEST_REPEATED_SPEC
    ? `It uses the issue's run spec:\n\n${shown}`
    : "It uses the issue's run spec as it stands now, which is too long to repeat.";
}

export function describeBlock(block: Block, links: Links): string {
  switch (block.reason) {
    case "cap":
      return `${LOOP_TITLES[block.loop]} has reached its cap, and never goes on by itself.`;
    case "failure":
      return describeFailure(block.failure, links);
    case "upload":
      return "The uploads did not pass verification. Nothing was deleted from the runner.";
    case "blocker":
      return `${links.comment(block.comment, "A blocker")} stopped the issue at \`${block.from}\`.`;
    case "abort":
      return `The issue was stopped at \`${block.from}\`.`;
    case "agent":
      return describeAgentFailure(block, block.failure, links);
    case "agent-budget":
      return OUT_OF_BUDGET;
    case "unknown-pool":
      return "The approved spec names a pool, shape or store that is no longer in the config.";
    case "too-many-jobs":
      return `The run would take this issue past ${MOST_JOBS} jobs, which is all that its record can hold.`;
    case "adopted":
      return "The issue was already blocked when epm first saw it.";
  }
}

/** The commands that apply to `state`, or all of them. */
export function commandHelp(state?: State): string {
  const rows = Object.values(COMMANDS)
    .filter((rule) => !state || rule.offered(state))
    .map(({ usage, when, effect }) => [`\`${usage}\``, when, effect]);
  return table(["Command", "When", "Effect"], rows);
}
