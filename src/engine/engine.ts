import { LRUCache } from "lru-cache";
import { fullNameOf, keyOf, type Repository } from "../github/client.ts";
import { attempt, type EngineOptions, LONGEST_TIMER } from "./attempt.ts";
import { BoardQueue } from "./board-queue.ts";
import { IssueQueue } from "./issue-queue.ts";
import { emptyMemory, ISSUES_REMEMBERED, type Memory } from "./memory.ts";
import { PoolQueue } from "./pool-queue.ts";
import type { Scheduler } from "./scheduler.ts";

interface Alarm {
  readonly repository: Repository;
  readonly number: number;
  readonly at: number;
  readonly cancel?: () => void;
}

/** The scheduler of one process. It reconciles on request, when an issue asked to be woken, and after a failure. */
export class Engine implements Scheduler {
  readonly queue = new IssueQueue();
  readonly boardQueue: BoardQueue;
  private readonly memories = new LRUCache<string, Memory>(ISSUES_REMEMBERED);
  private readonly alarms = new Map<string, Alarm>();
  private readonly poolQueues = new Map<string, PoolQueue>();
  private isStopped = false;

  constructor(private readonly options: EngineOptions) {
    this.boardQueue = new BoardQueue(options.boards, (...issue) => this.memoryOf(...issue).placement);
  }

  memoryOf(repository: Repository, number: number): Memory {
    const key = keyOf(repository, number);
    const known = this.memories.get(key);
    if (known) return known;
    const memory = emptyMemory();
    this.memories.set(key, memory);
    return memory;
  }

  async recall(repository: Repository, number: number): Promise<Memory> {
    return this.memoryOf(repository, number);
  }

  async watchedRuns(repository: Repository): Promise<Map<number, readonly string[]>> {
    return new Map(this.alarmedIn(repository).map(({ number, memory }) => [number, memory?.watched ?? []]));
  }

  async backlog(): Promise<number> {
    return this.queue.size;
  }

  request(repository: Repository, number: number): void {
    if (this.isStopped) return;
    this.queue.request(repository.name.owner, keyOf(repository, number), () => this.run(repository, number));
  }

  hear(...[repository, number, comment, matters]: Parameters<Scheduler["hear"]>): void {
    const memory = this.memoryOf(repository, number);
    // Judging a comment costs as much as accepting it, and an issue that waits will be read anyway.
    if (!this.queue.isPending(keyOf(repository, number)) && !matters(memory.awaited)) return;
    memory.announced = comment;
    this.request(repository, number);
  }

  requestAwaitingChecks(repository: Repository, commit: string): void {
    for (const { number, memory } of this.alarmedIn(repository))
      if (memory?.awaitsChecksOn === commit) this.request(repository, number);
  }

  /** Of one repository, or of all. */
  requestDue(only?: Repository): void {
    const isAsked = (repository: Repository): boolean => !only || fullNameOf(only) === fullNameOf(repository);
    for (const { repository, number, at } of [...this.alarms.values()]) {
      if (at <= this.options.clock.now() && isAsked(repository)) this.request(repository, number);
    }
    this.boardQueue.retry(isAsked);
  }

  /** The issues that are worth waiting some seconds for. */
  dueSoon(): { number: number; hasFailed: boolean }[] {
    const horizon = this.options.clock.now() + LONGEST_TIMER;
    return [...this.alarms].flatMap(([key, { at, number }]) => {
      const { failures = 0, awaitsRunEnd } = this.memories.get(key) ?? {};
      return failures > 0 || at <= horizon || awaitsRunEnd ? { number, hasFailed: failures > 0 } : [];
    });
  }

  /** The issues that have a deadline on spending, for a host whose alarms end with its run. */
  needingTimers(): { number: number; after: number }[] {
    return [...this.alarms].flatMap(([key, { number }]) => {
      const after = this.memories.get(key)?.needsTimerAfter;
      return after === undefined ? [] : { number, after };
    });
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all([this.queue.idle(), this.boardQueue.stop()]);
    for (const alarm of this.alarms.values()) alarm.cancel?.();
  }

  private alarmedIn(repository: Repository): { number: number; memory: Memory | undefined }[] {
    return [...this.alarms]
      .filter(([key, { number }]) => key === keyOf(repository, number))
      .map(([key, { number }]) => ({ number, memory: this.memories.get(key) }));
  }

  private poolsOf(repository: Repository): PoolQueue {
    const poolQueue =
      this.poolQueues.get(fullNameOf(repository)) ??
      new PoolQueue((issue) => this.request(repository, issue));
    this.poolQueues.set(fullNameOf(repository), poolQueue);
    return poolQueue;
  }

  private async run(repository: Repository, number: number): Promise<void> {
    const { clock } = this.options;
    if (this.isStopped) return;
    const key = keyOf(repository, number);
    this.alarms.get(key)?.cancel?.();
    this.alarms.delete(key);
    const memory = this.memoryOf(repository, number);
    const { postponed } = memory;
    const options = { ...this.options, isPressed: () => this.queue.hasWaiting(repository.name.owner) };
    const at = await attempt(repository, number, options, memory, this.poolsOf(repository));
    if (memory.postponed && !postponed) this.request(repository, number);
    if (memory.placement) this.boardQueue.request(repository, number);
    if (at === null) return;
    const wait = at - clock.now();
    const cancel =
      wait <= LONGEST_TIMER ? clock.after(wait, () => this.request(repository, number)) : undefined;
    this.alarms.set(key, { repository, number, at, cancel });
  }
}
