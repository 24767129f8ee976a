import type { Config } from "../config/schema.ts";
import type { Repository } from "../github/client.ts";
import { foldReading } from "../github/issues/fold-reading.ts";
import { listIssues } from "../github/issues/list-issues.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { readHistory } from "../pipeline/history/history.ts";
import type { Actor } from "../pipeline/history/timeline.ts";
import { type Month, type Place, type QueueEntry, queueEntriesOf, schedule } from "../pipeline/runs/queue.ts";
import { labelledStatus, labelValues } from "../protocol/names.ts";

/** A cancelled job holds its slot while it stops, and a label can lag behind its record. */
const RECENT = 3_600_000;

/** A month's budget goes by UTC. */
export function monthStart(now: number): number {
  const today = new Date(now);
  return Date.UTC(today.getUTCFullYear(), today.getUTCMonth());
}

/** A queue as JSON, which is how replicas share it. */
export interface QueueSnapshot {
  readonly entries: readonly (readonly [issue: number, entries: readonly QueueEntry[]])[];
  readonly places: readonly (readonly [job: string, place: Place])[];
  readonly isWhole: boolean;
}

/** What a reconcile needs of a queue, which may be kept in another process. */
export interface Pools extends Pick<PoolQueue, "fill" | "placeOf" | "wake"> {
  enter(...entry: Parameters<PoolQueue["enter"]>): Awaitable<ReturnType<PoolQueue["enter"]>>;
  forget(issue: number): Awaitable<void>;
  wakeWaiting(): Awaitable<void>;
}
type Awaitable<Value> = Value | Promise<Value>;

/**
 * Who holds and who waits for the slots of one repository's pools, and what its machines cost. It is read from the issues' records
 * when a job first waits, and every reconcile keeps its own issue's part current.
 */
export class PoolQueue {
  private readonly entries = new Map<number, readonly QueueEntry[]>();
  private places = new Map<string, Place>();
  private filling: Promise<void> | null = null;
  private isWhole = false;

  constructor(readonly wake: (issue: number) => void) {}

  async fill(repository: Repository, app: Actor): Promise<void> {
    this.filling ??= this.read(repository, app).catch((error: unknown) => {
      this.filling = null;
      throw error;
    });
    await this.filling;
  }

  private async read(repository: Repository, app: Actor): Promise<void> {
    const now = repository.clock.now();
    for (const { number, labels, updatedAt } of (await listIssues(repository, null)).issues) {
      const status = labelledStatus(labels);
      const hasRented = labelValues(labels, "pod").length > 0;
      const mayHold =
        status === "running" || status === "blocked" || (status !== null && updatedAt > now - RECENT);
      const mayCost = hasRented && (!labels.includes("pod:deleted") || updatedAt >= monthStart(now));
      if (!(mayHold || mayCost) || this.entries.has(number)) continue;
      const reading = await readIssue(repository, number);
      if (!reading) continue;
      const { issue } = reading;
      const { record, damage } = readHistory(issue, app);
      // A machine's bill often comes after the last record, and a job outlives a record that is deleted.
      const state =
        hasRented || damage.length > 0 ? (await foldReading(repository, reading, app)).state : record?.state;
      if (state && !this.entries.has(number)) this.entries.set(number, queueEntriesOf(state, issue.labels));
    }
    this.isWhole = true;
  }

  /** Returns the issue's jobs that get a slot. It never waits, so no two issues can be given the same one. */
  enter(issue: number, entries: readonly QueueEntry[], pools: Config["runners"], month?: Month): string[] {
    const hadNone = !this.entries.get(issue)?.length;
    this.entries.set(issue, entries);
    if (!this.isWhole || (hadNone && entries.length === 0)) return [];
    const before = this.places;
    const all = [...this.entries.values()].flat();
    this.places = schedule(all, pools, month);
    const admitted = entries.filter(({ job }) => this.places.get(job)?.position === 0);
    this.entries.set(
      issue,
      entries.map((entry) => (admitted.includes(entry) ? { ...entry, holds: true } : entry)),
    );
    for (const entry of all) {
      const hasMoved = JSON.stringify(before.get(entry.job)) !== JSON.stringify(this.places.get(entry.job));
      if (entry.issue !== issue && !entry.holds && hasMoved) this.wake(entry.issue);
    }
    return admitted.map(({ job }) => job);
  }

  /** For an issue that is gone. Whoever waits is woken, and works out its place again. */
  forget(issue: number): void {
    if (!this.entries.get(issue)?.length) return;
    this.entries.delete(issue);
    this.wakeWaiting();
  }

  wakeWaiting(): void {
    for (const entry of [...this.entries.values()].flat()) if (!entry.holds) this.wake(entry.issue);
  }

  placeOf(job: string): Place | null {
    return this.places.get(job) ?? null;
  }

  get snapshot(): QueueSnapshot {
    // Until the queue is whole, an empty entry keeps an older reading of its issue out.
    const entries = [...this.entries].filter(([, own]) => own.length > 0 || !this.isWhole);
    return { entries, places: [...this.places], isWhole: this.isWhole };
  }

  /** Takes in what this queue does not know yet. */
  absorb({ entries, places, isWhole }: QueueSnapshot): void {
    if (this.isWhole) return;
    for (const [issue, own] of entries) if (!this.entries.has(issue)) this.entries.set(issue, own);
    this.places = new Map(places);
    this.isWhole = isWhole;
  }
}
