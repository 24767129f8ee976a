import type { GpuSource } from "./gpu-pool.ts";

/** One cell's hold on its GPUs. */
export interface Share {
  readonly gpus: readonly string[];
  /** The most cells that it will share with, counting itself, and the most that it did. */
  readonly limit: number;
  crowd: number;
}

/** Gives a stage's cells their GPUs. A GPU is filled before the next is taken, since it is paid for either way. */
export class GpuShares {
  private readonly held = new Map<string, Share[]>();

  constructor(
    private readonly pool: Pick<GpuSource, "take" | "giveBack" | "isLeaving">,
    private readonly gpusPerCell: number,
  ) {}

  /** Places as many of the waiting cells as fit, in order. Each is given by its limit. */
  async take(limits: readonly number[]): Promise<Share[]> {
    const shares: Share[] = [];
    const fresh: string[][] = [];
    let hasAsked = false;
    for (const [place, limit] of limits.entries()) {
      let neighbours = [...this.held.values()].find(
        (cells) =>
          [limit, ...cells.map((cell) => cell.limit)].every((most) => cells.length < most) &&
          !this.pool.isLeaving?.(cells[0]?.gpus ?? []),
      );
      if (!neighbours && !hasAsked) {
        hasAsked = true;
        const wanted = limits.slice(place).reduce((sum, most) => sum + 1 / most, 0);
        fresh.push(...(await this.pool.take(this.gpusPerCell, Math.ceil(wanted - 1e-6))));
      }
      const gpus = neighbours?.[0]?.gpus ?? fresh.shift();
      if (!gpus) break;
      const share = { gpus, limit, crowd: 1 };
      neighbours = [...(neighbours ?? []), share];
      for (const one of neighbours) one.crowd = Math.max(one.crowd, neighbours.length);
      this.held.set(gpus.join(), neighbours);
      shares.push(share);
    }
    this.pool.giveBack(fresh.flat());
    return shares;
  }

  giveBack(share: Share): void {
    const id = share.gpus.join();
    const others = (this.held.get(id) ?? []).filter((one) => one !== share);
    if (others.length > 0) return void this.held.set(id, others);
    this.held.delete(id);
    this.pool.giveBack(share.gpus);
  }
}
