import { OVERRUN } from "../../pipeline/runs/budget.ts";
import type { Picks } from "../../protocol/search/winners.ts";
import { type Drop, droppedCells } from "../../protocol/spec/cell-selection.ts";
import { cellsOf } from "../../protocol/spec/stages.ts";
import type { Assignment } from "../assignment.ts";
import { GpuPool, type GpuSource } from "../gpus/gpu-pool.ts";
import { readJobFile, writeJobFile } from "../job-files.ts";
import type { ProcessTree } from "../process/process-tree.ts";
import type { SlurmStage } from "../slurm/slurm-stage.ts";
import {
  CellProcess,
  type CellProcessOptions,
  LEFTOVER_GRACE,
  type ProcessEnd,
  type StopReason,
} from "./cell-process.ts";
import { DrainFile } from "./drain-file.ts";

const TICK = 500;
const GPU_LOOK = 20_000;
/** In percent. Below it, a GPU is only holding memory. */
const WORKING = 5;
/** For the steps to checkpoint and the finished cells to upload, before GitHub ends the job. */
const MINUTES_BEFORE_TIMEOUT = 30;

/** Holds every running task to the budget, the job's time limit, its stall limit and what writers order. */
export class Watch {
  readonly gpus = new GpuPool();
  /** While a stage runs in a Slurm pool. */
  cluster: SlurmStage | null = null;
  /** Why no more cells may start. */
  halted: StopReason | null = null;
  dropped: ReadonlyMap<number, string>;
  /** How each cell ended that was started and did not finish, by its index. */
  readonly endings = new Map<number, "failed" | "stopped">();
  extension: number;
  lastStepEndedAt = 0;
  /** Called when what may run has changed. */
  onChange = (): void => {};
  private readonly tasks = new Map<CellProcess, number | null>();
  /** What `setup` left running for the steps. It ends with the job. */
  readonly daemons: ProcessTree[] = [];
  /** The winners, as far as they are known. */
  picks: Picks = {};
  private chargedSeconds = 0;
  private chargedAt = performance.now();
  private drops: readonly Drop[];
  private gpusSeenAt = 0;
  private isLookingAtGpus = false;
  private readonly drainFile = new DrainFile(process.env.EPM_DRAIN_FILE);
  private readonly timer = setInterval(() => this.tick(), TICK);

  constructor(private readonly assignment: Assignment) {
    const { run, spec } = assignment;
    this.dropped = droppedCells(run.drops, cellsOf(spec));
    this.drops = run.drops;
    this.extension = run.extension;
    this.noteProcesses();
  }

  get running(): CellProcess[] {
    return [...this.tasks.keys()];
  }

  get gpuHours(): number {
    this.charge();
    return this.chargedSeconds / 3_600;
  }

  /** Cells that share a GPU share its time, so that together they pay for it once. */
  charge(): void {
    const now = performance.now();
    const seconds = (now - this.chargedAt) / 1_000;
    this.chargedAt = now;
    const users = new Map<string, number>();
    const working = this.running.filter(({ isSuspended }) => !isSuspended);
    for (const gpu of working.flatMap(({ options }) => options.gpus))
      users.set(gpu, (users.get(gpu) ?? 0) + 1);
    for (const task of working)
      for (const gpu of task.options.gpus) task.gpuSeconds += seconds / (users.get(gpu) ?? 1);
    this.chargedSeconds += seconds * users.size;
  }

  /** A drop may name a winner's parameters. */
  notePicks(picks: Picks): void {
    this.picks = { ...this.picks, ...picks };
    this.dropped = droppedCells(this.drops, cellsOf(this.assignment.spec, this.picks));
  }

  get source(): GpuSource {
    return this.cluster ?? this.gpus;
  }

  get hasHoursLeft(): boolean {
    return this.hoursLeft > 0;
  }

  get hoursLeft(): number {
    const { hours, extension, sharedBy } = this.assignment.job.allowance;
    return hours + (OVERRUN * (this.extension - extension)) / sharedBy - this.gpuHours;
  }

  /** `cell` is the index by which it can be dropped. */
  start(
    options: Omit<CellProcessOptions, "onStep">,
    cell: number | null,
  ): { task: CellProcess; ended: Promise<ProcessEnd> } {
    const task = new CellProcess({ ...options, onStep: () => this.noteProcesses() });
    this.charge();
    this.tasks.set(task, cell);
    const ended = task.run().finally(() => {
      this.charge();
      this.lastStepEndedAt = performance.now();
      this.tasks.delete(task);
    });
    const noted = ended.then((end) => {
      if (cell !== null && end.how !== "done") this.endings.set(cell, end.how);
      return end;
    });
    return { task, ended: noted };
  }

  halt(why: StopReason): void {
    if (!this.halted || why === "cancelled") this.halted = why;
    for (const task of this.running) task.stop(why);
    this.onChange();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.drainFile.remove();
    for (const task of this.running) task.kill();
    await Promise.all(this.daemons.map((tree) => tree.stop(LEFTOVER_GRACE)));
  }

  private noteProcesses(): void {
    const trees = [...this.daemons, ...this.running.flatMap(({ tree }) => tree ?? [])].map(({ id }) => id);
    writeJobFile(this.assignment, "processes", { supervisor: process.pid, trees });
  }

  private tick(): void {
    const { job, claimedAt } = this.assignment;
    this.hearOrders();
    for (const task of this.running) task.look();
    const holdsGpus = this.running.some(({ options }) => options.gpus.length > 0);
    if (holdsGpus && !this.hasHoursLeft) this.halt("budget");
    if (Date.now() > claimedAt + (job.timeoutMinutes - MINUTES_BEFORE_TIMEOUT) * 60_000)
      this.halt("time-limit");
    if (this.drainFile.isGone) this.halt("runner-stopped");
    const isDue = holdsGpus && performance.now() > this.gpusSeenAt + GPU_LOOK;
    if (!this.isLookingAtGpus && (isDue || this.running.some((task) => task.isQuietTooLong)))
      void this.findStalls(holdsGpus);
  }

  private hearOrders(): void {
    const orders = readJobFile(this.assignment, "orders");
    if (!orders) return;
    this.extension = Math.max(this.extension, orders.extension);
    if (orders.drops.length <= this.drops.length) return;
    this.drops = orders.drops;
    this.notePicks({});
    for (const [task, cell] of this.tasks) if (cell !== null && this.dropped.has(cell)) task.stop("dropped");
    this.onChange();
  }

  /** A cell that trains without printing is left alone. GPUs that cannot be asked count as idle. */
  private async findStalls(holdsGpus: boolean): Promise<void> {
    this.isLookingAtGpus = true;
    const hasLooked =
      holdsGpus &&
      (await this.source.look().then(
        () => true,
        () => false,
      ));
    const isBusy = (gpus: readonly string[]): boolean =>
      hasLooked && (this.source.utilizationOf(gpus) ?? 0) >= WORKING;
    const spinning = this.running.some(({ options }) => isBusy(options.gpus))
      ? await this.source.spinning()
      : null;
    this.gpusSeenAt = performance.now();
    this.isLookingAtGpus = false;
    for (const task of this.running) {
      if (isBusy(task.options.gpus.filter((index) => !spinning?.has(index)))) task.noteActivity();
      if (!task.isQuietTooLong) continue;
      task.stop("stall");
      // The cells that are working may finish. Those not yet started would most likely stall too.
      this.halted ??= "stall";
    }
  }
}
