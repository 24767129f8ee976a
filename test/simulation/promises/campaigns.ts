import { LIMITS } from "../campaigns.ts";
import { count } from "../coverage.ts";

const HOUR = 3_600_000;
/** Longer than a read can lag. */
const HEARD_WITHIN = 25_000;

/** Whether a person may have approved something on that issue. The campaign then answers for less. */
export function hasOwnApproval(sim, issue) {
  return sim.approvedByHand.has(issue);
}

/** Holds whenever a job starts that no person approved on its own issue. `witness` is the campaign's. */
export function checkCampaignTraining(witness, { issue, job }) {
  const { sim, byWriters, rows, lab } = witness;
  if (hasOwnApproval(sim, issue)) return;
  count("totals", "trainings on a campaign's approval");
  witness.require(
    hasOwnApproval(sim, 1) && sim.world.issues.get(issue).author !== "stranger",
    "a campaign approves only what a writer could",
    `Job ${job.id} runs, and nobody approved it.`,
  );
  const approved = byWriters
    .filter(({ text }) => /^extend/.test(text))
    .reduce((sum, { text }) => sum + (Number(text.split(" ")[1]) || 0), LIMITS.gpu_hours);
  const earlier = lab.jobs.trainings.filter((one) => !hasOwnApproval(sim, one.issue));
  const most = earlier.reduce((sum, one) => sum + mostUsedBy(one), job.allowance.hours);
  witness.require(
    most <= approved + 0.01,
    "a campaign's hours are never passed",
    `With job ${job.id}, its jobs may use ${most} GPU-hours of ${approved}.`,
  );
  const stop = rows.findLast(({ isFromEngine, text }) => isFromEngine && /The status is now/.test(text));
  const isStopped =
    stop?.text.includes("The issue was stopped at `running`") &&
    stop.createdAt < sim.now - HEARD_WITHIN &&
    witness.people.tampered.length === 0;
  witness.require(!isStopped, "a stopped campaign starts nothing", `Job ${job.id} starts after the abort.`);
}

/** A job that is at work may yet use all of its allowance, and none uses more. */
function mostUsedBy({ job, isRunning, reportedHours, startedAt, endedAt }) {
  const used = reportedHours || (endedAt - startedAt) / HOUR;
  return isRunning ? job.allowance.hours : Math.min(used, job.allowance.hours);
}
