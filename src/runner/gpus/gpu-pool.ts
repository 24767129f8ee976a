import { closeSync } from "node:fs";
import { lockGpus } from "./gpu-locks.ts";
import { type Gpu, listGpus, withoutMemoryTraffic } from "./nvidia-smi.ts";

/** Where a stage's cells get their GPUs. */
export interface GpuSource {
  /** Those that others had at the last look. */
  readonly busy: readonly string[];
  /** Up to `cells` sets of `size` GPUs, without waiting for any. */
  take(size: number, cells: number): Promise<string[][]>;
  giveBack(gpus: readonly string[]): void;
  /** Gives up what no cell is using. */
  unlockSpares(): void;
  /** Whether these are about to be taken away, so that no more cells should join them. */
  isLeaving?(gpus: readonly string[]): boolean;
  look(): Promise<unknown>;
  /** In percent, as of the last look. */
  utilizationOf(gpus: readonly string[]): number | null;
  /** Those without memory traffic. */
  spinning(): Promise<Set<string>>;
}

/** The GPUs of this machine, as one job shares them with everybody else. */
export class GpuPool implements GpuSource {
  readonly spinning = withoutMemoryTraffic;
  busy: string[] = [];
  private known: readonly Gpu[] = [];
  private readonly locks = new Map<string, number>();
  private readonly inUse = new Set<string>();

  async look(): Promise<readonly Gpu[]> {
    this.known = await listGpus();
    return this.known;
  }

  /** Up to `cells` sets of `size` GPUs that nobody uses and this job has locked. */
  async take(size: number, cells: number): Promise<string[][]> {
    if (this.known.length - this.inUse.size < size && this.inUse.size > 0) {
      this.unlockSpares();
      return [];
    }
    const others = (await this.look()).filter(({ index }) => !this.inUse.has(index));
    const free = others.filter(({ isOccupied }) => !isOccupied);
    const unlocked = free.filter(({ index }) => !this.locks.has(index));
    for (const [index, lock] of await lockGpus(unlocked, size * cells - (free.length - unlocked.length)))
      this.locks.set(index, lock);
    const ours = free.map(({ index }) => index).filter((index) => this.locks.has(index));
    const sets = Array.from({ length: Math.min(cells, Math.floor(ours.length / size)) }, () =>
      ours.splice(0, size),
    );
    for (const index of sets.flat()) this.inUse.add(index);
    this.busy =
      sets.length < cells ? others.map(({ index }) => index).filter((index) => !this.locks.has(index)) : [];
    // Two jobs that each sat on half of what a cell needs would wait for ever.
    this.unlockSpares();
    return sets;
  }

  /** The locks stay until `take` or `unlockSpares`, so that the next cell does not race for them. */
  giveBack(gpus: readonly string[]): void {
    for (const index of gpus) this.inUse.delete(index);
  }

  unlockSpares(): void {
    for (const [index, lock] of this.locks) {
      if (this.inUse.has(index)) continue;
      closeSync(lock);
      this.locks.delete(index);
    }
  }

  utilizationOf(gpus: readonly string[]): number | null {
    const seen = this.known.filter(({ index, uuid }) => gpus.includes(index) && uuid !== "none");
    return seen.length > 0 ? seen.reduce((sum, gpu) => sum + gpu.utilization, 0) / seen.length : null;
  }
}
