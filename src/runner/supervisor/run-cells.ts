import { join } from "node:path";
import type { Stage } from "../../protocol/spec/stages.ts";
import { checkoutFolder, jobFolder } from "../assignment.ts";
import { failureOf, failureOfTask } from "../failures.ts";
import { maskerFor } from "../process/secrets.ts";
import { cellVariables, jobEnvironment } from "../process/step-environment.ts";
import { storeVariables, uploadSpacing } from "../stores/store.ts";
import { Uploader } from "../stores/uploader.ts";
import type { TaskOptions } from "./cell-process.ts";
import type { LocalCell } from "./local-cells.ts";
import { checkPaths } from "./preflight.ts";
import { StageRun } from "./stage-run.ts";
import type { Supervision } from "./supervisor-context.ts";

/** Lays out the inputs, runs the setup and the cells, and enters what they deliver in the ledger. */
export async function runCells(
  supervision: Supervision,
  stage: Stage,
  cells: readonly LocalCell[],
  kept: number,
): Promise<void> {
  const { assignment, watch, work, folders } = supervision;
  if (cells.length === 0) return;
  const uploader = new Uploader(
    supervision.store,
    uploadSpacing(Object.values(supervision.context.stores)) * assignment.job.machines,
  );
  const optionsFor = (cell: LocalCell, gpus: readonly string[]): Omit<TaskOptions, "onStep"> => ({
    ...taskOptions(supervision, stage, {
      ...storeVariables(supervision.context, cell),
      ...cellVariables(cell, gpus),
    }),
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
  if (!watch.halted && !(await prepare(supervision, stage))) return;
  supervision.current = { run, uploader, kept };
  supervision.enter("running");
  await run.run();
  const unfinished = run.unfinished.filter(({ index }) => !watch.dropped.has(index));
  work.hasCheckpoints ||= run.lastTask !== null && unfinished.length > 0;
  if (unfinished.length > 0) supervision.fail(run.failure);
  if (unfinished.length > run.failed) failByHalt(supervision, unfinished);
  else if (unfinished.length === 0 && watch.halted === "stall") watch.halted = null;
  supervision.enter("uploading");
  work.unverified = run.counts.done;
  await supervision.ledger.receive(uploader);
  work.unverified = 0;
}

function failByHalt(supervision: Supervision, cells: readonly LocalCell[]): void {
  const { halted, gpuHours } = supervision.watch;
  const named = { cells: cells.map(({ title }) => title), indexes: cells.map(({ index }) => index) };
  if (halted === "budget")
    supervision.fail(failureOf("the job has used its GPU-hours", { stopped: halted, ...named }));
  // GPU work is bounded by the budget, so it may go on in another job. Other work would go on for ever.
  if (halted === "time-limit")
    supervision.fail(
      failureOf("the job has reached its time limit", { stopped: gpuHours > 0 ? halted : null, ...named }),
    );
}

function taskOptions(
  supervision: Supervision,
  stage: Stage,
  variables: Record<string, string>,
): Pick<TaskOptions, "cwd" | "env" | "stallMinutes" | "hide"> {
  return {
    cwd: checkoutFolder(supervision.assignment),
    env: { ...jobEnvironment(supervision.assignment, supervision.context.pythonFolder), ...variables },
    stallMinutes: stage.stallMinutes,
    hide: maskerFor(supervision.assignment),
  };
}

async function prepare(supervision: Supervision, stage: Stage): Promise<boolean> {
  const { assignment, work } = supervision;
  const { setup } = assignment.spec;
  supervision.enter("fetching");
  await supervision.earlier.layOut(
    work.inputs,
    work.finished.filter(({ cell }) => cell.stage !== stage.name),
  );
  if (!setup || supervision.isSetUp || supervision.watch.halted) return true;
  supervision.isSetUp = true;
  supervision.enter("setup");
  const logFile = join(jobFolder(assignment), "setup.log");
  const options = {
    ...taskOptions(supervision, stage, {}),
    title: "setup",
    steps: { setup },
    logFile,
    gpus: [],
  };
  const end = await supervision.watch.start(options, null).ended;
  supervision.fail(failureOfTask(end, "setup", stage.stallMinutes, supervision.folders));
  return !work.failure && (end.how === "stopped" || supervision.passes(checkPaths(assignment)));
}
