import { isReconciler } from "../config/roles.ts";
import type { Issue } from "../pipeline/history/timeline.ts";
import { type NextAction, nextActions } from "../pipeline/next-actions.ts";
import type { Policy } from "../pipeline/policy.ts";
import { isRented } from "../pipeline/rentals/pod-queries.ts";
import { extensionToResume } from "../pipeline/runs/budget.ts";
import { followsBug, titlesOf } from "../pipeline/runs/drops.ts";
import { lastProgress } from "../pipeline/runs/last-progress.ts";
import { PLACES_SHOWN } from "../pipeline/runs/queue.ts";
import type { Block, Failure, Job, State } from "../pipeline/state/state.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { verdictWords } from "../protocol/reviews/verdicts.ts";
import { describeAgentAction, howToUnblockAgent } from "./agents/agent-lines.ts";
import { describeCampaignAction, describeMisfit } from "./campaigns/campaign-lines.ts";
import {
  describePodAction,
  describeRenting,
  describeShortfall,
  startsOnNewMachine,
  whereRunResumes,
} from "./rentals/pod-lines.ts";
import { extendCommand } from "./runs/progress.ts";
import { code, text } from "./text/escape.ts";
import { bullets, type Links, moment, paragraphs, problemList, someNames } from "./text/format.ts";

/** Who must act, and what to type. Empty once the issue is finished. */
export function nextSteps(state: State, policy: Policy, links: Links, issue?: Issue): string {
  const { revision, block } = state;
  const options = Object.entries(block?.options ?? {}).map(
    ([name, meaning]) => `${code(name)} for ${code(meaning, 300)}`,
  );
  return paragraphs(
    revision && `${links.comment(revision.comment, "The revision")} asks: ${text(revision.notes, 600)}`,
    describeMisfit(state),
    ...nextActions(state, policy).map(
      (action) =>
        `**Next:** ${(action.do === "run" && describeOnSlurm(action.job, policy, links, issue)) || describe(action, links, state)}`,
    ),
    options.length > 0 && `Or a writer replies with an option's name:\n${bullets(options)}`,
  );
}

function describeOnSlurm(job: Job, { config, app }: Policy, links: Links, issue?: Issue): string | null {
  if (!job.claim || job.stages.length === 0 || !config.runners[job.pool]?.slurm) return null;
  const progress = issue && lastProgress({ issue, app }, job);
  const stop = "A writer can stop it with `abort`.";
  // In Actions, nothing wakes the bot when a progress comment changes.
  const asOf = config.host === "app" || !progress ? "" : `, as of ${moment(progress.at)}`;
  if (progress?.queued)
    return `the job waits in Slurm's queue as ${code(progress.queued.id)}, for the reason ${code(progress.queued.reason)}${asOf}. That costs no hours. ${stop}`;
  return config.host === "app"
    ? null
    : `the job works, or waits in Slurm's queue, in ${links.run(job.claim.run)}. Its progress comment says which, and why. ${stop}`;
}

function describe(action: NextAction, links: Links, state: State): string {
  switch (action.do) {
    case "fix-config":
      return `a writer fixes \`${CONFIG_PATH}\` on the default branch. Nothing new starts until then.\n\n${problemList(action.problems, `\`${CONFIG_PATH}\``)}`;
    case "fix-spec":
      return `the author edits the issue to fix its run spec.\n\n${problemList(action.problems, "the issue")}`;
    case "fix-plan":
      return `the planner edits the plan, or posts it again, to fix its run spec.\n\n${problemList(action.problems, "the plan")}`;
    case "lift-hold":
      return "a writer checks that the status above is right and comments `retry`.";
    case "reopen":
      return "nobody needs to act: the issue is closed. Nothing new starts unless a writer reopens it.";
    case "label-type":
      return `a writer gives the issue exactly one \`type:\` label, as ${links.comment(action.question, "the clarifier")} asks.`;
    case "answer":
      return `${action.hearsOnlyWriters ? "a writer" : "the author"} answers ${links.comment(action.question, "the clarifier")} in a comment or by editing the issue. A writer can go on without that by adding the label \`status:planning\`.`;
    case "override-gate":
      return "a writer comments `override-gate` to go on anyway, or `archive`. A new `gate` marker also counts.";
    case "edit-or-plan":
      if (state.type === "campaign") return "the author edits the campaign's limits in the issue.";
      return `the author ${state.revision && state.text.specDigest ? "edits the issue's run spec" : "adds a run spec to the issue"}, in a \`yaml epm\` block, or a writer posts a plan that starts with ${tag("plan")}.`;
    case "post":
      return `a writer posts ${howToPost(action.kind)}.`;
    case "judge": {
      const subject = action.round.commit
        ? links.commit(action.round.commit)
        : links.comment(action.round.comment, "the submission");
      const lead = isReconciler(action.role)
        ? "the reviewers disagree, so a writer rules on"
        : "a writer judges";
      const without = action.round.misses.includes(action.role)
        ? "One more `retry` goes on without it."
        : "`retry` asks once more; a second `retry` goes on without it.";
      if (action.role !== "code-review")
        return `${lead} ${subject} by posting ${howToPost(action.role)}.${action.dispensable ? ` ${without}` : ""}`;
      return `a writer reviews ${subject} and comments \`/review pass\` or \`/review fail what is wrong\`.`;
    }
    case "approve":
      return `a writer reads the plan and comments ${action.commands.map((command) => code(command)).join(" or ")}.`;
    case "start-checks":
      if (action.isHeld)
        return `a writer approves the workflows on ${links.commit(action.commit)}, from its pull request: GitHub holds them until then.`;
      return `a writer starts the tests on ${links.commit(action.commit)}: it has no checks, and that never passes. A writer can also post ${howToPost("test-verdict")}.`;
    case "wait-for-checks":
      return `the checks on ${links.commit(action.commit)} finish.`;
    case "revise-write-up":
      return `a writer edits the clean result #${action.draft}, or posts ${howToPost("interpretation")}.${action.canAccept ? " `accept: reason` goes on as it is." : ""}`;
    case "create":
      return `a writer can comment \`create ${action.indexes.join(",")}\`, or any of those numbers, to file the follow-ups.`;
    case "implement":
      if (followsBug(state) && state.failures.code > 0) return howToMend(action.ref, state);
      return `a writer pushes the code to ${code(action.ref)} and comments \`/ready\`.`;
    case "run":
      return describeJob(action, links);
    case "wait-for-old-run":
      if (state.run.retryAt)
        return `nobody needs to act. A server turned the job away, so the next one starts at ${moment(state.run.retryAt)}. A writer can comment \`retry\` to start it now, or \`abort\`.`;
      if (state.jobs.some(({ pod }) => pod?.isNeeded && pod.stage === "running"))
        return "nobody needs to act. The next job goes back to the last one's machine, once the reaper has stopped it. A writer can comment `abort`.";
      return "nobody needs to act. A new job starts as soon as the last one's run has ended. A writer can comment `abort`.";
    case "promote":
      return state.draft && !state.draft.published
        ? `a writer reads the clean result #${state.draft.number}, edits it if need be, and comments \`promote\` here.`
        : "a writer reads the results and comments `promote`.";
    case "agent":
    case "allow-agents":
      return describeAgentAction(action, links);
    case "wait-for-hours":
    case "wait-for-experiments":
    case "help-experiments":
    case "add-experiments":
    case "leave-campaign":
      return describeCampaignAction(action.do, state);
    case "discard":
    case "release":
      return describePodAction(action);
    case "unblock":
      return howToUnblock(action.block, state);
  }
}

function tag(kind: string): string {
  return `\`<!-- epm:${kind} -->\``;
}

export function howToPost(kind: string): string {
  const start = `a comment that starts with ${tag(kind)}`;
  const lines = verdictWords(kind).map((word) => `\`Verdict: ${word}\``);
  return lines.length > 0 ? `${start} and has one line ${lines.join(" or ")}` : start;
}

function describeJob({ job, place }: NextAction & { do: "run" }, links: Links): string {
  const stop = "A writer can stop it with `abort`.";
  if (job.claim) return `the job is working, in ${links.run(job.claim.run)}. ${stop}`;
  if (place?.shortfall) return `${describeShortfall(place.shortfall)} ${stop}`;
  if (job.waits) {
    const position = place?.position ? `number ${place.position}` : `past number ${PLACES_SHOWN}`;
    const behind = place?.behind.length
      ? `, behind ${place.behind.map((issue) => `#${issue}`).join(", ")}`
      : "";
    const queue = place && place.position !== 0 ? `It is ${position} in the queue${behind}. ` : "";
    return `the job waits for a slot in the ${code(job.pool)} pool. ${queue}The label \`prio:high\` moves it up. ${stop}`;
  }
  if (job.inRentedPool && job.isOverdue && !job.pod?.claim)
    return `a writer checks that the helper runner is online and free: nothing has picked the job up. ${stop}`;
  if (job.inRentedPool)
    return `${isRented(job) ? describeRenting(job, links) : "the helper runner takes the job."} ${stop}`;
  const labels = code(job.labels.join(", "));
  if (!job.isOverdue)
    return `a runner labelled ${labels} takes the job. GitHub waits up to 24 hours for one. ${stop}`;
  const otherwise = job.recovers ? "`abort` and then `retry` trains its cells again on any machine." : stop;
  return `a writer checks that a runner labelled ${labels} is online and free: no runner has picked the job up. ${otherwise}`;
}

function howToMend(ref: string, state: State): string {
  const titles = titlesOf(state, state.run.failedCells);
  const drop =
    titles.length > 0 ? `, or \`/drop CELLS: reason\` to give up what failed: ${someNames(titles)}` : "";
  return `a writer pushes a fix to ${code(ref)} and comments \`/ready\`, \`retry\` to run the same commit again${drop}.`;
}

function howToResume({ cause, cells }: Failure, state: State): string {
  const named = someNames(titlesOf(state, cells));
  const drop = cells.length > 0 ? ` \`/drop CELLS: reason\` to give cells up${named && ` (${named})`},` : "";
  if (cause === "budget") {
    const more = extendCommand(extensionToResume(state));
    return `a writer comments ${more}, or any other number of GPU-hours, to go on ${whereRunResumes(state)},${drop} or \`archive\`.`;
  }
  if (cause === "no-capacity" || cause === "rental-refused")
    return `a writer comments \`retry\` to ask again, perhaps after changing the shape's \`fallbacks\` or \`max_usd_per_hour\` in \`${CONFIG_PATH}\`; \`revise: notes\` for a plan with another shape or pool; or \`archive\`.`;
  if (cause === "no-balance")
    return "a writer adds funds at the provider and comments `retry`, or `archive`.";
  if (cause === "require")
    return "a writer comments `accept: reason` to go on anyway, `retry` to run that stage again, `/ready` after pushing a fix, or `archive`.";
  return `a writer comments \`retry\` for one more attempt, \`/ready\` after pushing a fix,${drop} or \`archive\`.`;
}

function howToUnblock(block: Block, state: State): string {
  const resume = `\`retry\` to go back to \`${block.from}\``;
  switch (block.reason) {
    case "cap":
      return `a writer comments \`override-round-${block.nextRound}\` to grant one more round, \`accept: reason\` to go on as it is, or \`archive\` to give up.`;
    case "failure":
      return howToResume(block.failure, state);
    case "upload":
      if (startsOnNewMachine(state))
        return "a writer comments `retry` to train the cells that lack files on a new machine, `retry all` to train them all again, `/ready` after pushing a fix, or `archive`.";
      return "a writer comments `retry` to upload again and run only the cells that lack files, `retry all` to train them all again, `/ready` after pushing a fix, or `archive`.";
    case "agent":
    case "agent-budget":
      return howToUnblockAgent(block.reason === "agent-budget");
    case "too-many-jobs":
      return "a writer adds the label `status:planning` for a plan with fewer machines, or goes on in a new issue and comments `archive` here.";
    case "unknown-pool":
      return `a writer puts it back in \`${CONFIG_PATH}\` and comments \`retry\`, or adds the label \`status:planning\` for a new plan.`;
    default:
      if (state.ledger && block.from === "running")
        return `a writer comments ${resume}, or \`archive\`. For a write-up of what it has, a writer posts ${tag("next-experiments")} with the line \`Verdict: ANSWERED\`.`;
      return `a writer comments ${resume}, or \`archive\`.`;
  }
}
