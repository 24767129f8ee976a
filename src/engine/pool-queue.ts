import type { Config } from "../config/schema.ts";
import type { Repository } from "../github/client.ts";
import { foldReading } from "../github/issues/fold-reading.ts";
import { listIssues } from "../github/issues/list-issues.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { readHistory } from "../pipeline/history/history.ts";
import type { Actor } from "../pipeline/history/timeline.ts";
import { lineUp, type Month, type Place, type Seat, seatsOf } from "../pipeline/runs/queue.ts";
import { labelledStatus, labelValues } from "../protocol/names.ts";

/** A cancelled job holds its slot while it stops, and a label can lag behind its record. */
const RECENT = 3_600_000;

/** A month's budget goes by UTC. */
export function monthStart(now: number): number {
  const today = new Date(now);
  return Date.UTC(today.getUTCFullYear(), today.getUTCMonth());
}

/** A book as JSON, which is how replicas share it. */
export interface Pages {
  readonly seats: readonly (readonly [issue: number, seats: readonly Seat[]])[];
  readonly places: readonly (readonly [job: string, place: Place])[];
  readonly isWhole: boolean;
}

/** What a reconcile needs of a book, which may be kept in another process. */
export interface Pools extends Pick<PoolBook, "fill" | "placeOf"> {
  enter(...entry: Parameters<PoolBook["enter"]>): Awaitable<ReturnType<PoolBook["enter"]>>;
  forget(issue: number): Awaitable<void>;
  wakeWaiting(): Awaitable<void>;
}
type Awaitable<Value> = Value | Promise<Value>;

/**
 * Who holds and who waits for the slots of one repository's pools, and what its machines cost. It is read from the issues' records
 * when a job first waits, and every reconcile keeps its own issue's part current.
 */
export class PoolBook {
  private readonly seats = new Map<number, readonly Seat[]>();
  private places = new Map<string, Place>();
  private filling: Promise<void> | null = null;
  private isWhole = false;

  constructor(private readonly wake: (issue: number) => void) {}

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
      if (!(mayHold || mayCost) || this.seats.has(number)) continue;
      const reading = await readIssue(repository, number);
      if (!reading) continue;
      const { issue } = reading;
      const { record, damage } = readHistory(issue, app);
      // A machine's bill often comes after the last record, and a job outlives a record that is deleted.
      const state =
        hasRented || damage.length > 0 ? (await foldReading(repository, reading, app)).state : record?.state;
      if (state && !this.seats.has(number)) this.seats.set(number, seatsOf(state, issue.labels));
    }
    this.isWhole = true;
  }

  /** Returns the issue's jobs that get a slot. It never waits, so no two issues can be given the same one. */
  enter(issue: number, seats: readonly Seat[], pools: Config["runners"], month?: Month): string[] {
    const hadNone = !this.seats.get(issue)?.length;
    this.seats.set(issue, seats);
    if (!this.isWhole || (hadNone && seats.length === 0)) return [];
    const before = this.places;
    const all = [...this.seats.values()].flat();
    this.places = lineUp(all, pools, month);
    const admitted = seats.filter(({ job }) => this.places.get(job)?.position === 0);
    this.seats.set(
      issue,
      seats.map((seat) => (admitted.includes(seat) ? { ...seat, holds: true } : seat)),
    );
    for (const seat of all) {
      const hasMoved = JSON.stringify(before.get(seat.job)) !== JSON.stringify(this.places.get(seat.job));
      if (seat.issue !== issue && !seat.holds && hasMoved) this.wake(seat.issue);
    }
    return admitted.map(({ job }) => job);
  }

  /** For an issue that is gone. Whoever waits is woken, and works out its place again. */
  forget(issue: number): void {
    if (!this.seats.get(issue)?.length) return;
    this.seats.delete(issue);
    this.wakeWaiting();
  }

  wakeWaiting(): void {
    for (const seat of [...this.seats.values()].flat()) if (!seat.holds) this.wake(seat.issue);
  }

  placeOf(job: string): Place | null {
    return this.places.get(job) ?? null;
  }

  get pages(): Pages {
    // Until the book is whole, an empty entry keeps an older reading of its issue out.
    const seats = [...this.seats].filter(([, own]) => own.length > 0 || !this.isWhole);
    return { seats, places: [...this.places], isWhole: this.isWhole };
  }

  /** Takes in what this book does not know yet. */
  absorb({ seats, places, isWhole }: Pages): void {
    if (this.isWhole) return;
    for (const [issue, own] of seats) if (!this.seats.has(issue)) this.seats.set(issue, own);
    this.places = new Map(places);
    this.isWhole = isWhole;
  }
}
