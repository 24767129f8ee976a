import { mkdir } from "node:fs/promises";
import { overlayOf } from "../../protocol/results/overlay.ts";
import { hashOfTable } from "../../protocol/results/table.ts";
import type { JobOutcome } from "../../protocol/runs/job-outcome.ts";
import { legsOf } from "../../protocol/spec/stages.ts";
import { type Assignment, outputsFolder } from "../assignment.ts";
import { failureOfError } from "../failures.ts";
import { summarize } from "../outcome.ts";
import { maskerFor } from "../process/secrets.ts";
import { machineEnvironment } from "../process/step-environment.ts";
import { gatherAnalysisFiles } from "../results/analysis-files.ts";
import { stageForPublishing } from "../results/publish.ts";
import { gatherCurves } from "../results/run-curves.ts";
import { tabulate, tooManyValues } from "../results/run-table.ts";
import { findInputs } from "../stores/earlier-outputs.ts";
import { StorePython } from "../stores/store-python.ts";
import { preflight } from "./preflight.ts";
import { SupervisorContext } from "./supervisor-context.ts";
import { takeStage } from "./take-stage.ts";
import { WARNINGS } from "./warnings.ts";

const PROGRESS_INTERVAL = 1_000;

/** Takes one job through its stages. It needs no token, and always has an outcome. */
export class Supervisor {
  private readonly cancellation = new AbortController();
  private readonly context: SupervisorContext;

  constructor(
    assignment: Assignment,
    pythonFolder: string,
    private readonly python = new StorePython(pythonFolder, machineEnvironment()),
  ) {
    this.context = new SupervisorContext(assignment, pythonFolder, this.cancellation.signal, python);
  }

  /** The steps get their time to checkpoint. A machine that shuts down asks twice, and that does not shorten it. */
  cancel(): void {
    this.cancellation.abort();
    this.context.watch.halt("cancelled");
    this.context.noteProgress();
  }

  async run(): Promise<JobOutcome> {
    const { context } = this;
    const { assignment, watch, cancelled } = context;
    const timer = setInterval(() => context.noteProgress(), PROGRESS_INTERVAL);
    context.noteProgress();
    try {
      await runStages(context);
    } catch (error) {
      if (!cancelled.aborted) context.fail(failureOfError("the job could not go on", error));
    }
    await watch.close();
    context.work.warnings.push(...(await context.logs.close(cancelled.aborted)));
    await this.python.close();
    clearInterval(timer);
    context.enter("ended");
    return summarize(assignment, {
      ...context.tally(),
      logs: context.logs.links,
      cancelled: cancelled.aborted,
    });
  }
}

async function runStages(context: SupervisorContext): Promise<void> {
  const { assignment, work, uploadedCells, watch, store, folders } = context;
  const { spec, job } = assignment;
  await mkdir(outputsFolder(assignment), { recursive: true });
  if (!context.passes(await preflight(assignment, folders, watch.gpus, store))) return;
  if (!context.passes(await context.comparison.findBaseline())) return;
  work.inputs = await findInputs(assignment, store);
  const earlier = new Set((await context.earlierCells.load()).map(({ issue }) => issue));
  const barren = (spec.reuse ?? []).filter(
    (issue) => assignment.reuse?.includes(issue) && !earlier.has(issue),
  );
  if (barren.length > 0) work.warnings.push(WARNINGS.nothingToReuse(barren.map((issue) => `#${issue}`)));
  const legs = legsOf(spec).slice(0, job.leg + 1);
  const stages = legs.flatMap((leg) => leg.stages);
  const isLastJob = legs.length === legsOf(spec).length;
  for (const stage of stages) {
    await takeStage(context, stage);
    context.cancelled.throwIfAborted();
    // After the last stage, a failed check is told beside the results.
    if (work.failure || !(isLastJob && stage === stages.at(-1))) context.fail(uploadedCells.failure);
    if (work.failure) return;
  }
  await uploadedCells.verifySince(watch.lastStepEndedAt);
  if (!isLastJob) context.fail(uploadedCells.failure);
  work.isComplete = true;
  if (uploadedCells.failure) return;
  if (isLastJob) await sumUp(context);
  if (work.failure) return;
  await context.earlier.remove();
  await uploadedCells.release();
}

/** Puts the run's table in the store, and lays it out for the results branch. */
async function sumUp(context: SupervisorContext): Promise<void> {
  const { assignment, work, store } = context;
  context.fail(tooManyValues(work.finished));
  if (work.failure) return;
  const files = await gatherAnalysisFiles(work.finished, store, maskerFor(assignment));
  const table = { ...(await context.table()), ...(Object.keys(files).length > 0 && { files }) };
  const pruned = [...work.pruned.values()].flatMap(({ cell, manifest }) =>
    manifest ? { cell, manifest } : [],
  );
  const stored = [...work.finished, ...pruned];
  const gathered = await gatherCurves(stored, store, maskerFor(assignment));
  const curves = gathered && {
    sha256: hashOfTable(gathered.text),
    overlay: overlayOf(table, gathered.curves),
  };
  const tabled = tabulate(assignment, context.tally(), curves ? { ...table, curves } : table);
  await store.seal(
    stored.map(({ manifest }) => manifest),
    tabled.text,
  );
  work.results = tabled.hidden;
  work.staged = await stageForPublishing(
    assignment,
    { ...tabled, curves: gathered?.text },
    work.finished,
    store,
  );
}
