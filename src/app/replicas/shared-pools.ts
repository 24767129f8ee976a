import type { Redis } from "ioredis";
import { PoolBook, type Pools } from "../../engine/pool-queue.ts";
import type { Repository } from "../../github/client.ts";
import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Place } from "../../pipeline/runs/queue.ts";
import { CACHE_LIFE } from "./shared-memory.ts";

const SWAP = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`;

/** Filling a book lists every issue, so this process's reconciles share one reading. */
const readings = new Map<string, PoolBook>();

/**
 * A repository's `PoolBook` in Redis, for one reconcile. Each change is made to a copy, which is stored
 * only if nobody has stored one meanwhile. So admissions happen one after another, on whatever replica.
 */
export class SharedPools implements Pools {
  private book = new PoolBook(() => {});

  constructor(
    private readonly redis: Redis,
    private readonly key: string,
    private readonly wake: (issue: number) => void,
    /** Throws if this replica no longer holds the issue. */
    private readonly hold: () => Promise<void>,
  ) {}

  load(): Promise<void> {
    return this.change(() => {});
  }

  async fill(repository: Repository, app: Actor): Promise<void> {
    if (!this.book.pages.isWhole) await this.load();
    if (this.book.pages.isWhole) return;
    const read = readings.get(this.key) ?? new PoolBook(() => {});
    readings.set(this.key, read);
    try {
      await read.fill(repository, app);
      await this.change((book) => book.absorb(read.pages));
    } finally {
      readings.delete(this.key);
    }
  }

  enter(...entry: Parameters<PoolBook["enter"]>): Promise<ReturnType<PoolBook["enter"]>> {
    return this.change((book) => book.enter(...entry));
  }

  forget(issue: number): Promise<void> {
    return this.change((book) => book.forget(issue));
  }

  wakeWaiting(): Promise<void> {
    return this.change((book) => book.wakeWaiting());
  }

  placeOf(job: string): Place | null {
    return this.book.placeOf(job);
  }

  private async change<Result>(edit: (book: PoolBook) => Result): Promise<Result> {
    for (;;) {
      const woken = new Set<number>();
      const book = new PoolBook((issue) => woken.add(issue));
      const stored = await this.redis.get(this.key);
      if (stored) book.absorb(JSON.parse(stored));
      const before = JSON.stringify(book.pages);
      const result = edit(book);
      const after = JSON.stringify(book.pages);
      if (after !== before) {
        await this.hold();
        if (!(await this.redis.eval(SWAP, 1, this.key, stored ?? "", after, CACHE_LIFE))) continue;
      }
      this.book = book;
      for (const issue of woken) this.wake(issue);
      return result;
    }
  }
}
