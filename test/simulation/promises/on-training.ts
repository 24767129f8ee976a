import { legsOf } from "../../../src/protocol/spec/stages.ts";
import { hasOwnApproval } from "./campaigns.ts";
import { nameOf } from "./witness.ts";

/** Holds whenever a run has claimed a job and is about to use a GPU. */
export function checkTraining(witness, { job, spec }) {
  const { trainings } = witness;
  const isFirst = !trainings.some((other) => other.job.id === job.id);
  witness.require(isFirst, "no job trains twice", `Job ${job.id} trains twice.`);
  const isSibling = (other) =>
    other.course === job.course && other.leg === job.leg && other.machine !== job.machine;
  witness.require(
    trainings.every((other) => !other.isRunning || other.job.id === job.id || isSibling(other.job)),
    "no cell trains in two jobs at once",
    `Job ${job.id} trains beside another that has the same cells.`,
  );
  const finished = trainings.filter(
    (other) => other.verified && other.job.leg === job.leg - 1 && other.job.course === job.course,
  );
  witness.require(
    new Set(finished.map((other) => other.job.machine)).size === (legsOf(spec)[job.leg - 1]?.machines ?? 0),
    "a leg waits for the one before",
    `Job ${job.id} starts before every machine of the last leg has finished.`,
  );
  checkPool(witness, job);
  checkHours(witness, job, spec);
  checkApproval(witness, job, spec);
  checkReview(witness, job);
}

function checkPool(witness, job) {
  const { config, configs } = witness.sim.git;
  const limit = Number(/concurrency: (\d)/.exec(config)?.[1]);
  // A job that only gathers results takes no slot, and a limit that was set later takes none back.
  const holders = witness.lab.jobs.trainings.filter(
    (other) => other.isRunning && other.job.stages.length > 0,
  );
  witness.require(
    !(holders.length >= limit) || job.stages.length === 0 || configs.length > 1,
    "no pool is overfilled",
    `Job ${job.id} trains beside ${holders.map((other) => other.job.id)}, in a pool of ${limit}.`,
  );
}

function checkHours(witness, job, spec) {
  const granted = witness.byWriters
    .filter(({ text }) => text.startsWith("extend"))
    .reduce((sum, { text }) => sum + (Number(text.split(" ")[1]) || 0), spec.gpu_hours);
  witness.require(
    job.allowance.hours <= granted * 1.25 + 1e-9,
    "only approved hours are used",
    `Job ${job.id} may use ${job.allowance.hours} hours, of ${granted} approved.`,
  );
}

export function checkApproval(witness, job, spec) {
  const { rows, people, sim } = witness;
  const isAutomatic =
    people.issue.author === "writer" &&
    spec.gpu_hours < 2 &&
    sim.git.configs.some((config) => config.includes("auto_under_gpu_hours"));
  // The campaign's own promises judge those, and the approval that a person gave may be of another plan.
  if (isAutomatic || (people.kind === "member" && people.issue.author === "writer" && hasOwnApproval(sim, 1)))
    return;
  const name = nameOf(spec);
  const mention = new RegExp(`${name}\\b`);
  const shown = rows.findIndex(
    (row) => (row.isByWriter || row.isFromEngine || row.isFromJob) && mention.test(row.text),
  );
  const words =
    spec.gpu_hours > 20 ? /^approve-large( a)?$/ : /^(approve(-large)?( [ab])?|status:approved|go-on)$/;
  const approvals =
    shown < 0 ? [] : rows.slice(shown).filter((row) => row.isByWriter && words.test(row.text));
  witness.require(
    approvals.length > 0,
    "only an approved spec runs",
    `Job ${job.id} runs ${name}, which no writer approved after seeing it.`,
  );
  witness.require(
    approvals.length === 0 || approvals.some(({ standingSpecs }) => standingSpecs.includes(name)),
    "an approval is of the text as it stood",
    `Job ${job.id} runs ${name}, which was edited away before any approval.`,
  );
}

export function checkReview(witness, job) {
  const { rows, byWriters, agentCalls, sim } = witness;
  const commit = sim.git.commits.get(job.commit);
  if (commit.branch === "main") return;
  const isPassed = byWriters.some(
    ({ text, commits }) =>
      commits > commit.order && /^\/review pass|^accept:|^go-on|epm:code-review[\s\S]*PASS/.test(text),
  );
  const isPassedByAgent = agentCalls.some(({ ticket }) => {
    const pass = new RegExp(`^<!-- epm:code-review\\S* v\\d+ verdict=PASS job=${ticket.job} `);
    return ticket.commits.work === job.commit && rows.some(({ text }) => pass.test(text));
  });
  const isHotFix = byWriters.some(({ text }) => text.includes(`hot-fix v1 commit=${job.commit}`));
  witness.require(
    isPassed || isPassedByAgent || isHotFix,
    "only reviewed code runs",
    `Job ${job.id} runs ${job.commit}, which was pushed after the last passing review.`,
  );
}
