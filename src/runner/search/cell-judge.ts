import type { CellCost } from "../../protocol/runs/finished-cells.ts";
import type { Report } from "../../protocol/search/pruning.ts";
import type { CellProcess, ProcessEnd } from "../supervisor/cell-process.ts";
import type { LiveCurve } from "./live-curve.ts";
import type { Verdict } from "./verdicts.ts";

const LOOK = 100;

type Ending = "finished" | "pruned" | "failed";

/** The cell's side of its stage's rule. */
export interface CellRule {
  /** True if the newest of these is reason to stop. */
  isOver(fresh: readonly Report[], total: number | undefined): boolean;
  /** Called once, and gives a pruned cell's verdict. `step` is the one that reported, if any did. */
  end(
    how: Ending,
    at: { step: string | null; last?: Report; total?: number },
  ): Omit<Verdict, keyof CellCost> | null;
}

/** Follows one attempt at a cell through the first step that reports the metric. After that, there is nothing to save. */
export class CellJudge {
  private last: Report | undefined;
  private step: string | null = null;
  private hasEnded = false;
  private verdict: ReturnType<CellRule["end"]> = null;

  constructor(
    private readonly curve: LiveCurve,
    private readonly rule: CellRule,
  ) {}

  /** Resolves when the cell has ended, to null unless it was pruned. */
  async follow(task: CellProcess, ended: Promise<ProcessEnd>): Promise<Verdict | null> {
    const timer = setInterval(() => {
      if (!this.hasEnded && !task.isStopping && task.step !== null && this.look(task, task.step))
        this.end(task, "pruned");
    }, LOOK);
    const end = await ended.finally(() => clearInterval(timer));
    if (!this.hasEnded && end.how !== "done") {
      this.look(task, end.step, true);
      // Many scripts raise an error on a NaN, and the outcome must not rest on who was quicker.
      this.end(task, end.how === "failed" && this.hasDiverged ? "pruned" : "failed");
    }
    if (!this.hasEnded) this.end(task, "finished");
    return this.verdict && { ...this.verdict, seconds: task.seconds, gpuSeconds: task.gpuSeconds };
  }

  notePassed(task: CellProcess, step: string): void {
    if (this.hasEnded) return;
    this.look(task, step, true);
    if (this.last) this.end(task, this.hasDiverged ? "pruned" : "finished");
  }

  private get hasDiverged(): boolean {
    return this.last !== undefined && !Number.isFinite(this.last.value);
  }

  private look(task: CellProcess, step: string, isLast = false): boolean {
    task.look();
    let fresh: Report[];
    try {
      fresh = this.curve.read(isLast);
    } catch {
      // A step may move or replace a file while it is read. The next look sees it whole.
      return false;
    }
    if (fresh.length === 0) return false;
    [this.last, this.step] = [fresh.at(-1), step];
    return this.rule.isOver(fresh, task.progress.shown.total ?? undefined);
  }

  private end(task: CellProcess, how: Ending): void {
    this.hasEnded = true;
    this.verdict = this.rule.end(how, {
      step: this.step,
      last: this.last,
      total: task.progress.shown.total ?? undefined,
    });
    if (how === "pruned") task.stop("pruned");
  }
}
