import { readFileBytes } from "../../github/repository/read-file.ts";
import { summaryOf } from "../../messages/issue-summary.ts";
import { findCards } from "../../pipeline/history/history.ts";
import { postedMarkers } from "../../pipeline/history/read-comment.ts";
import { approvalCommands, barredFromApproving } from "../../pipeline/plans/approval.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import { whoseTurn } from "../../pipeline/whose-turn.ts";
import { RESULTS_BRANCH } from "../../protocol/names.ts";
import { broke, type Look, type SmokeIssue, unsettled, type Verdict, worked } from "./smoke-issue.ts";

export type Link = (issue: SmokeIssue) => Promise<Verdict>;

const DOCTOR = 'Run "epm doctor", and read the logs under Actions.';
const FAILURES = ["failure", "preflight"];

function nextStep(look: Look): string {
  const { blockedBy, next } = summaryOf(look);
  return [blockedBy, next].filter(Boolean).join(" ");
}

function hasFailed({ state, issue }: Look): boolean {
  return state.status === "blocked" || postedMarkers(issue).some(({ kind }) => FAILURES.includes(kind));
}

/** What the job, or else the bot, says went wrong. */
function failureText(look: Look): string {
  const report = postedMarkers(look.issue).findLast(({ kind }) => FAILURES.includes(kind));
  const text = report?.body.replace(/^<!--.*-->$/gm, "") ?? summaryOf(look).blockedBy ?? "";
  return text.replace(/^#+ /, "").replace(/\s+/g, " ").slice(0, 700);
}

/** From filing to verified results. Each needs the ones before it. */
export const RUN_LINKS: Readonly<Record<string, Link>> = {
  async bot(issue) {
    const look = await issue.until(({ recorded }) => recorded);
    const { host } = look.policy.config;
    if (look.recorded && findCards(look.issue, look.policy.app).length > 0)
      return worked(`The bot answered, with the host "${host}".`);
    return broke(
      `The bot did not answer within ${issue.minutes} minutes.`,
      host === "app"
        ? "See that the App is running and installed on this repository, and that GitHub's webhooks reach it."
        : `See that epm-engine.yml is on the default branch, and that its runner is online. ${DOCTOR}`,
    );
  },

  async plan(issue) {
    const isPlanned = ({ recorded }: Look): boolean =>
      recorded?.status === "plan-pending" || !!recorded?.approval;
    const waitsOnPerson = (look: Look): boolean =>
      look.notices.length === 0 &&
      whoseTurn(look, { login: look.issue.author.login, isWriter: true }) !== "machine";
    const look = await issue.until((one) => isPlanned(one) || waitsOnPerson(one));
    if (isPlanned(look)) return worked("It made a plan.");
    const isByHand = look.policy.configProblems.length === 0 && !look.state.block && waitsOnPerson(look);
    return isByHand
      ? unsettled(
          `Your roles ask a person to act before there is a plan. ${nextStep(look)}`,
          "Give `clarify` and `plan` the mode `builtin` for this test, and switch `gate` off.",
        )
      : broke("There is no plan.", nextStep(look));
  },

  async approval(issue) {
    const before = await issue.look();
    const isBarred = barredFromApproving(before, before.issue.author.login) !== null;
    if (!before.state.approval && !isBarred) await issue.say(approvalCommands(before.state)[0] ?? "approve");
    const look = await issue.until(
      ({ recorded, state }) => recorded?.approval || (!isBarred && !state.approval),
    );
    if (look.recorded?.approval) return worked("The plan is approved.");
    return isBarred
      ? unsettled(
          "The config does not let you approve this issue, and nobody else did.",
          "Run this again, and have an approver comment `approve` on its issue.",
        )
      : broke("The approval did not count.", "See that you have write access, and read the bot's answer.");
  },

  async runner(issue) {
    const isTaken = ({ state }: Look): boolean => state.jobs.some(({ claim }) => claim);
    const look = await issue.until((one) => isTaken(one) || hasFailed(one));
    const [job] = look.state.jobs;
    if (isTaken(look))
      return worked(`GitHub started the workflow, and a runner of the pool ${job?.pool} took the job.`);
    if (hasFailed(look)) return broke(`The job did not start. ${failureText(look)}`, DOCTOR);
    return broke(
      `No runner took the job within ${issue.minutes} minutes.`,
      job && !job.waits && !job.inRentedPool
        ? `See that a runner with the labels ${job.labels.join(", ")} is online and free, and is version 2.327.1 or newer.`
        : nextStep(look),
    );
  },

  async job(issue) {
    const look = await issue.until((one) => one.state.attempt.results || hasFailed(one));
    if (look.state.attempt.results)
      return worked("The job checked the code out, passed its preflight, ran its step and reported.");
    return hasFailed(look)
      ? broke(failureText(look), "Mend that on the runner, and run this again.")
      : broke(
          `The job did not report within ${issue.minutes} minutes.`,
          `Its progress comment says how far it got. ${DOCTOR}`,
        );
  },

  async store(issue) {
    const { state } = await issue.until((one) => one.state.attempt.verification || hasFailed(one));
    return state.attempt.verification?.passed
      ? worked("Its file was uploaded, and matched by size and hash.")
      : broke(
          "Its file was not verified in the store. The issue says why.",
          'Run "epm doctor --stores" on the runner.',
        );
  },

  async report(issue) {
    const { recorded } = await issue.until((one) => one.recorded?.attempt.verification);
    return recorded?.attempt.verification
      ? worked("The bot heard that the job had ended.")
      : broke(
          "The bot did not take the results in.",
          `Under Actions, read the log of the run's job "epm: wake". The App needs the \`issue_comment\` event.`,
        );
  },

  async "results branch"(issue) {
    const { issue: read, state } = await issue.look();
    const published = jobResults(read, state)?.published;
    if (
      published &&
      (await readFileBytes(issue.repository, published.commit, published.results, 2 ** 20)) !== null
    )
      return worked(`The results are on the ${RESULTS_BRANCH} branch.`);
    return {
      result: "warning",
      message: `The job could not push to the ${RESULTS_BRANCH} branch, so results will lack their figures and links.`,
      fix: "Exempt that branch from your rulesets.",
    };
  },
};
