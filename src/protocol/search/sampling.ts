import { hash } from "node:crypto";
import { isSeed } from "../results/arms.ts";
import type { Grid, Parameters } from "../spec/cells.ts";
import { memoize } from "../text/memoize.ts";

// An approval names exact cells, and stored cells are found by their values. So no release may draw others.

type Bounds = readonly [low: number, high: number];

/** It has exactly one of these. Both ends are in it. */
export interface Range {
  readonly log?: Bounds | undefined;
  readonly uniform?: Bounds | undefined;
  readonly int?: Bounds | undefined;
}

type Axis = string | readonly string[] | Range;
/** A grid that may have ranges. */
export type Space = Readonly<Record<string, Axis>>;
export type Spaces = Space | readonly Space[];

/** A small space repeats its points, and has no more to give after so many draws for each one wanted. */
const DRAWS_PER_SAMPLE = 20;
const DIGITS = 3;
const RESOLUTION = 1e9;

function isRange(axis: Axis): axis is Range {
  return typeof axis === "object" && !Array.isArray(axis);
}

export function isGrid(space: Space): space is Grid {
  return !Object.values(space).some(isRange);
}

/** A list of seeds is not drawn from: each point runs on all of them. */
function isDrawn(name: string, axis: Axis): boolean {
  return isRange(axis) || (typeof axis !== "string" && axis.length > 1 && !isSeed(name));
}

/** The most cells that these give, without drawing any. */
export function countSampled(spaces: Spaces, samples = 1): number {
  const sizeOf = (space: Space): number => {
    const crossed = Object.entries(space).filter(([name, axis]) => isGrid(space) || !isDrawn(name, axis));
    return crossed.reduce((count, [, axis]) => count * [axis].flat().length, isGrid(space) ? 1 : samples);
  };
  return [spaces].flat().reduce((sum, space) => sum + sizeOf(space), 0);
}

/** Each space with a range becomes `samples` grids, or fewer if it has fewer points. */
export function sampled(spaces: Spaces, samples = 1): readonly Grid[] {
  return [spaces]
    .flat()
    .flatMap((space) => (isGrid(space) ? [space] : draw(JSON.stringify([space, samples]))));
}

const draw = memoize((request): Grid[] => {
  const [space, samples] = JSON.parse(request) as [Space, number];
  // By name, so that the order in which the keys are written changes nothing.
  const drawn = Object.entries(space)
    .filter(([name, axis]) => isDrawn(name, axis))
    .sort(([a, first], [b, second]) => Number(isRange(second)) - Number(isRange(first)) || (a < b ? -1 : 1));
  const bases = primes(drawn.length);
  const axes = drawn.map(([name, axis], at) => ({ name, axis, next: halton(bases[at] as number, name) }));
  const points = new Map<string, Parameters>();
  for (let index = 0; points.size < samples && index < DRAWS_PER_SAMPLE * samples; index++) {
    const point = Object.fromEntries(axes.map(({ name, axis, next }) => [name, valueAt(axis, next(index))]));
    points.set(JSON.stringify(point), point);
  }
  return [...points.values()].map((point) => ({ ...space, ...point }) as Grid);
});

/** One coordinate of a Halton sequence. Its digits are scrambled, or the larger bases would rise together. */
function halton(base: number, name: string): (index: number) => number {
  const scrambles = Array.from({ length: Math.ceil(Math.log(RESOLUTION) / Math.log(base)) }, (_, place) =>
    Array.from({ length: base }, (_, digit) => ({
      digit,
      order: hash("sha256", `${name} ${place} ${digit}`),
    }))
      .sort((a, b) => (a.order < b.order ? -1 : 1))
      .map(({ digit }) => digit),
  );
  return (index) => {
    let [fraction, rest, weight] = [0, index, 1];
    for (const scramble of scrambles) {
      weight /= base;
      fraction += weight * (scramble[rest % base] as number);
      rest = Math.floor(rest / base);
    }
    return fraction;
  };
}

function primes(count: number): number[] {
  const found: number[] = [];
  for (let number = 2; found.length < count; number++)
    if (found.every((prime) => number % prime !== 0)) found.push(number);
  return found;
}

function valueAt(axis: Axis, fraction: number): string {
  if (!isRange(axis)) return axis[Math.floor(fraction * axis.length)] as string;
  const [low, high] = (axis.log ?? axis.uniform ?? axis.int) as Bounds;
  if (axis.int) return String(low + Math.floor(fraction * (high - low + 1)));
  const value = axis.log ? low * (high / low) ** fraction : low + fraction * (high - low);
  // The digits that both ends share, as in 0.99 and 0.999, tell no points apart.
  const shared = String(Math.floor(Math.max(-low, high) / (high - low))).length - 1;
  const rounded = Number(value.toPrecision(Math.min(15, DIGITS + shared)));
  return String(Math.min(high, Math.max(low, rounded)));
}
