import { join } from "node:path";
import { storesFor } from "../../config/stores.ts";
import type { ResultsTable } from "../../protocol/results/table.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Phase } from "../../protocol/runs/progress.ts";
import { type Assignment, jobFolder, outputsFolder } from "../assignment.ts";
import { failureOf, graverOf } from "../failures.ts";
import { writeJobFile } from "../job-files.ts";
import { JobLogs } from "../logs/job-logs.ts";
import { noWork } from "../outcome.ts";
import { maskerFor } from "../process/secrets.ts";
import { machineEnvironment, scratchFolders } from "../process/step-environment.ts";
import { snapshot } from "../progress/progress-snapshot.ts";
import { RunComparison } from "../results/run-comparison.ts";
import { tableOf } from "../results/run-table.ts";
import { EarlierCells } from "../reuse/earlier-cells.ts";
import { EarlierOutputs } from "../stores/earlier-outputs.ts";
import { Store, type StoreContext, storeFolders } from "../stores/store.ts";
import type { StorePython } from "../stores/store-python.ts";
import { UploadedCells } from "../stores/uploaded-cells.ts";
import type { Uploader } from "../stores/uploader.ts";
import type { StageRun } from "./stage-run.ts";
import { Watch } from "./watch.ts";

export function storeContextOf(assignment: Assignment, pythonFolder: string): StoreContext {
  const { repository, issue, job, spec, stores } = assignment;
  return {
    stores: storesFor(spec, stores),
    repository,
    issue,
    job: job.id,
    commit: job.commit,
    pythonFolder,
    scratch: join(jobFolder(assignment), "scratch"),
    env: machineEnvironment(),
  };
}

/** What a job's stages share: its stores, its watch, and how far it has come. */
export class SupervisorContext {
  readonly work = noWork();
  readonly watch: Watch;
  readonly storeContext: StoreContext;
  readonly store: Store;
  readonly uploadedCells: UploadedCells;
  readonly earlier: EarlierOutputs;
  readonly earlierCells: EarlierCells;
  readonly comparison: RunComparison;
  readonly logs: JobLogs;
  /** One on each disk that the steps write to. */
  readonly folders: string[];
  current: { run: StageRun; uploader: Uploader; kept: number } | null = null;
  isSetUp = false;
  environmentAfterSetup: Record<string, string> | null = null;
  private phase: Phase = "checking";

  constructor(
    readonly assignment: Assignment,
    pythonFolder: string,
    readonly cancelled: AbortSignal,
    python?: StorePython,
  ) {
    this.storeContext = { ...storeContextOf(assignment, pythonFolder), python };
    this.store = new Store(this.storeContext, cancelled);
    this.uploadedCells = new UploadedCells(
      this.storeContext,
      cancelled,
      this.work.finished,
      this.work.pruned,
    );
    this.earlierCells = new EarlierCells(assignment, this.store);
    this.earlier = new EarlierOutputs(assignment, this.store);
    this.comparison = new RunComparison(assignment, this.store);
    this.logs = new JobLogs(assignment, this.storeContext);
    this.watch = new Watch(assignment);
    this.folders = [outputsFolder(assignment), ...storeFolders(this.storeContext), ...scratchFolders()];
  }

  tally(): typeof this.work {
    const { gpuHours, extension, dropped, endings, picks } = this.watch;
    return { ...this.work, gpuHours, extension, dropped, endings, picks };
  }

  /** The table as it stands, with the comparison if the spec has one. */
  async table(): Promise<ResultsTable> {
    const work = this.tally();
    const table = tableOf(this.assignment, work);
    const comparison = await this.comparison.of(table, work);
    const hide = maskerFor(this.assignment);
    // Its notes may quote the name of a file or a metric.
    const problem = comparison?.problem && { problem: hide(comparison.problem) };
    return comparison
      ? { ...table, comparison: { ...comparison, ...problem, notes: comparison.notes.map(hide) } }
      : table;
  }

  enter(phase: Phase): void {
    this.phase = phase;
    this.noteProgress();
  }

  noteProgress(): void {
    const { assignment, phase, watch, current, folders } = this;
    writeJobFile(
      assignment,
      "progress",
      snapshot({ assignment, phase, watch, current, folders, work: this.work }),
    );
  }

  fail(failure: JobFailure | null): void {
    if (failure) this.work.failure = graverOf(this.work.failure, failure);
  }

  passes(problems: readonly string[]): boolean {
    if (problems.length > 0)
      this.fail(failureOf("the preflight", { stopped: "preflight", problems: [...problems] }));
    return problems.length === 0;
  }
}
