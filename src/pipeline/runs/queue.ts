import type { Config } from "../../config/schema.ts";
import { labelValues } from "../../protocol/names.ts";
import type { Pod } from "../state/pod-state.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";

/** A job that holds one of its pool's slots, or waits for one. */
export interface QueueEntry {
  readonly issue: number;
  readonly job: string;
  readonly pool: string;
  readonly holds: boolean;
  readonly rank: number;
  readonly since: number;
  /** What its rented machine is expected to cost, or has cost by `billedAt`. */
  readonly usd?: number;
  readonly billedAt?: number;
}

export interface Place {
  /** 0 for a job that may start now, and null for one too far back to count. */
  readonly position: number | null;
  /** The issues whose jobs start first. */
  readonly behind: readonly number[];
  /** Its pool has room, and the month's dollars do not. */
  readonly shortfall?: { readonly left: number; readonly needs: number };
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

/**
 * A job holds its slot until its run has ended, which is when the next job of its issue can ask for it.
 * After that, one that rented a machine keeps an entry in no pool, for the month's sum, and so does a
 * volume that is kept, at a whole month's cost.
 */
export function queueEntriesOf(state: State, labels: readonly string[]): QueueEntry[] {
  return state.jobs.flatMap(({ id, pool, waits, wantedAt, ended, stages, pod, orphan }) => {
    const isInPool = !ended && (stages.length > 0 || orphan);
    const cost = pod && costOf(pod, ended);
    if (!isInPool && !cost) return [];
    const entry = {
      issue: state.issue,
      job: id,
      pool: isInPool ? pool : "",
      holds: !waits,
      rank: rankOf(labels),
      since: state.run.queuedAt ?? wantedAt,
    };
    const volume =
      pod?.stage === "stopped" ? [{ ...entry, job: `${id} volume`, pool: "", usd: pod.storageUsd }] : [];
    return [{ ...entry, ...cost }, ...volume];
  });
}

function costOf(
  { stage, usd, billedAt, estimate }: Pod,
  hasEnded: boolean,
): Pick<QueueEntry, "usd" | "billedAt"> | null {
  if (billedAt !== null) return { usd, billedAt };
  const wasNeverAsked = hasEnded && (stage === "wanted" || stage === "stopped");
  return stage === "gone" || wasNeverAsked ? null : { usd: estimate };
}

/** A cap on what rented machines cost from `start` on. */
export interface Month {
  readonly usd: number;
  readonly start: number;
}

function byPriority(a: QueueEntry, b: QueueEntry): number {
  return a.rank - b.rank || a.since - b.since || a.issue - b.issue;
}

/** The place of every waiting job, by its id. A run keeps its place across its stages and retries. */
export function schedule(
  entries: readonly QueueEntry[],
  pools: Config["runners"],
  month?: Month,
): Map<string, Place> {
  const places = placesInPools(entries, pools);
  if (!month) return places;
  const counted = entries.filter(({ holds, billedAt = month.start }) => holds && billedAt >= month.start);
  let left = counted.reduce((rest, { usd = 0 }) => rest - usd, month.usd);
  for (const { job, usd: needs = 0 } of entries
    .filter(({ job }) => places.get(job)?.position === 0)
    .sort(byPriority)) {
    if (needs <= Math.max(0, left)) left -= needs;
    else places.set(job, { position: null, behind: [], shortfall: { left: Math.max(0, left), needs } });
  }
  return places;
}

function placesInPools(entries: readonly QueueEntry[], pools: Config["runners"]): Map<string, Place> {
  const places = new Map<string, Place>();
  for (const pool of new Set(entries.map((entry) => entry.pool))) {
    const own = entries.filter((entry) => entry.pool === pool);
    const waiting = own.filter(({ holds }) => !holds).sort(byPriority);
    const free = Math.max(0, (pools[pool]?.concurrency ?? own.length) - (own.length - waiting.length));
    for (const [index, { job, issue }] of waiting.entries()) {
      const position = Math.max(0, index + 1 - free);
      const ahead = position > PLACES_SHOWN ? [] : waiting.slice(free, index).map((entry) => entry.issue);
      const behind = [...new Set(ahead)].filter((other) => other !== issue);
      places.set(job, { position: position > PLACES_SHOWN ? null : position, behind });
    }
  }
  return places;
}

export function admit({ state, policy, notices }: StepContext, jobId: string): void {
  const job = state.jobs.find(({ id }) => id === jobId);
  if (!job?.waits || job.ended) return;
  job.waits = false;
  job.wantedAt = policy.now;
  notices.push({ type: "job-wanted", job });
}
