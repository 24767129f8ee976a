import { armName } from "../statistics/comparison.ts";
import { shorten } from "../text/problems.ts";
import { parametersWithStage, type Row } from "./table.ts";

const LONGEST = { value: 60, name: 140, metric: 100 };

export type Labeller<Item> = (item: Item) => string;

/** A label of about `limit` characters for each name. No two are alike, even once they are put on one line. */
export function distinctLabels(names: Iterable<string>, limit: number): Labeller<string> {
  const lines = [...new Set(names)]
    .map((name) => ({ name, line: name.replace(/[\p{Cc}\s]+/gu, " ").trim() }))
    .sort((a, b) => Number(a.line > b.line) - Number(a.line < b.line));
  const labels = new Map<string, string>();
  const taken = new Set<string>();
  const copies = new Map<string, number>();
  for (const [index, { name, line }] of lines.entries()) {
    const neighbours = [lines[index - 1], lines[index + 1]];
    const shared = Math.max(...neighbours.map((other) => sharedLength(line, other?.line ?? "")));
    const short = aroundDifference(line, shared, limit);
    let label = short;
    while (taken.has(label)) {
      copies.set(short, (copies.get(short) ?? 1) + 1);
      label = `${short} (${copies.get(short)})`;
    }
    taken.add(label);
    labels.set(name, label);
  }
  return (name) => labels.get(name) ?? shorten(name, limit);
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The start of `line`, and the place where it first differs from the names most like it. */
function aroundDifference(line: string, shared: number, limit: number): string {
  if (line.length <= limit || shared < limit * 0.8) return shorten(line, limit);
  const head = Math.floor(limit / 3);
  const from = Math.min(shared - Math.floor(head / 2), line.length - (limit - head));
  return shorten(line, head) + shorten(line.slice(from).replace(/^[\uDC00-\uDFFF]/, ""), limit - head);
}

export function metricLabels(names: Iterable<string>): Labeller<string> {
  return distinctLabels(names, LONGEST.metric);
}

/** Each long value is shortened by itself, so that a prompt cannot push the seed out of a label. */
export function rowLabels<Item extends Pick<Row, "name" | "stage" | "parameters">>(
  items: readonly Item[],
): Labeller<Item> {
  const values = items.flatMap(({ parameters }) => Object.values(parameters));
  const valueLabel = distinctLabels(values, LONGEST.value);
  const nameOf = (item: Item): string => {
    if (item.name.length <= LONGEST.metric) return item.name;
    const pairs = Object.entries(parametersWithStage(item));
    return armName(Object.fromEntries(pairs.map(([key, value]) => [key, valueLabel(value)])));
  };
  const label = distinctLabels(items.map(nameOf), LONGEST.name);
  return (item) => label(nameOf(item));
}

/** For the arms of a comparison, which have only parameters. */
export function parameterLabels(arms: readonly Pick<Row, "parameters">[]): Labeller<Row["parameters"]> {
  const named = (parameters: Row["parameters"]) => ({ name: armName(parameters), stage: null, parameters });
  const label = rowLabels(arms.map(({ parameters }) => named(parameters)));
  return (parameters) => label(named(parameters));
}
