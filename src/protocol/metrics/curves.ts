import * as z from "zod";

export type Point = readonly [x: number, y: number];

export interface Curve {
  /** What x counts: a column such as `step` or `epoch`, or `row`. */
  readonly axis: string;
  /** Finite, and in the order in which they were written. */
  readonly points: readonly Point[];
  /** How many points there were before thinning. */
  readonly count: number;
}

export const MOST_POINTS = 500;

const curves = z.record(
  z.string(),
  z.object({ axis: z.string(), points: z.array(z.tuple([z.number(), z.number()])), count: z.number() }),
);

/** Stored formats: the file beside a cell's outputs, and `curves.json`, where `leftOut` counts curves without room. */
export const cellCurvesSchema = z.object({ format: z.literal(1), curves });
export const runCurvesSchema = z.object({
  format: z.literal(1),
  cells: z.array(z.object({ name: z.string(), curves, leftOut: z.number() })),
});

interface Seen {
  readonly order: number;
  readonly point: Point;
}

interface Bucket {
  low: Seen;
  high: Seen;
}

/**
 * Thins a curve as it grows, in bounded memory. It keeps the first and last points, and the lowest and
 * highest of each of a row of equal buckets, so that a spike survives. Each point kept is a real one.
 */
export class CurveThinner {
  readonly #axis: string;
  readonly #mostBuckets: number;
  #buckets: Bucket[] = [];
  #width = 1;
  #count = 0;
  #first: Seen | undefined;
  #last: Seen | undefined;

  constructor(axis: string, mostPoints = MOST_POINTS) {
    this.#axis = axis;
    // Even, so that the buckets merge in pairs.
    this.#mostBuckets = 2 * Math.max(1, Math.floor((mostPoints - 2) / 4));
  }

  add(x: number, y: number): void {
    if (!Number.isFinite(x) || !Number.isFinite(y)) return;
    if (this.#count === this.#mostBuckets * this.#width) this.#mergePairs();
    const seen: Seen = { order: this.#count, point: [x, y] };
    const bucket = this.#buckets[Math.floor(this.#count / this.#width)];
    if (bucket) widen(bucket, seen);
    else this.#buckets.push({ low: seen, high: seen });
    this.#first ??= seen;
    this.#last = seen;
    this.#count += 1;
  }

  curve(): Curve {
    const kept = new Set([this.#first, ...this.#buckets.flatMap(({ low, high }) => [low, high]), this.#last]);
    const inOrder = [...kept].filter((seen) => seen !== undefined).sort((a, b) => a.order - b.order);
    return { axis: this.#axis, points: inOrder.map(({ point }) => point), count: this.#count };
  }

  #mergePairs(): void {
    const merged: Bucket[] = [];
    for (const [index, bucket] of this.#buckets.entries()) {
      const earlier = merged[Math.floor(index / 2)];
      if (earlier) for (const seen of [bucket.low, bucket.high]) widen(earlier, seen);
      else merged.push(bucket);
    }
    this.#buckets = merged;
    this.#width *= 2;
  }
}

function widen(bucket: Bucket, seen: Seen): void {
  if (seen.point[1] < bucket.low.point[1]) bucket.low = seen;
  if (seen.point[1] >= bucket.high.point[1]) bucket.high = seen;
}
