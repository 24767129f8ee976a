import type { Redis } from "ioredis";
import { PoolQueue, type Pools } from "../../engine/pool-queue.ts";
import type { Repository } from "../../github/client.ts";
import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Place } from "../../pipeline/runs/queue.ts";
import { CACHE_LIFE } from "./shared-memory.ts";

const SWAP = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`;

/** Filling a queue lists every issue, so this process's reconciles share one reading. */
const readings = new Map<string, PoolQueue>();

/**
 * A repository's `PoolQueue` in Redis, for one reconcile. Each change is made to a copy, which is stored
 * only if nobody has stored one meanwhile. So admissions happen one after another, on whatever replica.
 */
export class SharedPools implements Pools {
  private poolQueue = new PoolQueue(() => {});

  constructor(
    private readonly redis: Redis,
    private readonly key: string,
    readonly wake: (issue: number) => void,
    /** Throws if this replica no longer holds the issue. */
    private readonly hold: () => Promise<void>,
  ) {}

  load(): Promise<void> {
    return this.change(() => {});
  }

  async fill(repository: Repository, app: Actor): Promise<void> {
    if (!this.poolQueue.snapshot.isWhole) await this.load();
    if (this.poolQueue.snapshot.isWhole) return;
    const read = readings.get(this.key) ?? new PoolQueue(() => {});
    readings.set(this.key, read);
    try {
      await read.fill(repository, app);
      await this.change((poolQueue) => poolQueue.absorb(read.snapshot));
    } finally {
      readings.delete(this.key);
    }
  }

  enter(...entry: Parameters<PoolQueue["enter"]>): Promise<ReturnType<PoolQueue["enter"]>> {
    return this.change((poolQueue) => poolQueue.enter(...entry));
  }

  forget(issue: number): Promise<void> {
    return this.change((poolQueue) => poolQueue.forget(issue));
  }

  wakeWaiting(): Promise<void> {
    return this.change((poolQueue) => poolQueue.wakeWaiting());
  }

  placeOf(job: string): Place | null {
    return this.poolQueue.placeOf(job);
  }

  private async change<Result>(edit: (poolQueue: PoolQueue) => Result): Promise<Result> {
    for (;;) {
      const woken = new Set<number>();
      const poolQueue = new PoolQueue((issue) => woken.add(issue));
      const stored = await this.redis.get(this.key);
      if (stored) poolQueue.absorb(JSON.parse(stored));
      const before = JSON.stringify(poolQueue.snapshot);
      const result = edit(poolQueue);
      const after = JSON.stringify(poolQueue.snapshot);
      if (after !== before) {
        await this.hold();
        if (!(await this.redis.eval(SWAP, 1, this.key, stored ?? "", after, CACHE_LIFE))) continue;
      }
      this.poolQueue = poolQueue;
      for (const issue of woken) this.wake(issue);
      return result;
    }
  }
}
