import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { JobFailure, JobOutcome } from "../protocol/job-outcome.ts";
import type { Phase } from "../protocol/progress.ts";
import { cellsOf, legsOf, type Stage, stagesOf } from "../protocol/stages.ts";
import { type Assignment, checkoutFolder, jobFolder, outputsFolder } from "./assignment.ts";
import { EarlierOutputs, findInputs } from "./earlier-outputs.ts";
import { failureOf, failureOfTask, graverOf } from "./failures.ts";
import { missedRequirement, reasonToSkip } from "./gates.ts";
import { writeJobFile } from "./job-files.ts";
import { Ledger } from "./ledger.ts";
import { type LocalCell, placeCell } from "./local-cells.ts";
import { noWork, summarize, wholeResults } from "./outcome.ts";
import {
  checkDisks,
  checkGpus,
  checkPaths,
  checkRecovery,
  checkSecrets,
  checkStoresAndUrls,
  storesInUse,
} from "./preflight.ts";
import { snapshot } from "./progress-snapshot.ts";
import { stageForPublishing } from "./publish.ts";
import { StageRun } from "./stage-run.ts";
import {
  cellVariables,
  jobEnvironment,
  machineEnvironment,
  mask,
  scratchFolders,
  secretValues,
} from "./step-environment.ts";
import { Store, type StoreContext, storeFolders, storeVariables, uploadSpacing } from "./store.ts";
import type { TaskOptions } from "./task.ts";
import { Uploader } from "./uploader.ts";
import { Watch } from "./watch.ts";

const PROGRESS_INTERVAL = 1_000;

/** Takes one job through its stages. It needs no token, and always has an outcome. */
export class Supervisor {
  private readonly work = noWork();
  private readonly cancellation = new AbortController();
  private readonly watch: Watch;
  private readonly context: StoreContext;
  private readonly store: Store;
  private readonly ledger: Ledger;
  private readonly earlier: EarlierOutputs;
  private readonly folders: string[];
  private phase: Phase = "checking";
  private current: { run: StageRun; uploader: Uploader; kept: number } | null = null;
  private isSetUp = false;

  constructor(
    private readonly assignment: Assignment,
    private readonly pythonFolder: string,
  ) {
    const { repository, issue, job } = assignment;
    const used = storesInUse(assignment);
    const stores = Object.fromEntries(
      Object.entries(assignment.stores).filter(([name]) => used.includes(name)),
    );
    const scratch = join(jobFolder(assignment), "scratch");
    this.context = {
      stores,
      repository,
      issue,
      job: job.id,
      commit: job.commit,
      pythonFolder,
      scratch,
      env: machineEnvironment(),
    };
    this.store = new Store(this.context, this.cancellation.signal);
    this.ledger = new Ledger(this.context, this.cancellation.signal, this.work.finished);
    this.earlier = new EarlierOutputs(assignment, this.store);
    this.watch = new Watch(assignment);
    this.folders = [outputsFolder(assignment), ...storeFolders(this.context), ...scratchFolders()];
  }

  /** The steps get their time to checkpoint. A second call ends them at once. */
  cancel(): void {
    if (this.cancellation.signal.aborted) for (const task of this.watch.running) task.kill();
    this.cancellation.abort();
    this.watch.halt("cancelled");
  }

  async run(): Promise<JobOutcome> {
    const timer = setInterval(() => this.noteProgress(), PROGRESS_INTERVAL);
    this.noteProgress();
    try {
      await this.runStages();
    } catch (error) {
      if (!this.cancellation.signal.aborted)
        this.fail(failureOf("the job could not go on", { class: "infra", log: String(error).slice(-4_000) }));
    }
    clearInterval(timer);
    this.watch.close();
    this.enter("ended");
    return summarize(this.assignment, { ...this.tally(), cancelled: this.cancellation.signal.aborted });
  }

  private tally(): typeof this.work {
    const { gpuHours, extension, dropped } = this.watch;
    return { ...this.work, gpuHours, extension, dropped };
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.noteProgress();
  }

  private noteProgress(): void {
    const { assignment, phase, watch, current, folders } = this;
    writeJobFile(assignment, "progress", snapshot({ assignment, phase, watch, current, folders }));
  }

  private fail(failure: JobFailure | null): void {
    if (failure) this.work.failure = graverOf(this.work.failure, failure);
  }

  private passes(problems: readonly string[]): boolean {
    if (problems.length > 0)
      this.fail(failureOf("the preflight", { stopped: "preflight", problems: [...problems] }));
    return problems.length === 0;
  }

  private async runStages(): Promise<void> {
    const { assignment, work, ledger } = this;
    const { spec, job } = assignment;
    await mkdir(outputsFolder(assignment), { recursive: true });
    if (!this.passes(await this.preflight())) return;
    work.inputs = await findInputs(assignment, this.store);
    const legs = legsOf(spec).slice(0, job.leg + 1);
    const stages = legs.flatMap((leg) => leg.stages);
    const isLastJob = legs.length === legsOf(spec).length;
    for (const stage of stages) {
      await this.takeStage(stage);
      this.cancellation.signal.throwIfAborted();
      // After the last stage, a failed check is told beside the results.
      if (work.failure || !(isLastJob && stage === stages.at(-1))) this.fail(ledger.failure);
      if (work.failure) return;
    }
    await ledger.verifySince(this.watch.lastStepEndedAt);
    if (!isLastJob) this.fail(ledger.failure);
    work.isComplete = true;
    if (ledger.failure) return;
    if (isLastJob) {
      await this.store.seal(work.finished.map(({ manifest }) => manifest));
      work.staged = await stageForPublishing(
        assignment,
        wholeResults(assignment, this.tally()),
        work.finished,
        this.store,
      );
    }
    await this.earlier.remove();
    await ledger.release();
  }

  private async preflight(): Promise<string[]> {
    const { assignment } = this;
    const runsSteps = assignment.job.stages.length > 0;
    return [
      ...checkRecovery(assignment),
      ...checkSecrets(assignment),
      ...(runsSteps ? checkDisks(assignment, this.folders) : []),
      ...(await checkGpus(assignment, this.watch.gpus)),
      // With a setup, the paths are checked once it has had its chance to make them.
      ...(runsSteps && !assignment.spec.setup ? checkPaths(assignment) : []),
      ...(await checkStoresAndUrls(assignment, this.store)),
    ];
  }

  /** An earlier job's stage is only looked up. This job's own is run, as far as it is unfinished. */
  private async takeStage(stage: Stage): Promise<void> {
    const { assignment, work, ledger, watch } = this;
    const { spec, job, keepFrom, run } = assignment;
    const names = stagesOf(spec).map(({ name }) => name);
    const skip = reasonToSkip(stage, work.finished, names);
    if (skip?.isUnknown) {
      this.fail(
        failureOf(`the "if" of the stage ${stage.name} cannot be decided`, {
          class: "code",
          problems: [skip.text],
          stage: skip.stage,
        }),
      );
      return;
    }
    if (skip) {
      work.skipped.push({ name: stage.name, reason: skip.text });
      return;
    }
    const isOwn = job.stages.includes(stage.name);
    const upstream = [
      ...work.inputs.flatMap(({ manifests }) => manifests),
      ...work.finished.map(({ manifest }) => manifest),
    ];
    const cells = cellsOf(spec)
      .filter((cell) => cell.stage === stage.name)
      .filter((_, place) => !isOwn || place % job.machines === job.machine)
      .map((cell) => placeCell(assignment, stage, cell, upstream));
    const lacking = (await ledger.keep(keepFrom, cells)).filter(({ index }) => !watch.dropped.has(index));
    const untrained = await ledger.recover(lacking);
    if (isOwn) await this.runCells(stage, untrained, cells.length - untrained.length);
    else if (untrained.length > 0) {
      const titles = untrained.map(({ title }) => title);
      this.fail(
        failureOf(`finished cells of ${stage.name} are no longer in the store`, {
          stopped: "cells-lost",
          class: "infra",
          cells: titles,
        }),
      );
    }
    const seesAllCells = !isOwn || job.machines === 1;
    const isJudged = seesAllCells && !work.failure && !ledger.failure && !run.waived.includes(stage.name);
    if (isJudged && !this.cancellation.signal.aborted)
      this.fail(missedRequirement(stage, work.finished, names));
  }

  private async runCells(stage: Stage, cells: readonly LocalCell[], kept: number): Promise<void> {
    const { assignment, watch, work, folders } = this;
    if (cells.length === 0) return;
    const uploader = new Uploader(
      this.store,
      uploadSpacing(Object.values(this.context.stores)) * assignment.job.machines,
    );
    const optionsFor = (cell: LocalCell, gpus: readonly string[]): Omit<TaskOptions, "onStep"> => ({
      ...this.taskOptions(stage, { ...storeVariables(this.context, cell), ...cellVariables(cell, gpus) }),
      ...{ title: cell.title, steps: stage.steps, logFile: `${cell.output}.log`, gpus },
    });
    const run = new StageRun(stage, cells, {
      watch,
      uploader,
      job: assignment.job,
      folders,
      optionsFor,
    });
    if (stage.gpusPerCell > 0 && !watch.hasHoursLeft) watch.halt("budget");
    if (!watch.halted && !(await this.prepare(stage))) return;
    this.current = { run, uploader, kept };
    this.enter("running");
    await run.run();
    const unfinished = run.unfinished.filter(({ index }) => !watch.dropped.has(index));
    work.hasCheckpoints ||= run.lastTask !== null && unfinished.length > 0;
    if (unfinished.length > 0) this.fail(run.failure);
    if (unfinished.length > run.failed) this.failByHalt(unfinished);
    else if (unfinished.length === 0 && watch.halted === "stall") watch.halted = null;
    this.enter("uploading");
    work.unverified = run.counts.done;
    await this.ledger.receive(uploader);
    work.unverified = 0;
  }

  private failByHalt(cells: readonly LocalCell[]): void {
    const { halted, gpuHours } = this.watch;
    const named = { cells: cells.map(({ title }) => title), indexes: cells.map(({ index }) => index) };
    if (halted === "budget")
      this.fail(failureOf("the job has used its GPU-hours", { stopped: halted, ...named }));
    // GPU work is bounded by the budget, so it may go on in another job. Other work would go on for ever.
    if (halted === "time-limit")
      this.fail(
        failureOf("the job has reached its time limit", { stopped: gpuHours > 0 ? halted : null, ...named }),
      );
  }

  private taskOptions(
    stage: Stage,
    variables: Record<string, string>,
  ): Pick<TaskOptions, "cwd" | "env" | "stallMinutes" | "hide"> {
    const secrets = secretValues(this.assignment);
    return {
      cwd: checkoutFolder(this.assignment),
      env: { ...jobEnvironment(this.assignment, this.pythonFolder), ...variables },
      stallMinutes: stage.stallMinutes,
      hide: (text) => mask(text, secrets),
    };
  }

  private async prepare(stage: Stage): Promise<boolean> {
    const { assignment, work } = this;
    const { setup } = assignment.spec;
    this.enter("fetching");
    await this.earlier.layOut(
      work.inputs,
      work.finished.filter(({ cell }) => cell.stage !== stage.name),
    );
    if (!setup || this.isSetUp || this.watch.halted) return true;
    this.isSetUp = true;
    this.enter("setup");
    const logFile = join(jobFolder(assignment), "setup.log");
    const options = { ...this.taskOptions(stage, {}), title: "setup", steps: { setup }, logFile, gpus: [] };
    const end = await this.watch.start(options, null).ended;
    this.fail(failureOfTask(end, "setup", stage.stallMinutes, this.folders));
    return !work.failure && (end.how === "stopped" || this.passes(checkPaths(assignment)));
  }
}
