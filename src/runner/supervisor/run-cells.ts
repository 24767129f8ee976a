import { join } from "node:path";
import { countCells } from "../../protocol/spec/cells.ts";
import { type Stage, stagesOf } from "../../protocol/spec/stages.ts";
import { checkoutFolder, jobFolder } from "../assignment.ts";
import { failureOf, failureOfProcess } from "../failures.ts";
import { maskerFor } from "../process/secrets.ts";
import { SetupExports } from "../process/setup-exports.ts";
import { cellVariables, jobEnvironment } from "../process/step-environment.ts";
import type { StagePruning } from "../search/stage-pruning.ts";
import type { SlurmStage } from "../slurm/slurm-stage.ts";
import { runFolder } from "../stores/earlier-outputs.ts";
import { storeVariables, uploadSpacing } from "../stores/store.ts";
import { Uploader } from "../stores/uploader.ts";
import { type StageWrites, WorkFolders } from "../work-folders/work-folders.ts";
import type { CellProcessOptions } from "./cell-process.ts";
import { CellRunner, type OptionsFor } from "./cell-runner.ts";
import type { LocalCell } from "./local-cells.ts";
import { checkPaths } from "./preflight.ts";
import { StageRun } from "./stage-run.ts";
import type { SupervisorContext } from "./supervisor-context.ts";
import { WARNINGS } from "./warnings.ts";

/** Lays out the inputs, runs the setup and the cells, and records what they upload. */
export async function runCells(
  context: SupervisorContext,
  stage: Stage,
  cells: readonly LocalCell[],
  kept: number,
  pruning: StagePruning | null = null,
): Promise<void> {
  const { assignment, watch, work } = context;
  if (cells.length === 0) return;
  const uploader = new Uploader(
    context.store,
    uploadSpacing(Object.values(context.storeContext.stores)) * assignment.job.machines,
  );
  const optionsFor: OptionsFor = (cell, gpus, port) => ({
    ...processOptions(context, stage, {
      ...storeVariables(context.storeContext, cell),
      ...cellVariables(cell, gpus, port),
      EPM_RUN_DIR: runFolder(assignment, stage.name),
    }),
    ...{ title: cell.title, steps: stage.steps, logFile: `${cell.output}.log`, gpus },
    ...watch.cluster?.place(gpus),
  });
  if (stage.gpusPerCell > 0 && !watch.hasHoursLeft) watch.halt("budget");
  if (!watch.halted && !(await prepare(context, stage))) return;
  // What a stage leaves in the checkout, every later stage of the job would see.
  const own = stagesOf(assignment.spec).filter(({ name }) => assignment.job.stages.includes(name));
  const later = own.slice(own.findIndex(({ name }) => name === stage.name) + 1);
  const passesOn = later.every(({ reads }) => reads.includes(stage.name));
  const isAlone = countCells(stage.cells) === 1 && passesOn;
  const workFolders = isAlone ? null : await WorkFolders.open(checkoutFolder(assignment), stage.name);
  warnOfAbsentWrites(context, stage);
  const runner = new CellRunner(context, stage, workFolders, optionsFor, pruning);
  const cluster = await clusterFor(context, stage);
  watch.cluster = cluster;
  const run = new StageRun(stage, cells, { watch, uploader, runner });
  context.current = { run, uploader, kept };
  context.enter("running");
  await run.run().finally(async () => {
    const left = await cluster?.close();
    watch.cluster = null;
    if (left) work.warnings.push(left);
  });
  if (cluster?.interruptions) work.warnings.push(WARNINGS.interrupted(cluster.interruptions));
  const unfinished = run.unfinished.filter(({ index }) => !watch.dropped.has(index));
  work.hasCheckpoints ||= run.lastProcess !== null && unfinished.length > 0;
  if (unfinished.length > 0) context.fail(run.failure);
  if (unfinished.length > run.failed.length) failByHalt(context, unfinished);
  else if (unfinished.length === 0 && watch.halted === "stall") watch.halted = null;
  context.enter("uploading");
  work.unverified = run.counts.done - cells.filter(({ index }) => work.pruned.has(index)).length;
  await context.uploadedCells.receive(uploader);
  work.unverified = 0;
  warnAboutFiles(context, stage, runner, await workFolders?.close(passesOn), kept);
  const crowded = [...run.crowded.keys()].map(({ title }) => title);
  if (crowded.length > 0) work.warnings.push(WARNINGS.crowded(crowded));
  if (pruning?.silent.length) work.warnings.push(WARNINGS.silent(pruning.silent, stage.prune?.metric ?? ""));
}

/** Other pools start sooner without Slurm's code. */
async function clusterFor(
  { assignment, watch }: SupervisorContext,
  stage: Stage,
): Promise<SlurmStage | null> {
  if (!assignment.slurm) return null;
  const { SlurmStage } = await import("../slurm/slurm-stage.ts");
  return new SlurmStage(assignment, assignment.slurm, stage, watch);
}

/** A stage that was kept whole has put nothing in this job's checkout. */
function warnOfAbsentWrites({ assignment: { job }, work }: SupervisorContext, { name, reads }: Stage): void {
  const absent = reads.filter((stage) => {
    const last = work.finished.flatMap(
      ({ cell, manifest }) => (cell.stage === stage && manifest.done?.steps.at(-1)) || [],
    );
    return (
      job.stages.includes(stage) &&
      last.some((step) => step.hasWorkFiles) &&
      last.every((step) => step.job !== job.id)
    );
  });
  if (absent.length > 0) work.warnings.push(WARNINGS.absent(absent, name));
}

function warnAboutFiles(
  { assignment, work }: SupervisorContext,
  { name }: Stage,
  { resumed, renamed, deadLinks }: CellRunner,
  writes: StageWrites | undefined,
  kept: number,
): void {
  const { shared = [], disputed = [], passedOn = [] } = writes ?? {};
  const isFollowed = assignment.job.stages.at(-1) !== name;
  const found = {
    shared,
    disputed: isFollowed ? disputed : [],
    partial: isFollowed && kept > 0 ? passedOn : [],
    resumed,
    renamed,
    deadLinks,
  };
  for (const [kind, names] of Object.entries(found))
    if (names.length > 0) work.warnings.push(WARNINGS[kind as keyof typeof found](names, name));
}

function failByHalt(context: SupervisorContext, cells: readonly LocalCell[]): void {
  const { halted, gpuHours } = context.watch;
  const named = { cells: cells.map(({ title }) => title), indexes: cells.map(({ index }) => index) };
  if (halted === "budget")
    context.fail(failureOf("the job has used its GPU-hours", { stopped: halted, ...named }));
  if (halted === "runner-stopped")
    context.fail(failureOf("its runner is being stopped", { stopped: halted, ...named }));
  // GPU work is bounded by the budget, so it may go on in another job. Other work would go on for ever.
  if (halted === "time-limit")
    context.fail(
      failureOf("the job has reached its time limit", {
        stopped:
          gpuHours > 0 || (context.current?.run.lastProcess === null && context.assignment.slurm)
            ? halted
            : null,
        ...named,
      }),
    );
}

function processOptions(
  context: SupervisorContext,
  stage: Stage,
  variables: Record<string, string>,
): Pick<CellProcessOptions, "cwd" | "env" | "stallMinutes" | "hide"> {
  return {
    cwd: checkoutFolder(context.assignment),
    env: {
      ...(context.environmentAfterSetup ??
        jobEnvironment(context.assignment, context.storeContext.pythonFolder)),
      ...variables,
    },
    stallMinutes: stage.stallMinutes,
    hide: maskerFor(context.assignment),
  };
}

async function prepare(context: SupervisorContext, stage: Stage): Promise<boolean> {
  const { assignment, work } = context;
  const { setup } = assignment.spec;
  context.enter("fetching");
  await context.earlier.layOut(
    stage.name,
    work.inputs,
    work.finished.filter(({ cell }) => stage.reads.includes(cell.stage)),
  );
  if (!setup || context.isSetUp || context.watch.halted) return true;
  context.isSetUp = true;
  context.enter("setup");
  const logFile = join(jobFolder(assignment), "setup.log");
  const exports = new SetupExports(assignment);
  const options: Omit<CellProcessOptions, "onStep"> = {
    ...processOptions(context, stage, {}),
    title: "setup",
    steps: { setup: exports.around(setup) },
    logFile,
    gpus: [],
    keepDaemons: (tree) => context.watch.daemons.push(tree),
  };
  const keepLog = context.logs.follow(null, options);
  const end = await context.watch.start(options, null).ended;
  context.environmentAfterSetup = exports.applyTo(options.env);
  await keepLog(end);
  context.fail(failureOfProcess(end, "setup", stage.stallMinutes, context.folders));
  return !work.failure && (end.how === "stopped" || context.passes(checkPaths(assignment)));
}
