import { availableParallelism } from "node:os";
import { GPU_WAIT_MINUTES } from "../../pipeline/runs/jobs.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import { failureOf, failureOfError, graverOf } from "../failures.ts";
import { GpuShares, type Share } from "../gpus/gpu-shares.ts";
import { type Forecast, forecast } from "../progress/forecast.ts";
import type { Uploader } from "../stores/uploader.ts";
import type { CellProcess } from "./cell-process.ts";
import type { CellRunner } from "./cell-runner.ts";
import type { LocalCell } from "./local-cells.ts";
import type { Watch } from "./watch.ts";

export interface StageContext {
  readonly watch: Watch;
  readonly uploader: Uploader;
  readonly runner: CellRunner;
}

/** A GPU that a cell has just left takes a moment to show as free, so the first looks come quickly. */
const POLL = { first: 100, longest: 5_000 };

const CELLS_THAT_SHOW_A_BUG = 3;

/** Runs one stage's cells on this machine, as many at once as there are free GPUs for. */
export class StageRun {
  failure: JobFailure | null = null;
  /** Their titles. */
  readonly failed: string[] = [];
  /** Those that were stopped half-way, which is progress all the same. */
  readonly stopped: CellProcess[] = [];
  lastProcess: CellProcess | null = null;
  /** Those that were not given up and did not finish. */
  readonly unfinished: LocalCell[] = [];
  /** Those that ran out of memory beside others, with how many may share a GPU with each now. */
  readonly crowded = new Map<LocalCell, number>();
  private pending: LocalCell[];
  private readonly shares: GpuShares;
  /** How each of the first cells to end failed, or null. */
  private readonly firstEnds: (string | null)[] = [];
  private readonly running = new Set<Promise<void>>();
  private readonly durations: number[] = [];
  private waitingSince: number | null = null;
  private poll = POLL.first;
  private hasNews = false;
  private wake = (): void => {};

  constructor(
    readonly stage: Stage,
    cells: readonly LocalCell[],
    private readonly context: StageContext,
  ) {
    this.pending = [...cells];
    this.shares = new GpuShares(context.watch.source, stage.gpusPerCell);
  }

  get isWaitingForGpus(): boolean {
    return this.waitingSince !== null;
  }

  get counts(): { done: number; open: number } {
    return {
      done: this.durations.length,
      open: this.pending.length + this.running.size + this.unfinished.length,
    };
  }

  get forecast(): Forecast | null {
    const { watch, uploader } = this.context;
    const running = watch.running.map(({ seconds, progress }) => ({
      seconds,
      secondsLeft: progress.secondsLeft,
    }));
    return forecast({ finished: this.durations, running, pending: this.pending.length, uploads: uploader });
  }

  async run(): Promise<void> {
    const { watch } = this.context;
    watch.onChange = () => this.notify();
    for (;;) {
      this.hasNews = false;
      this.pending = this.pending.filter(({ index }) => !watch.dropped.has(index));
      const lacksHours = this.stage.gpusPerCell > 0 && this.pending.length > 0 && !watch.hasHoursLeft;
      if (lacksHours) watch.halt("budget");
      const isHopeless = this.pending.length > 0 && this.context.uploader.isHopeless;
      if (isHopeless)
        this.fail(
          failureOf("every cell so far lacks a declared file, so no more were started", {
            stopped: "upload",
          }),
        );
      const { spoiled } = this.context.runner;
      if (spoiled) this.fail(spoiled);
      const isBroken = this.pending.length > 0 && this.haveFailedAlike && this.failure;
      if (isBroken) {
        const left = `${this.pending.length} more ${this.pending.length === 1 ? "was" : "were"}`;
        const problem = `The first ${CELLS_THAT_SHOW_A_BUG} cells to end all failed in the same way, so ${left} not started.`;
        this.failure = { ...isBroken, problems: [...isBroken.problems, problem] };
      }
      if (watch.halted || isHopeless || spoiled || isBroken) this.unfinished.push(...this.pending.splice(0));
      if (this.pending.length > 0) await this.startWhatFits().catch((error: unknown) => this.giveUp(error));
      else watch.source.unlockSpares();
      if (this.pending.length + this.running.size === 0) break;
      await this.news();
    }
    this.waitingSince = null;
    watch.source.unlockSpares();
  }

  private get haveFailedAlike(): boolean {
    const [first] = this.firstEnds;
    return (
      this.firstEnds.length === CELLS_THAT_SHOW_A_BUG &&
      first !== null &&
      this.firstEnds.every((kind) => kind === first)
    );
  }

  private notify(): void {
    this.hasNews = true;
    this.wake();
  }

  private async news(): Promise<void> {
    if (this.hasNews) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      timer = setTimeout(resolve, this.poll);
    });
    clearTimeout(timer);
    this.poll = Math.min(POLL.longest, this.poll * 2);
  }

  private async startWhatFits(): Promise<void> {
    const { watch } = this.context;
    const { gpusPerCell, cellsPerGpu } = this.stage;
    const cpuSlots = Math.max(1, Math.floor(availableParallelism() / 2)) - this.running.size;
    const shares =
      gpusPerCell > 0 || watch.cluster
        ? await this.shares.take(this.pending.map((cell) => this.crowded.get(cell) ?? cellsPerGpu))
        : this.pending.slice(0, cpuSlots).map((): Share => ({ gpus: [], limit: 1, crowd: 1 }));
    for (const share of shares) {
      const cell = watch.halted || this.haveFailedAlike ? undefined : this.pending.shift();
      if (cell) this.start(cell, share);
      else this.shares.giveBack(share);
    }
    this.waitingSince = this.running.size > 0 ? null : (this.waitingSince ?? Date.now());
    if (
      watch.cluster ||
      this.waitingSince === null ||
      Date.now() < this.waitingSince + GPU_WAIT_MINUTES * 60_000
    )
      return;
    const problems = [
      `No ${gpusPerCell} of this machine's GPUs were free for ${GPU_WAIT_MINUTES / 60} hours. Find out who uses them.`,
    ];
    this.fail(failureOf("the wait for GPUs", { stopped: "preflight", problems }));
    this.unfinished.push(...this.pending.splice(0));
  }

  /** The cells that are running go on, and those that are left are the next job's. */
  private giveUp(error: unknown): void {
    this.fail(failureOfError("no more cells could be started", error));
    this.unfinished.push(...this.pending.splice(0));
  }

  private fail(failure: JobFailure): void {
    this.failure = graverOf(this.failure, failure);
  }

  private start(cell: LocalCell, share: Share): void {
    const running: Promise<void> = this.runCell(cell, share)
      .catch((error: unknown) => failureOfError(`cell ${cell.title} could not be run`, error))
      .then((failure) => {
        if (failure) {
          this.failed.push(cell.title);
          this.unfinished.push(cell);
          this.fail({ ...failure, cells: [cell.title], indexes: [cell.index] });
        }
        this.shares.giveBack(share);
        this.running.delete(running);
        this.poll = POLL.first;
        this.notify();
      });
    this.running.add(running);
  }

  private async runCell(cell: LocalCell, share: Share): Promise<JobFailure | null> {
    const { task, isDone, failure, isPruned, isPreempted, cause } = await this.context.runner.run(
      cell,
      share.gpus,
    );
    this.lastProcess = task ?? this.lastProcess;
    if (isPreempted) {
      this.pending.unshift(cell);
      return null;
    }
    if (cause?.lacksMemory && share.crowd > 1) {
      this.crowded.set(cell, Math.floor(share.crowd / 2));
      this.context.watch.endings.delete(cell.index);
      this.pending.push(cell);
      return null;
    }
    if ((isDone || isPruned || failure) && this.firstEnds.length < CELLS_THAT_SHOW_A_BUG)
      this.firstEnds.push(cause?.kind ?? null);
    if (task && (isDone || isPruned)) {
      this.durations.push(task.seconds);
      this.context.uploader.add(cell);
    } else if (!failure) {
      this.unfinished.push(cell);
      if (task) this.stopped.push(task);
    }
    return failure;
  }
}
