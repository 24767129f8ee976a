import { basename } from "node:path";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import { jobFolder } from "../assignment.ts";
import { failureOf, failureOfProcess, kindOfError } from "../failures.ts";
import { withFreePort } from "../process/ports.ts";
import { CellSteps } from "../reuse/cell-steps.ts";
import type { StagePruning } from "../search/stage-pruning.ts";
import type { CheckoutCopy } from "../work-folders/checkout-copy.ts";
import type { WorkFolders } from "../work-folders/work-folders.ts";
import { amendAttempt, CellAttempt, lastAttempt } from "./attempts.ts";
import type { CellProcess, CellProcessOptions } from "./cell-process.ts";
import type { LocalCell } from "./local-cells.ts";
import { prepareOutputs } from "./output-folder.ts";
import { lacksMemory } from "./post-mortem.ts";
import type { SupervisorContext } from "./supervisor-context.ts";
import { WARNINGS } from "./warnings.ts";

export interface CellEnd {
  /** Null if the cell was stopped before its first step. */
  readonly task: CellProcess | null;
  readonly isDone: boolean;
  readonly failure: JobFailure | null;
  readonly isPruned?: boolean;
  /** Its machine was taken away, and it can go on from its checkpoint on another. */
  readonly isPreempted?: boolean;
  /** Of a step that failed. It is the same for cells that failed in the same way. */
  readonly cause?: { readonly kind: string; readonly lacksMemory: boolean };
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
    private readonly pruning: StagePruning | null = null,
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
    if (this.spoiled) amendAttempt(cell, { done: undefined });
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
    const { cwd } = { ...options, ...place };
    const doer = { issue: assignment.issue, job: assignment.job.id, commit: assignment.job.commit };
    const cellSteps = cell.toDo && new CellSteps(cell, cell.toDo, this.stage, attempt, doer, cwd);
    await cellSteps?.resume(copy?.stamps);
    if (watch.halted || watch.dropped.has(cell.index)) return { task: null, isDone: false, failure: null };
    const judge = this.pruning?.judgeOf(cell);
    const onStepPassed = async (step: string, task: CellProcess): Promise<void> => {
      judge?.notePassed(task, step);
      attempt.noteStepPassed();
      watch.charge();
      await cellSteps?.notePassed(step, { seconds: task.seconds, gpuSeconds: task.gpuSeconds });
    };
    const placed = { ...options, ...place, skipped: cellSteps?.skipped, onStepPassed };
    const keepLog = this.context.logs.follow(cell, placed);
    const { task, ended } = watch.start(placed, cell.index);
    const verdict = await judge?.follow(task, ended);
    const end = await ended;
    await keepLog(end);
    const subject = `cell ${cell.title}`;
    if (verdict) {
      amendAttempt(cell, { pruned: verdict });
      watch.endings.delete(cell.index);
      this.context.work.pruned.set(cell.index, { cell, verdict });
      return { task, isDone: false, isPruned: true, failure: null };
    }
    if (end.how !== "done")
      return {
        task,
        isDone: false,
        isPreempted: end.how === "stopped" && end.why === "preempted",
        ...(end.how === "failed" && {
          cause: {
            kind: `${end.step} ${end.exit.exitCode} ${kindOfError(withoutOwnNames(end.logEnd.error, cell))}`,
            lacksMemory: lacksMemory(end.exit, end.logEnd),
          },
        }),
        failure: failureOfProcess(end, subject, this.stage.stallMinutes, folders),
      };
    const stale = attempt.rejectStaleResults();
    if (stale) {
      const done = lastAttempt(cell)?.done;
      amendAttempt(cell, { done: done && { ...done, steps: done.steps.slice(0, -1) } });
      const problems = [WARNINGS.staleResults(stale)];
      return {
        task,
        isDone: false,
        failure: failureOf(`${subject} wrote no results`, { class: "code", problems }),
      };
    }
    if (attempt.follows && !cellSteps?.isRestored)
      this.resumed.push(`${cell.title} (${attempt.follows.slice(0, 7)})`);
    const { renamed, deadLinks } = await prepareOutputs(cell.output, jobFolder(assignment));
    this.renamed.push(...renamed);
    // Where the spec declares files, a dead link among them fails the upload check.
    if (cell.delivers.length === 0) this.deadLinks.push(...deadLinks);
    return { task, isDone: true, failure: null };
  }
}

/** An error may name the cell's folder or its values, and be the same error for all that. */
function withoutOwnNames(error: string, { output, parameters }: LocalCell): string {
  const names = [basename(output), ...Object.values(parameters).filter(Boolean)].sort(
    (a, b) => b.length - a.length,
  );
  const patterns = names.map((name) => name.replace(/[^\w]/g, "\\$&"));
  return error.replace(new RegExp(`(?<![a-z])(?:${patterns.join("|")})(?![a-z])`, "g"), "0");
}
