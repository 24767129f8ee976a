import type { Config } from "../config/schema.ts";
import { labelValues } from "../protocol/names.ts";
import type { State } from "./state.ts";
import type { Turn } from "./turn.ts";

/** A job that holds one of its pool's slots, or waits for one. */
export interface Seat {
  readonly issue: number;
  readonly job: string;
  readonly pool: string;
  readonly holds: boolean;
  readonly rank: number;
  readonly since: number;
}

export interface Place {
  /** 0 for a job that may start now, and null for one too far back to count. */
  readonly position: number | null;
  /** The issues whose jobs start first. */
  readonly behind: readonly number[];
}

/** Every move in the queue edits the cards that show a position, so only the first ones do. */
export const PLACES_SHOWN = 10;

const RANKS: Readonly<Record<string, number>> = {
  critical: 0,
  urgent: 0,
  high: 1,
  medium: 2,
  normal: 2,
  low: 3,
};
const USUAL_RANK = 2;

function rankOf(labels: readonly string[]): number {
  const ranks = labelValues(labels, "prio").flatMap((value) =>
    /^p?\d$/.test(value) ? Number(value.at(-1)) : Object.hasOwn(RANKS, value) ? (RANKS[value] ?? []) : [],
  );
  return ranks.length > 0 ? Math.min(...ranks) : USUAL_RANK;
}

/** A job holds its slot until its run has ended, which is when the next job of its issue can ask for it. */
export function seatsOf(state: State, labels: readonly string[]): Seat[] {
  return state.jobs
    .filter((job) => !job.ended && job.stages.length > 0)
    .map(({ id, pool, waits, wantedAt }) => ({
      issue: state.issue,
      job: id,
      pool,
      holds: !waits,
      rank: rankOf(labels),
      since: state.run.queuedAt ?? wantedAt,
    }));
}

/** The place of every waiting job, by its id. A run keeps its place across its stages and retries. */
export function lineUp(seats: readonly Seat[], pools: Config["runners"]): Map<string, Place> {
  const places = new Map<string, Place>();
  for (const pool of new Set(seats.map((seat) => seat.pool))) {
    const own = seats.filter((seat) => seat.pool === pool);
    const waiting = own
      .filter(({ holds }) => !holds)
      .sort((a, b) => a.rank - b.rank || a.since - b.since || a.issue - b.issue);
    const free = Math.max(0, (pools[pool]?.concurrency ?? own.length) - (own.length - waiting.length));
    for (const [index, { job, issue }] of waiting.entries()) {
      const position = Math.max(0, index + 1 - free);
      const ahead = position > PLACES_SHOWN ? [] : waiting.slice(free, index).map((seat) => seat.issue);
      const behind = [...new Set(ahead)].filter((other) => other !== issue);
      places.set(job, { position: position > PLACES_SHOWN ? null : position, behind });
    }
  }
  return places;
}

export function admit({ state, policy, notices }: Turn, jobId: string): void {
  const job = state.jobs.find(({ id }) => id === jobId);
  if (!job?.waits || job.ended) return;
  job.waits = false;
  job.wantedAt = policy.now;
  notices.push({ type: "job-wanted", job });
}
