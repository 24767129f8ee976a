import type { Folded } from "../../pipeline/history/fold.ts";
import type { Notice } from "../../pipeline/notices.ts";
import type { Policy } from "../../pipeline/policy.ts";
import { DEADLINES } from "../../pipeline/runs/run-watch.ts";
import type { Failure, Job, State } from "../../pipeline/state/state.ts";
import { budgetOf, liveJobs } from "../../pipeline/state/state-queries.ts";
import { JOB_TOKEN_LIFE } from "../../protocol/github-limits.ts";
import { WORKFLOW_FILE } from "../../protocol/names.ts";
import { code } from "../text/escape.ts";
import { count, hours, type Links, someNames } from "../text/format.ts";

type RunNotice = Notice & { readonly type: `job-${string}` | `run-${string}` | "extended" | "dropped" };

const CELLS_LISTED = 10;

/** Which part of the run a job is, where there is more than one. */
export function describePart({ stages, machine, machines, orphan }: Job, { plan }: State): string {
  const parts = [
    stages.length === 0 && !orphan && "gathers the results",
    plan?.spec?.stages && stages.map((name) => code(name)).join(", "),
    machines > 1 && `machine ${machine + 1} of ${machines}`,
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}

export function describeRunNotice(
  notice: RunNotice,
  { state, policy, notices }: Folded,
  links: Links,
): string | null {
  const name = "job" in notice ? `Job \`${notice.job.id}\`${describePart(notice.job, state)}` : "";
  switch (notice.type) {
    case "job-wanted":
      return `${name} is queued on the \`${notice.job.pool}\` pool, at commit ${links.commit(notice.job.commit)}.${notice.job.pod?.takenOver ? ` It goes back to the stopped machine ${code(notice.job.pod.name)}.` : ""}`;
    case "job-waits":
      return notices.some((other) => other.type === "job-wanted" && other.job.id === notice.job.id)
        ? null
        : `${name} waits in the queue: ${notice.job.pod ? `its pool or the month's budget has no room` : `the \`${notice.job.pool}\` pool is running as many jobs as it may`}.`;
    case "job-overdue":
      return `${name} was dispatched over ${DEADLINES.pickedUp / 60_000} minutes ago, and no runner has picked it up. GitHub keeps it waiting for 24 hours.`;
    case "job-expired":
      return `${name} waited 24 hours for a runner, and GitHub waits no longer. It is queued again, without using a retry.`;
    case "job-cancelled":
      if (notice.job.pod && !notice.job.claim) return `${name} is being cancelled before it started.`;
      return `${name} is being cancelled. Its steps have up to 4 minutes to checkpoint, and its files stay on the runner.`;
    case "job-goes-on":
      return `The issue is closed, but job \`${notice.job.id}\` goes on. Only \`abort\` or \`archive\` stops it.`;
    case "job-ended":
      return notice.job.claim
        ? `${name} has ended, after ${hours(notice.job.gpuHours ?? 0)} GPU-hours.`
        : `${name} ended before it started.`;
    case "run-failed": {
      const { failure, count, limit } = notice;
      const tally = `That is \`${failure.class}\` failure ${count}; the issue blocks at ${limit}.`;
      return count < limit ? `${describeFailure(failure, links)} ${tally}` : tally;
    }
    case "run-continues":
      if (notice.failure.cause === "runner-stopped" || notice.failure.cause === "not-restarted")
        return `${describeFailure(notice.failure, links)} The run goes on with what is unfinished, without using a retry.`;
      return `${links.comment(notice.failure.comment, "The job")} ended early, and nothing stands in the run's way. It goes on with what is unfinished, without using a retry.`;
    case "extended":
      if (state.approval?.campaign !== undefined)
        return `The budget is now ${hours(budgetOf(state).approved)} GPU-hours. A job that is running stops at its old limit, and the next starts once campaign #${state.approval.campaign} has reserved the rest.`;
      return `The budget is now ${hours(budgetOf(state).approved)} GPU-hours.${hearing(state, policy, "It stops at its old limit, and a new job carries on from there by itself.")}`;
    case "dropped": {
      const { titles } = notice;
      return `That gives up ${count(titles.length, "cell")}: ${someNames(titles, { most: CELLS_LISTED })}. The results say how far each got, and keep any that had finished.${hearing(state, policy, "To stop those cells now, say `abort` and then `retry`.")}`;
    }
  }
}

function hearing(state: State, { now, config }: Policy, otherwise: string): string {
  const claims = liveJobs(state).flatMap(({ claim }) => claim ?? []);
  if (claims.length === 0) return "";
  if (claims.every(({ at }) => now <= at + JOB_TOKEN_LIFE))
    return " The running job hears that within a minute.";
  // The record does not say whether the job got its run credential.
  return config.host === "app" && config.app_url
    ? ` The running job hears that within a minute, if the App has taken over its progress comment. Otherwise: ${otherwise}`
    : ` The running job is over 24 hours old and cannot hear that. ${otherwise}`;
}

export function describeFailure(failure: Failure, links: Links): string {
  const conclusion = failure.detail && ` (${code(failure.detail)})`;
  const report = links.comment(failure.comment, "its report");
  switch (failure.cause) {
    case "reported":
      return `The run failed; ${report} says why.`;
    case "preflight":
      return `The job failed its preflight; ${report} says what to fix.`;
    case "budget":
      return `The run was stopped at 125% of its budget; ${report} says how far it got.`;
    case "stall":
      return `The run stalled and was ended; ${report} has its last lines.`;
    case "require":
      return `The stage ${code(failure.detail)} missed what it requires; ${report} has the values.`;
    case "upload":
      return `The uploads did not pass verification; ${report} says where the files are. Nothing was deleted.`;
    case "cells-lost":
      return `Cells that had finished are no longer in the store, so they run again; ${report} names them.`;
    case "lost":
      return `The run ended without a report${conclusion}, and is charged the hours that it last showed, and all its GPUs from then on.`;
    case "runner-stopped":
      return `The runner was stopped, and the cells were told to checkpoint.${failure.comment ? "" : " The job is charged its hours until then. The next job adds the time to checkpoint, if it has the same work folder."}`;
    case "never-started":
      return `The job's run never started it${conclusion}. Check the workflow's log, and that a runner with the pool's labels is online.`;
    case "never-joined":
      return "The rented machine never took its job.";
    case "not-restarted":
      return `The stopped machine could not take the job; ${report} says why. On a new machine, the cells that are not verified train from their start.`;
    case "allocation-refused":
      return `Slurm refused the job; ${report} has its words.`;
    case "allocation-cancelled":
      return `Somebody cancelled the job in Slurm; ${report} says how far it got.`;
    case "no-capacity":
      return `The provider had no machine of that shape before the deadline; ${report} has its answers.`;
    case "no-balance":
      return `The provider's account has too little money; ${report} has its answer.`;
    case "rental-refused":
      return `No machine could be rented; ${report} says why.`;
    case "cancelled":
      return "The run was cancelled on GitHub, by a person or by its time limit.";
    case "time-limit":
    case "timed-out":
      return "The run reached its time limit.";
    case "refused":
      return `GitHub refused to start the workflow: ${code(failure.detail, 300)}. Check that \`.github/workflows/${WORKFLOW_FILE}\` and its siblings are on the default branch and that Actions are enabled.`;
  }
}
