import type { SlurmConfig } from "../../config/slurm.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Queued } from "../../protocol/runs/progress.ts";
import type { Stage } from "../../protocol/spec/stages.ts";
import type { Assignment } from "../assignment.ts";
import { failureOf, StageStopped } from "../failures.ts";
import type { GpuSource } from "../gpus/gpu-pool.ts";
import type { RemoteStep, ShellCommand } from "../process/shell-step.ts";
import { type CellProcessOptions, graceOf } from "../supervisor/cell-process.ts";
import { Allocation, cancelAllocations, pollSeconds, prefixOf } from "./allocation.ts";
import { cancel, hasEnded, limitsOf, listJobs, type PartitionLimits, SlurmError } from "./client.ts";
import type { NodeFacts, Report } from "./messages.ts";
import { SlurmStep } from "./slurm-step.ts";

const TICK = 1_000;
const FIRST_POLL = 2_000;
/** Slurm may end a job a little early or late, and the steps must have stopped by then. */
const SPARE_MINUTES = 1;
const TIME_TO_END = 600_000;
const LONGEST_MINUTES = 7_200;

interface Held {
  readonly allocation: Allocation;
  /** One for each cell that fits: the names of its GPUs, or one name for a cell without any. */
  readonly free: string[][];
  readonly capacity: number;
  readonly steps: Set<SlurmStep>;
  readonly nodes: Map<number, NodeFacts>;
}

/**
 * Holds allocations for as long as one stage has cells to run in them. The supervisor stays on the login node,
 * so no GPU is held during the setup, a download or an upload, and the compute nodes need no internet.
 */
export class SlurmStage implements GpuSource {
  readonly busy: string[] = [];
  /** How often a cell had to go on in another allocation. */
  interruptions = 0;
  private held: Held[] = [];
  private limits: PartitionLimits | null = null;
  private submitted = 0;
  private failure: JobFailure | null = null;
  private pause = FIRST_POLL;
  private pollAt = Number.POSITIVE_INFINITY;
  private polling: Promise<void> | null = null;
  private readonly gpus = new Map<string, { use: number; isSpinning: boolean }>();
  private readonly timer = setInterval(() => this.tick(), TICK);

  constructor(
    private readonly assignment: Assignment,
    private readonly config: SlurmConfig,
    private readonly stage: Stage,
    private readonly job: { readonly hoursLeft: number; onChange(): void },
  ) {}

  get queued(): Queued[] {
    return this.held.flatMap(({ allocation: { id, startedAt, listed, isReleased, isSuspended } }) => {
      if (isSuspended) return { id, reason: "Suspended" };
      return id && startedAt === null && !isReleased ? { id, reason: listed.reason.slice(0, 200) } : [];
    });
  }

  async take(_: number, cells: number): Promise<string[][]> {
    if (this.failure) throw new StageStopped(this.failure);
    const usable = (): Held[] => this.held.filter(({ allocation }) => !allocation.isLeaving);
    let lacking = cells - usable().reduce((sum, { free }) => sum + free.length, 0);
    // One that is leaving counts until it has ended, since how it ends decides whether to ask again.
    for (let room = this.stage.machines - this.held.length; room > 0 && lacking > 0; room--)
      lacking -= await this.request(Math.ceil(lacking / room)).catch((error: unknown) => {
        throw error instanceof SlurmError ? new StageStopped(failureOfSlurm(error)) : error;
      });
    const sets: string[][] = [];
    for (const { allocation, free } of usable())
      if (allocation.startedAt !== null && !allocation.isSuspended)
        sets.push(...free.splice(0, cells - sets.length));
    return sets;
  }

  /** Resolves to how many cells it has room for. */
  private async request(cells: number): Promise<number> {
    const { gpusPerCell, nodesPerCell: nodes, name } = this.stage;
    if (!this.limits) {
      await cancelAllocations(this.assignment, TIME_TO_END);
      this.limits = await limitsOf(this.config);
    }
    const fitting =
      gpusPerCell > 0 && nodes === 1 ? Math.floor((this.limits.gpusPerNode ?? 0) / gpusPerCell) : 1;
    const capacity = Math.max(1, Math.min(cells, fitting));
    // As long as one cell alone could run within the budget.
    const budgeted =
      (60 * this.job.hoursLeft) / (gpusPerCell * nodes) + graceOf("time-limit") / 60_000 + 2 * SPARE_MINUTES;
    const minutes = Math.ceil(
      Math.min(gpusPerCell > 0 ? budgeted : LONGEST_MINUTES, this.limits.minutes ?? LONGEST_MINUTES),
    );
    const allocation = new Allocation(this.assignment, `${name}-${++this.submitted}`, {
      nodes,
      gpus: capacity * gpusPerCell,
      minutes,
    });
    await allocation.submit(this.config);
    process.stdout.write(
      `--- Slurm job ${allocation.id}: ${nodes} × ${allocation.request.gpus} GPUs, for up to ${minutes} minutes\n`,
    );
    const slotOf = (cell: number): string[] =>
      Array.from({ length: nodes }, (_, rank) =>
        Array.from(
          { length: gpusPerCell },
          (_, gpu) => `${allocation.id}/${rank}:${cell * gpusPerCell + gpu}`,
        ),
      ).flat();
    const free = Array.from({ length: capacity }, (_, cell) =>
      gpusPerCell > 0 ? slotOf(cell) : [`${allocation.id}/cpu`],
    );
    this.held.push({ allocation, free, capacity, steps: new Set(), nodes: new Map() });
    this.pollSoon();
    return capacity;
  }

  giveBack(gpus: readonly string[]): void {
    const size = Math.max(1, this.stage.gpusPerCell * this.stage.nodesPerCell);
    for (let at = 0; at < gpus.length; at += size)
      this.holding(gpus.slice(at))?.free.push(gpus.slice(at, at + size));
    this.tick();
  }

  /** No cell is waiting, so an allocation without one is given up, even if it has not started. */
  unlockSpares(): void {
    const idle = this.held.filter(
      ({ free, capacity, allocation }) => free.length === capacity && !allocation.isLeaving,
    );
    for (const { allocation } of idle) allocation.release();
    this.held = this.held.filter((one) => !idle.includes(one));
    // `close` tries again.
    void cancel(idle.map(({ allocation }) => allocation.id)).catch(() => {});
  }

  isLeaving(gpus: readonly string[]): boolean {
    return this.holding(gpus)?.allocation.isLeaving ?? true;
  }

  /** How a cell's steps run on what `take` gave it. */
  place(slot: readonly string[]): Pick<CellProcessOptions, "gpus" | "startRemote" | "describeMachine"> {
    const held = this.holding(slot);
    const gpus = this.stage.gpusPerCell > 0 ? slot : [];
    const places = [...new Set(gpus.map((name) => Number(name.split(":")[1])))];
    const describeMachine: CellProcessOptions["describeMachine"] = () => {
      const nodes = [...(held?.nodes ?? [])].sort(([a], [b]) => a - b);
      const names = nodes.flatMap(([rank, { models }]) =>
        models.flatMap((model, place) =>
          model ? [[`${held?.allocation.id}/${rank}:${place}`, model] as const] : [],
        ),
      );
      return {
        host: nodes.map(([, { host }]) => host).join(),
        names: new Map(names),
        driver: nodes[0]?.[1].driver ?? null,
      };
    };
    return { gpus, describeMachine, startRemote: (step) => this.start(held, places, step) };
  }

  private start(held: Held | undefined, places: readonly number[], command: ShellCommand): RemoteStep | null {
    if (!held || held.allocation.isLeaving) return null;
    const { allocation, steps } = held;
    const isGone = async (): Promise<boolean> => {
      await this.poll();
      allocation.isLeaving ||= !["RUNNING", "PENDING", "SUSPENDED"].includes(allocation.listed.state);
      return allocation.isLeaving;
    };
    const step = new SlurmStep(allocation, places, command, {
      onReport: (report) => this.hear(held, report),
      isGone,
    });
    steps.add(step);
    void step.exited.then(({ isTakenAway }) => {
      steps.delete(step);
      if (isTakenAway) this.interruptions++;
    });
    return step;
  }

  private hear({ allocation, nodes }: Held, report: Report): void {
    if ("hello" in report) nodes.set(report.rank, report.hello);
    if ("warned" in report) allocation.isLeaving = true;
    if ("gpus" in report)
      for (const { place, ...gpu } of report.gpus)
        this.gpus.set(`${allocation.id}/${report.rank}:${place}`, gpu);
  }

  async look(): Promise<void> {}

  utilizationOf(gpus: readonly string[]): number | null {
    const seen = gpus.flatMap((name) => this.gpus.get(name)?.use ?? []);
    return seen.length > 0 ? seen.reduce((sum, use) => sum + use) / seen.length : null;
  }

  async spinning(): Promise<Set<string>> {
    return new Set([...this.gpus].flatMap(([name, { isSpinning }]) => (isSpinning ? name : [])));
  }

  /** Returns a warning if some allocation may be left. */
  async close(): Promise<string | null> {
    clearInterval(this.timer);
    for (const { allocation } of this.held) allocation.release();
    if (this.submitted === 0) return null;
    return cancelAllocations(this.assignment).then(
      () => null,
      (error: Error) =>
        `Slurm could not be told to end the allocations. They end by themselves as soon as they run. ${error.message}`,
    );
  }

  private holding([name = ""]: readonly string[]): Held | undefined {
    return this.held.find(({ allocation }) => name.startsWith(`${allocation.id}/`));
  }

  private tick(): void {
    for (const { allocation, steps, free, capacity } of this.held) {
      const wasQueued = allocation.startedAt === null;
      if (!allocation.isReleased) allocation.beat();
      if (allocation.startedAt === null) continue;
      if (wasQueued) this.job.onChange();
      const limit = allocation.request.minutes * 60_000;
      const spare = Math.min(SPARE_MINUTES * 60_000, limit / 6);
      const grace = Math.min(graceOf("time-limit"), limit / 3);
      const isDue = allocation.isWarned || performance.now() > allocation.startedAt + limit - grace - spare;
      if (isDue && !allocation.isLeaving) {
        allocation.isLeaving = true;
        for (const step of steps) step.interrupt(grace);
      }
      if (allocation.isLeaving && !allocation.isReleased && free.length === capacity) {
        allocation.release();
        this.pollSoon();
      }
    }
    if (performance.now() >= this.pollAt && this.held.length > 0) void this.poll();
  }

  private pollSoon(): void {
    this.pause = Math.min(FIRST_POLL, 1_000 * pollSeconds());
    this.pollAt = Math.min(this.pollAt, performance.now() + this.pause);
  }

  /** A controller that does not answer changes nothing: running steps do without it. */
  private poll(): Promise<void> {
    const asked = [...this.held];
    this.pause = Math.min(2 * this.pause, 1_000 * pollSeconds());
    this.pollAt = performance.now() + this.pause;
    this.polling ??= listJobs(prefixOf(this.assignment))
      .then((jobs) => {
        for (const held of asked) {
          held.allocation.listed = jobs.find(({ id }) => id === held.allocation.id) ?? {
            state: "COMPLETED",
            reason: "",
          };
          if (hasEnded(held.allocation.listed) && this.held.includes(held)) this.noteEnd(held);
        }
      })
      .catch(() => {})
      .finally(() => {
        this.polling = null;
      });
    return this.polling;
  }

  private noteEnd(held: Held): void {
    const { allocation, steps } = held;
    const { state, reason } = allocation.listed;
    const wasExpected =
      ["PREEMPTED", "TIMEOUT"].includes(state) || (state === "COMPLETED" && allocation.isLeaving);
    const said = `The Slurm job ${allocation.id} ended as ${state}${reason && reason !== "None" ? ` (${reason})` : ""}.`;
    if (state === "CANCELLED")
      this.failure ??= failureOf("its allocation was cancelled", {
        stopped: "allocation-cancelled",
        problems: [`${said} epm did not cancel it, so it asks for no other.`],
      });
    else if (!wasExpected) {
      const hint =
        allocation.startedAt === null
          ? " It never wrote to the work folder, which the compute nodes must share."
          : "";
      this.failure ??= failureOf("its allocation", { class: "infra", problems: [said + hint] });
    }
    allocation.release();
    for (const step of steps) step.interrupt(0);
    this.held = this.held.filter((one) => one !== held);
    this.job.onChange();
  }
}

function failureOfSlurm({ message, isRefusal }: SlurmError): JobFailure {
  return isRefusal
    ? failureOf("Slurm refused the allocation", { stopped: "allocation-refused", problems: [message] })
    : failureOf("Slurm did not answer", { class: "infra", problems: [message], waitMinutes: 2 });
}
