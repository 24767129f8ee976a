import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { WORKFLOW_FILE } from "../../src/protocol/names.ts";
import { legsOf } from "../../src/protocol/spec/stages.ts";
import { claim } from "../../src/runner/claim.ts";
import { failureOf } from "../../src/runner/failures.ts";
import { report } from "../../src/runner/report.ts";
import { scoredTable } from "../support/campaigns.ts";
import { hiddenOf, outcomeOf, resultsOf } from "../support/texts.ts";
import { leaveOut } from "./checkpoint.ts";
import { count } from "./coverage.ts";
import { APP } from "./sim.ts";

export const ENDINGS = [
  "verified",
  "unverified",
  "infra",
  "code",
  "data",
  "budget",
  "stall",
  "require",
  "preflight",
  "time-limit",
  "runner lost",
  "cancelled in the UI",
];
const HOURS = 0.25;
const scoreOf = ({ method, seed }) => (method === "new" ? 1 : 0) + (seed % 3) / 100;

function resultsFor({ spec, job }, hours) {
  return spec.compare
    ? hiddenOf(scoredTable(spec, job.commit, scoreOf), hours)
    : resultsOf({ treated: { accuracy: 0.75 } }, hours);
}

/** Runs that claim and report with the real code. Only the training is pretended. */
export class Jobs {
  readonly trainings = [];
  private readonly cancelled = new Set();

  constructor(
    private readonly sim,
    private readonly cells,
    private readonly onTraining,
  ) {
    sim.world.on("cancel", (id, force) => {
      this.cancelled.add(id);
      const run = sim.world.runs.get(id);
      if (force && run.workflow === WORKFLOW_FILE && this.kill(id)) sim.world.updateRun(run, "cancelled");
    });
  }

  /** Takes one run a step on: from queued to training, or from training to `ending`. */
  async advance(run, ending) {
    const { world } = this.sim;
    const isNew = run.status === "queued";
    if (isNew) world.updateRun(run, null);
    else if (!this.runningIn(run.id)) return;
    const conclusion = await (isNew ? this.claim(run) : this.finish(run, ending));
    if (conclusion !== null) world.updateRun(run, conclusion);
  }

  /** Ends the run's training without a word. False if it has none. */
  kill(id) {
    const training = this.runningIn(id);
    if (training) Object.assign(training, { isRunning: false, endedAt: this.sim.now });
    return training !== undefined;
  }

  private runningIn(id) {
    return this.trainings.find(({ run, isRunning }) => run === id && isRunning);
  }

  /** Resolves to null if the run now trains, and else to its conclusion. */
  async claim(run) {
    const issue = Number(run.inputs.issue);
    const request = { issue, app: APP, attempt: 1, gpus: 1, job: run.inputs.job, run: String(run.id) };
    const repository = this.sim.network.connect(JOB_LOGIN);
    const result = await claim(repository, request).catch((err) => this.sim.jobFailed(err));
    if (!result?.won) return result ? "success" : "failure";
    this.sim.tell(`run ${run.id} starts training`);
    this.onTraining(result.won);
    count("totals", "trainings");
    const { job, spec } = result.won;
    this.trainings.push({
      issue,
      job: leaveOut(job),
      spec: leaveOut(spec),
      assignment: leaveOut(result.won),
      run: run.id,
      isRunning: true,
      startedAt: this.sim.now,
      reportedHours: 0,
    });
    return null;
  }

  /** Resolves to the run's conclusion. */
  async finish(run, wanted) {
    const { network } = this.sim;
    const training = this.runningIn(run.id);
    const ending = this.cancelled.has(run.id) ? "cancelled" : wanted;
    Object.assign(training, { isRunning: false, endedAt: this.sim.now, ending });
    count("job endings", ending);
    this.sim.tell(`run ${run.id} stops training: ${ending}`);
    const isSearch = training.spec.stages?.[0].prune !== undefined;
    if (ending === "runner lost") {
      if (isSearch) this.cells.work(training.assignment, { isCutShort: true });
      return "failure";
    }
    training.isUntouched = training.job.pod !== null && ending === "preflight";
    const findings =
      ending === "unverified" ? [{ cell: "default", path: "model", answer: "missing", detail: "" }] : [];
    const cancelled = ending.startsWith("cancelled");
    const isLast = training.job.leg === legsOf(training.spec).length - 1;
    const hours = ending === "budget" ? training.job.allowance.hours : ending === "preflight" ? 0 : HOURS;
    const stage = ending === "require" ? (training.job.stages[0] ?? null) : null;
    const cells = { indexes: [training.job.machine], stage };
    const failure = ["infra", "code", "data"].includes(ending)
      ? failureOf("a step", { class: ending, ...cells })
      : ["budget", "stall", "require", "preflight", "time-limit"].includes(ending)
        ? failureOf("a stop", { stopped: ending, ...cells })
        : ending === "unverified" && !isLast
          ? failureOf("the check", { stopped: "upload", ...cells })
          : null;
    const searched =
      isSearch &&
      !["preflight", "unverified"].includes(ending) &&
      this.cells.work(training.assignment, {
        isCutShort: ending !== "verified",
        gpuHours: hours,
        failure,
        cancelled,
      });
    const outcome = outcomeOf({
      ...(searched || { findings, cancelled, failure, results: resultsFor(training, hours) }),
      host: { name: "box", label: null },
      workFolder: "work",
      isUntouched: training.isUntouched,
      left: ending === "unverified" ? "files" : null,
      part: isLast ? null : "a part",
    });
    training.verified = ending === "verified" && !outcome.failure;
    training.isLast = isLast;
    const identity = { job: run.inputs.job, run: String(run.id) };
    const reported = await report(network.connect(JOB_LOGIN), training.issue, identity, outcome).then(
      () => true,
      (err) => this.sim.jobFailed(err),
    );
    if (reported) training.reportedHours = hours;
    return cancelled ? "cancelled" : reported && training.verified ? "success" : "failure";
  }
}
