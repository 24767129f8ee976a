import { LRUCache } from "lru-cache";
import { fullNameOf, type Repository } from "../github/client.ts";
import type { Clock } from "../github/clock.ts";
import type { Actor } from "../pipeline/timeline.ts";
import { IssueQueue } from "./issue-queue.ts";
import { emptyMemory, type Memory } from "./memory.ts";
import { PoolBook } from "./pool-book.ts";
import { reconcile } from "./reconcile.ts";

export interface Log {
  error(fields: object, message: string): void;
}

export interface EngineOptions {
  readonly app: Actor;
  readonly clock: Clock;
  readonly log: Log;
}

interface Alarm {
  readonly repository: Repository;
  readonly number: number;
  readonly at: number;
  readonly failures: number;
  readonly cancel?: () => void;
}

/** Longer waits are left to the sweep. */
const LONGEST_TIMER = 10_000;
const LONGEST_BACK_OFF = 15 * 60_000;

/** Decides when issues are reconciled: on request, when one asked to be woken, and after a failure. */
export class Engine {
  readonly queue = new IssueQueue();
  private readonly memories = new LRUCache<string, Memory>({ max: 20_000 });
  private readonly alarms = new Map<string, Alarm>();
  private readonly poolBooks = new Map<string, PoolBook>();
  private isStopped = false;

  constructor(private readonly options: EngineOptions) {}

  memoryOf(repository: Repository, number: number): Memory {
    const key = keyOf(repository, number);
    const memory = this.memories.get(key) ?? emptyMemory();
    this.memories.set(key, memory);
    return memory;
  }

  /** Returns at once. */
  request(repository: Repository, number: number): void {
    if (this.isStopped) return;
    this.queue.request(repository.name.owner, keyOf(repository, number), () =>
      this.attempt(repository, number),
    );
  }

  requestAwaitingChecks(repository: Repository, commit: string): void {
    for (const [key, { number }] of [...this.alarms]) {
      const isWaiting =
        key === keyOf(repository, number) && this.memories.get(key)?.awaitsChecksOn === commit;
      if (isWaiting) this.request(repository, number);
    }
  }

  requestDue(): void {
    for (const { repository, number, at } of [...this.alarms.values()]) {
      if (at <= this.options.clock.now()) this.request(repository, number);
    }
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.queue.idle();
    for (const alarm of this.alarms.values()) alarm.cancel?.();
  }

  private poolsOf(repository: Repository): PoolBook {
    const book =
      this.poolBooks.get(fullNameOf(repository)) ?? new PoolBook((issue) => this.request(repository, issue));
    this.poolBooks.set(fullNameOf(repository), book);
    return book;
  }

  private async attempt(repository: Repository, number: number): Promise<void> {
    const { app, clock, log } = this.options;
    if (this.isStopped) return;
    const key = keyOf(repository, number);
    const last = this.alarms.get(key);
    last?.cancel?.();
    this.alarms.delete(key);
    let failures = 0;
    let at: number | null;
    try {
      at = await reconcile(
        repository,
        number,
        app,
        this.memoryOf(repository, number),
        this.poolsOf(repository),
      );
    } catch (error) {
      failures = (last?.failures ?? 0) + 1;
      at = clock.now() + Math.min(LONGEST_BACK_OFF, 1_000 * 2 ** failures);
      log.error({ err: error, issue: key }, "Reconciling failed, and will be tried again");
    }
    if (at === null) return;
    const wait = at - clock.now();
    const cancel =
      wait <= LONGEST_TIMER ? clock.after(wait, () => this.request(repository, number)) : undefined;
    this.alarms.set(key, { repository, number, at, failures, cancel });
  }
}

function keyOf(repository: Repository, number: number): string {
  return `${fullNameOf(repository)}#${number}`;
}
