import { mkdir } from "node:fs/promises";
import type { JobOutcome } from "../../protocol/runs/job-outcome.ts";
import { legsOf } from "../../protocol/spec/stages.ts";
import { type Assignment, outputsFolder } from "../assignment.ts";
import { failureOfError } from "../failures.ts";
import { summarize, wholeResults } from "../outcome.ts";
import { stageForPublishing } from "../results/publish.ts";
import { findInputs } from "../stores/earlier-outputs.ts";
import { preflight } from "./preflight.ts";
import { Supervision } from "./supervisor-context.ts";
import { takeStage } from "./take-stage.ts";

const PROGRESS_INTERVAL = 1_000;

/** Takes one job through its stages. It needs no token, and always has an outcome. */
export class Supervisor {
  private readonly cancellation = new AbortController();
  private readonly supervision: Supervision;

  constructor(assignment: Assignment, pythonFolder: string) {
    this.supervision = new Supervision(assignment, pythonFolder, this.cancellation.signal);
  }

  /** The steps get their time to checkpoint. A second call ends them at once. */
  cancel(): void {
    const { watch, cancelled } = this.supervision;
    if (cancelled.aborted) for (const task of watch.running) task.kill();
    this.cancellation.abort();
    watch.halt("cancelled");
  }

  async run(): Promise<JobOutcome> {
    const { supervision } = this;
    const { assignment, watch, cancelled } = supervision;
    const timer = setInterval(() => supervision.noteProgress(), PROGRESS_INTERVAL);
    supervision.noteProgress();
    try {
      await runStages(supervision);
    } catch (error) {
      if (!cancelled.aborted) supervision.fail(failureOfError("the job could not go on", error));
    }
    clearInterval(timer);
    watch.close();
    supervision.enter("ended");
    return summarize(assignment, { ...supervision.tally(), cancelled: cancelled.aborted });
  }
}

async function runStages(supervision: Supervision): Promise<void> {
  const { assignment, work, ledger, watch, store, folders } = supervision;
  const { spec, job } = assignment;
  await mkdir(outputsFolder(assignment), { recursive: true });
  if (!supervision.passes(await preflight(assignment, folders, watch.gpus, store))) return;
  work.inputs = await findInputs(assignment, store);
  const legs = legsOf(spec).slice(0, job.leg + 1);
  const stages = legs.flatMap((leg) => leg.stages);
  const isLastJob = legs.length === legsOf(spec).length;
  for (const stage of stages) {
    await takeStage(supervision, stage);
    supervision.cancelled.throwIfAborted();
    // After the last stage, a failed check is told beside the results.
    if (work.failure || !(isLastJob && stage === stages.at(-1))) supervision.fail(ledger.failure);
    if (work.failure) return;
  }
  await ledger.verifySince(watch.lastStepEndedAt);
  if (!isLastJob) supervision.fail(ledger.failure);
  work.isComplete = true;
  if (ledger.failure) return;
  if (isLastJob) {
    await store.seal(work.finished.map(({ manifest }) => manifest));
    work.staged = await stageForPublishing(
      assignment,
      wholeResults(assignment, supervision.tally()),
      work.finished,
      store,
    );
  }
  await supervision.earlier.remove();
  await ledger.release();
}
