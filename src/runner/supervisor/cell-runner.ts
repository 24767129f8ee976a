import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import { jobFolder } from "../assignment.ts";
import { failureOf, failureOfProcess } from "../failures.ts";
import { withFreePort } from "../process/ports.ts";
import type { CheckoutCopy } from "../work-folders/checkout-copy.ts";
import type { WorkFolders } from "../work-folders/work-folders.ts";
import { amendAttempt, CellAttempt } from "./attempts.ts";
import type { CellProcess, CellProcessOptions } from "./cell-process.ts";
import type { LocalCell } from "./local-cells.ts";
import { prepareOutputs } from "./output-folder.ts";
import type { SupervisorContext } from "./supervisor-context.ts";
import { WARNINGS } from "./warnings.ts";

export interface CellEnd {
  /** Null if the cell was stopped before its first step. */
  readonly task: CellProcess | null;
  readonly isDone: boolean;
  readonly failure: JobFailure | null;
}

export type OptionsFor = (
  cell: LocalCell,
  gpus: readonly string[],
  port: number,
) => Omit<CellProcessOptions, "onStep">;

/** Takes a cell from its working folder to files that are ready to upload. */
export class CellRunner {
  readonly resumed: string[] = [];
  readonly renamed: string[] = [];
  readonly deadLinks: string[] = [];

  /** Without `workFolders`, the stage's only cell runs in the checkout itself. */
  constructor(
    private readonly context: SupervisorContext,
    private readonly stage: Stage,
    private readonly workFolders: WorkFolders | null,
    private readonly optionsFor: OptionsFor,
  ) {}

  /** Why no more cells can be trusted to run in this job. */
  get spoiled(): JobFailure | null {
    const files = [...(this.workFolders?.spoiled ?? [])];
    if (files.length === 0) return null;
    const problems = [WARNINGS.spoiled(files)];
    return failureOf("a step overwrote a file that the cells share", { class: "code", problems });
  }

  async run(cell: LocalCell, gpus: readonly string[]): Promise<CellEnd> {
    const copy = await this.workFolders?.take();
    const end = await withFreePort((port) => this.runSteps(cell, gpus, port, copy));
    if (copy) await this.workFolders?.giveBack(copy, end.isDone);
    if (end.isDone && this.spoiled) return { ...end, isDone: false, failure: this.spoiled };
    if (end.isDone) amendAttempt(cell, { isTrained: true });
    return end;
  }

  private async runSteps(
    cell: LocalCell,
    gpus: readonly string[],
    port: number,
    copy?: CheckoutCopy,
  ): Promise<CellEnd> {
    const { watch, assignment, folders } = this.context;
    if (watch.halted || watch.dropped.has(cell.index)) return { task: null, isDone: false, failure: null };
    const attempt = new CellAttempt(cell, assignment.job);
    const options = this.optionsFor(cell, gpus, port);
    const place = copy &&
      this.workFolders && { cwd: copy.folder, env: this.workFolders.environmentIn(copy, options.env) };
    const keepLog = this.context.logs.follow(cell, { ...options, ...place });
    const { task, ended } = watch.start(
      { ...options, ...place, onStepPassed: () => attempt.noteStepPassed() },
      cell.index,
    );
    const end = await ended;
    await keepLog(end);
    const subject = `cell ${cell.title}`;
    if (end.how !== "done")
      return {
        task,
        isDone: false,
        failure: failureOfProcess(end, subject, this.stage.stallMinutes, folders),
      };
    const stale = attempt.rejectStaleResults();
    if (stale) {
      const problems = [WARNINGS.staleResults(stale)];
      return {
        task,
        isDone: false,
        failure: failureOf(`${subject} wrote no results`, { class: "code", problems }),
      };
    }
    if (attempt.follows) this.resumed.push(`${cell.title} (${attempt.follows.slice(0, 7)})`);
    const { renamed, deadLinks } = await prepareOutputs(cell.output, jobFolder(assignment));
    this.renamed.push(...renamed);
    // Where the spec declares files, a dead link among them fails the upload check.
    if (cell.delivers.length === 0) this.deadLinks.push(...deadLinks);
    return { task, isDone: true, failure: null };
  }
}
