import { CurveThinner } from "./curves.ts";
import {
  checkLimits,
  type Goal,
  isNonFinite,
  listed,
  type Metrics,
  type MetricValue,
  noMetrics,
  quoted,
} from "./values.ts";

export type Row = ReadonlyMap<string, MetricValue>;

/** The metrics that ask for their best value in place of their last. */
export type Best = ReadonlyMap<string, Goal>;

/** The finest first, since one epoch has many rows. */
const AXES = [
  ...["step", "global_step", "current_steps", "_step", "steps", "total_timesteps", "timestep"],
  ...["iteration", "iter", "epoch"],
];

/** Null for a column that counts nothing. `trainer/global_step` and `Step` both count. */
export function axisRank(name: string): number | null {
  const rank = AXES.indexOf(name.slice(name.lastIndexOf("/") + 1).toLowerCase());
  return rank < 0 ? null : rank;
}

interface Column {
  readonly rank: number | null;
  readonly axis: string | undefined;
  readonly thinner: CurveThinner;
  last: MetricValue;
  count: number;
  hadNonFinite: boolean;
  best?: { value: number; at: number };
}

/** Takes rows one at a time, in bounded memory. A metric's value is its last, even when that is NaN. */
export class Series {
  readonly #best: Best;
  readonly #columns = new Map<string, Column>();
  readonly #positions = new Map<string, number>();
  readonly #wentBack = new Set<string>();
  #rows = 0;

  constructor(best: Best = new Map()) {
    this.#best = best;
  }

  add(row: Row): void {
    this.#rows += 1;
    for (const [name, value] of row) {
      const column = this.#columns.get(name) ?? this.#open(name, value, row);
      if (column.rank === null || typeof value !== "number") continue;
      if (value < (this.#positions.get(name) ?? value)) this.#wentBack.add(name);
      this.#positions.set(name, value);
    }
    for (const [name, value] of row) this.#record(name, value);
  }

  metrics(): Metrics {
    const metrics = noMetrics();
    for (const [name, column] of this.#columns) {
      metrics.values.set(name, column.best?.value ?? column.last);
      const curve = column.thinner.curve();
      if (column.rank === null && curve.count > 1) metrics.curves.set(name, curve);
      if (!column.best) continue;
      const extreme = this.#best.get(name) === "max" ? "highest" : "lowest";
      metrics.notes.push(
        `${quoted(name)} is its ${extreme} value, at ${curve.axis} ${column.best.at}. Its last is ${column.last}.`,
      );
    }
    metrics.notes.push(...this.#doubts());
    return metrics;
  }

  #open(name: string, value: MetricValue, row: Row): Column {
    checkLimits(name, this.#columns.size);
    const axis = axisOf(row);
    const thinner = new CurveThinner(axis ?? "row");
    const column = { rank: axisRank(name), axis, thinner, last: value, count: 0, hadNonFinite: false };
    this.#columns.set(name, column);
    return column;
  }

  #record(name: string, value: MetricValue): void {
    const column = this.#columns.get(name);
    if (!column) return;
    column.last = value;
    column.count += 1;
    if (typeof value !== "number") {
      column.hadNonFinite ||= isNonFinite(value);
      return;
    }
    const at = column.axis === undefined ? this.#rows : (this.#positions.get(column.axis) ?? this.#rows);
    column.thinner.add(at, value);
    const goal = this.#best.get(name);
    if (!goal) return;
    const isBest = !column.best || (goal === "max" ? value > column.best.value : value < column.best.value);
    if (isBest) column.best = { value, at };
  }

  #doubts(): string[] {
    const columns = [...this.#columns];
    const recovered = columns.filter(([, one]) => one.hadNonFinite && !isNonFinite(one.last));
    const wentBack = [...this.#wentBack].filter((name) => columns.some(([, one]) => one.axis === name));
    const hasNoAxis = this.#positions.size === 0 && columns.some(([, { count }]) => count > 1);
    return [
      recovered.length > 0 &&
        `Some earlier values of ${listed(recovered.map(([name]) => name))} are NaN or infinite, and are not in the curves.`,
      wentBack.length > 0 &&
        `${listed(wentBack)} does not always rise. Each value is the last one written, whatever its step.`,
      hasNoAxis && `The ${this.#rows} rows have no step or epoch. Each value is the last one, not a mean.`,
    ].filter((note) => note !== false);
  }
}

/** Remembered, since each column of a wide first row asks. */
const axes = new WeakMap<Row, string | undefined>();

function axisOf(row: Row): string | undefined {
  if (!axes.has(row)) {
    const counters = [...row.keys()].filter(
      (name) => axisRank(name) !== null && typeof row.get(name) === "number",
    );
    axes.set(row, counters.sort((a, b) => (axisRank(a) ?? 0) - (axisRank(b) ?? 0))[0]);
  }
  return axes.get(row);
}
