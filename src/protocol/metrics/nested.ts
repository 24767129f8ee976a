import { isObject, type JsonObject } from "./json.ts";
import { axisRank, type Best, type Row, Series } from "./series.ts";
import {
  listed,
  METRICS_LIMITS,
  type Metrics,
  type MetricValue,
  metricValue,
  tooMuch,
  uniquelyNamed,
} from "./values.ts";

/** A list with more values than this is data, such as predictions, and would bury the metrics. */
const LONGEST_LIST = 1000;

type Entry = readonly [string, MetricValue];

/** What a walk finds besides values. */
interface Walk {
  readonly longLists: Set<string>;
  readonly blanks?: Set<string>;
  /** Absent within a row, where a list is never a series. */
  readonly readSeries?: (rows: readonly JsonObject[], name: string) => Iterable<Entry>;
}

/** Nested names are joined by dots, and a list's items are named by their index. */
export function readNested(data: unknown, best: Best): Metrics {
  const series: Metrics[] = [];
  const walk: Walk = {
    longLists: new Set(),
    blanks: new Set(),
    readSeries: (rows, name) => {
      const metrics = readRows(rows, best, name);
      series.push(metrics);
      return metrics.values;
    },
  };
  const { named, notes } = uniquelyNamed(scalars(data, undefined, 0, walk));
  return {
    values: named,
    curves: new Map(series.flatMap(({ curves }) => [...curves])),
    notes: [...notes, ...series.flatMap((one) => one.notes), ...leftOut(walk)],
    blanks: walk.blanks,
  };
}

export function readRows(rows: Iterable<JsonObject>, best: Best, prefix?: string): Metrics {
  const series = new Series(best);
  const notes = new Set<string>();
  const walk: Walk = { longLists: new Set() };
  for (const row of rows) {
    const flat = uniquelyNamed(scalars(row, prefix, 0, walk));
    series.add(prefix === undefined ? flat.named : withAxes(flat.named, row));
    for (const note of flat.notes) notes.add(note);
  }
  const metrics = series.metrics();
  if (prefix !== undefined)
    for (const name of metrics.values.keys()) if (!name.startsWith(`${prefix}.`)) metrics.values.delete(name);
  return { ...metrics, notes: [...notes, ...metrics.notes, ...leftOut(walk)] };
}

/** Under a prefix, `history.epoch` would not be known as an axis. */
function withAxes(flat: Row, row: JsonObject): Row {
  return new Map([...flat, ...axesOf(row)]);
}

function axesOf(row: JsonObject): Entry[] {
  return Object.entries(row).flatMap(([name, value]) =>
    typeof value === "number" && axisRank(name) !== null ? [[name, value] as const] : [],
  );
}

function* scalars(data: unknown, name: string | undefined, depth: number, walk: Walk): Generator<Entry> {
  if (typeof data !== "object" || data === null) {
    const value = metricValue(data);
    if (value !== undefined) yield [name || "value", value];
    else if (name) walk.blanks?.add(name);
    return;
  }
  if (depth >= METRICS_LIMITS.depth) throw tooMuch(`This is nested over ${METRICS_LIMITS.depth} deep`);
  if (Array.isArray(data)) {
    if (walk.readSeries && name !== undefined && isSeries(data)) return yield* walk.readSeries(data, name);
    if (isLong(data)) return void walk.longLists.add(name || "value");
  }
  for (const [key, inner] of Object.entries(data))
    yield* scalars(inner, name === undefined ? key : `${name}.${key}`, depth + 1, walk);
}

/** Each row has a step, and the steps rise. A list of examples, all at epoch 1, is no series. */
function isSeries(list: readonly unknown[]): list is JsonObject[] {
  if (!list.every(isObject) || list[0] === undefined) return false;
  return axesOf(list[0]).some(([axis]) =>
    list.every((row, index) => index === 0 || Number(row[axis]) > Number(list[index - 1]?.[axis])),
  );
}

function isLong(list: readonly unknown[]): boolean {
  const open: object[] = [list];
  let count = 0;
  for (let next = open.pop(); next; next = open.pop()) {
    for (const item of Object.values(next)) {
      if (typeof item === "object" && item !== null) open.push(item);
      else if (++count > LONGEST_LIST) return true;
    }
  }
  return false;
}

function leftOut({ longLists }: Walk): string[] {
  if (longLists.size === 0) return [];
  return [`Lists of over ${LONGEST_LIST} values are not read as metrics: ${listed([...longLists])}.`];
}
