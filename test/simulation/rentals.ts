import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { KEEP_LABEL, REAPER_WORKFLOW_FILE } from "../../src/protocol/names.ts";
import { reap } from "../../src/rentals/reap.ts";
import { release } from "../../src/rentals/release.ts";
import { rent } from "../../src/rentals/rent.ts";
import { report } from "../../src/runner/report.ts";
import { count } from "./coverage.ts";
import { APP } from "./sim.ts";

const LONG_SLEEP = 15_000;
/** Longer than the engine waits for a machine to take its job. */
const NEVER_TAKEN = 12 * 60_000;

/** The runs of the pod's workflow and of the reaper's. Each of their hosted jobs runs the real code, and can die. */
export class Rentals {
  /** For each run of the pod's workflow: which of its jobs comes next, and their outputs. */
  private readonly progress = new Map();
  private readonly busy = new Set();

  constructor(
    private readonly sim,
    private readonly cloud,
    private readonly jobs,
  ) {
    sim.world.on("cancel", (id, force) => {
      const own = this.progress.get(id);
      if (!own || own.next === "nothing") return;
      own.conclusion = "cancelled";
      if (force) this.end(sim.world.runs.get(id));
    });
  }

  /** Whether the run goes on by itself, with no training or runner to wait for. */
  isHosted(run) {
    const own = this.progress.get(run.id);
    const isCutShort = own?.next === "claim" && own.conclusion === "cancelled";
    return run.workflow === REAPER_WORKFLOW_FILE || own?.next === "release" || isCutShort;
  }

  /** Takes the run through its next job. */
  async advance(run, ending) {
    if (this.busy.has(run.id)) return;
    this.busy.add(run.id);
    if (run.status === "queued") this.sim.world.updateRun(run, null);
    if (run.workflow === REAPER_WORKFLOW_FILE) await this.reap(run);
    else {
      const own = this.progress.get(run.id) ?? { next: "rent", machine: "", conclusion: "success" };
      this.progress.set(run.id, own);
      const next = await this[own.next](run, own, ending);
      if (own.next === "nothing") this.tidy(run, own);
      else if (next === "nothing" || (next === "release" && !own.machine)) this.end(run);
      else own.next = next;
    }
    this.busy.delete(run.id);
  }

  private async rent(run, own) {
    const { sim, cloud } = this;
    const shortage = sim.fault(0.3, "there is no capacity", `run ${run.id}`);
    cloud.shortage = shortage ? sim.dice.pick([1, 3, 1_000]) : 0;
    cloud.api.hasBalance = !sim.fault(0.05, "there is no balance", `run ${run.id}`);
    const result = await this.hosted(run, own, (repository, providerContext) => {
      let assignment = null;
      return rent(repository, requestOf(run), {
        ...providerContext,
        checkInputs: async (given) => {
          assignment = given;
          return sim.fault(0.05, "an input is missing", `run ${run.id}`) ? ["It does not exist."] : [];
        },
        bootScript: (boot) => cloud.bootScript(boot, assignment, run.id),
        onClaim: (machine) => Object.assign(own, { machine }),
      });
    });
    // A lost runner takes its job's outputs with it.
    if (!result && sim.dice.chance(0.5)) own.machine = "";
    own.wasReady = result?.isReady === true;
    own.hasOutcome = result?.failed !== undefined;
    if (own.hasOutcome) {
      own.conclusion = "failure";
      const { issue, job } = requestOf(run);
      await this.hosted(run, own, (repository) =>
        report(repository, issue, { job, run: String(run.id) }, result.failed),
      );
    }
    return own.wasReady ? "claim" : "release";
  }

  private async claim(run, own) {
    if (own.conclusion === "cancelled") return "release";
    await this.cloud.catchUp();
    if (own.machine && !this.cloud.beginJob(own.machine)) {
      this.sim.now += NEVER_TAKEN;
      return "claim";
    }
    own.isOnMachine = own.machine !== "";
    const conclusion = await this.jobs.claim(run);
    return conclusion === null ? "train" : this.leaveMachine(run, own, conclusion);
  }

  private async train(run, own, ending) {
    const conclusion = await this.jobs.finish(run, ending);
    own.hasOutcome = ending !== "runner lost";
    return this.leaveMachine(run, own, conclusion);
  }

  private leaveMachine(run, own, conclusion) {
    if (own.conclusion === "success") own.conclusion = conclusion;
    this.tidy(run, own);
    return "release";
  }

  private async release(run, own) {
    const { machine, wasReady, hasOutcome } = own;
    if (!this.sim.fault(0.15, "the release job never runs", `run ${run.id}`))
      await this.hosted(run, own, (repository, providerContext) =>
        release(repository, { ...requestOf(run), machine, wasReady, hasOutcome }, providerContext),
      );
    return "nothing";
  }

  private async reap(run) {
    const own = { conclusion: "success" };
    count("machines", "reapers that ran");
    const errors = await this.hosted(run, own, (repository, providerContext) =>
      reap(repository, { ...requestOf(run), discard: "" }, providerContext),
    );
    for (const error of errors ?? []) this.sim.jobFailed(error);
    this.conclude(run, errors?.length ? "failure" : own.conclusion);
  }

  private end(run) {
    const own = this.progress.get(run.id);
    own.next = "nothing";
    this.tidy(run, own);
    this.conclude(run, own.conclusion);
  }

  private tidy(run, own) {
    this.jobs.kill(run.id);
    const { labels } = this.sim.world.issues.get(run.inputs.issue);
    if (own.isOnMachine) this.cloud.endJob(own.machine, labels.includes(KEEP_LABEL));
    own.isOnMachine = false;
  }

  private conclude({ id }, conclusion) {
    const { world } = this.sim;
    if (world.runs.get(id).status !== "completed") world.updateRun(world.runs.get(id), conclusion);
  }

  /** One job on the helper runner. Resolves to what it returned, or to nothing if it threw or died. */
  private async hosted(run, own, work) {
    const { sim, cloud } = this;
    let hasDied = false;
    const life = {
      kind: "a hosted job",
      get dead() {
        return hasDied || own.next === "nothing";
      },
      set dead(value) {
        hasDied = value;
      },
      // The engine and the machines do not stand still while a job waits.
      async slept(milliseconds) {
        if (life.dead) throw new Error("Injected: the process is dead");
        await cloud.catchUp();
        if (milliseconds >= LONG_SLEEP && !sim.isSettling) await sim.idle();
      },
    };
    const repository = sim.network.connect(JOB_LOGIN, life);
    const providerContext = {
      provider: (terms) => cloud.provider(life, repository.clock, terms),
      runners: sim.network.connect("maintainer", life),
      say: (line) => sim.tell(`run ${run.id} says: ${line}`),
    };
    const result = await work(repository, providerContext).then(
      (value) => ({ value }),
      (error) => sim.jobFailed(error),
    );
    if (result && !life.dead) return result.value;
    if (own.conclusion === "success") own.conclusion = "failure";
  }
}

function requestOf({ id, inputs }) {
  return { issue: Number(inputs.issue), job: inputs.job, run: String(id), app: APP, attempt: 1 };
}
