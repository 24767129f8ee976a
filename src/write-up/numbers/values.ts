import { isObject, type JsonObject } from "../../protocol/metrics/json.ts";
import { exactKeyOf, wholly, wordsOf } from "./names.ts";

export interface Label {
  /** With its field, so that one word in two roles is two labels. */
  readonly id: string;
  /** A column of a row, the depth of a key, or `leaf` for the last key. */
  readonly field: string;
  readonly text: string;
  readonly words: readonly string[];
}

export interface Value {
  readonly value: number;
  readonly labels: readonly Label[];
  /** What is measured. Values are averaged only within one series. */
  readonly series: string;
  readonly kind: "plain" | "mean" | "spread" | "total" | "other" | "setting";
  /** Its series lies between -1 and 1 and is not named as percent, so 0.5 is 50%, and never 0.5%. */
  isFraction?: boolean;
}

const NUMERIC = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?%?$/i;
const PARAMETER =
  /^(?:.*[_-])?(?:seed|lr|learning.?rate|k|rank|layer|step|epoch|level|size|temperature|shots?|fold|dose)$/i;
const PARAMETERS = /^(?:param(?:eter)?s|config|hparams|hyperparameters|settings)$/i;
const NAME = /^(?:name|id|label|metric|cell)$/i;
const KINDS = [
  ["total", /^(?:n|of|total|trials|denominator|(?:n|num)_(?:total|samples|examples|trials|items|prompts))$/i],
  ["spread", /(?:^|[_.])(?:sd|std|stdev|stddev|sem?|stderr)$/i],
  ["mean", /(?:^|[_.])(?:mean|avg|average)(?:$|_)/i],
  ["other", /^(?:min|max|median|seeds|missing)$/i],
] as const;
const SCORE = /acc|rate|pct|percent|score/i;
/** Ends the series of a count that has a total beside it, which is never itself a percentage. */
export const COUNT = " count";
const MAX_DEPTH = 24;

/** Every number in any JSON, with the keys above it and the names beside it. */
export function flatten(results: unknown): Value[] {
  const values: Value[] = [];
  const known = new Map<string, Label>();

  function label(field: string, text: string, spoken = text): Label {
    const id = `${field}\n${spoken}`;
    const made = known.get(id) ?? {
      id,
      field,
      text: spoken,
      words: [...wordsOf(spoken), wholly(spoken), exactKeyOf(text)],
    };
    known.set(id, made);
    return made;
  }

  /** A flat key such as `lora.eval/loss` is a path. Its last label can still be quoted as the whole key. */
  function keyLabels(key: string, path: readonly string[], isLeaf: boolean): Label[] {
    const numeric = NUMERIC.test(key.slice(0, 40));
    const parts = numeric ? [`${path.at(-1) ?? ""}=${key}`] : key.split(/\/|(?<!\d)\.|\.(?!\d)/, 12);
    return parts.map((part, at) => {
      const last = at === parts.length - 1;
      const made = label(last && isLeaf ? "leaf" : `${path.length + at}`, part);
      return last && part !== key ? { ...made, words: [...made.words, exactKeyOf(key)] } : made;
    });
  }

  function namesIn(row: JsonObject, axes: ReadonlySet<string> | "all"): Label[] {
    return Object.entries(row).flatMap(([key, field]) => {
      if (PARAMETERS.test(key) && isObject(field) && axes !== "all") return namesIn(field, "all");
      if (typeof field === "boolean") return field ? [label(key, key)] : [];
      if (key === "commit" || (typeof field !== "string" && typeof field !== "number")) return [];
      if (numberIn(field) === null)
        return NAME.test(key) || `${field}`.length < 80 ? [label(key, `${field}`)] : [];
      const names = axes === "all" || axes.has(key) || PARAMETER.test(key) || NAME.test(key);
      return names ? [label(key, `${field}`, `${key}=${field}`)] : [];
    });
  }

  function visit(node: unknown, labels: Label[], path: string[], axes: ReadonlySet<string>): void {
    if (path.length > MAX_DEPTH) return;
    const value = numberIn(node);
    if (value !== null) {
      const keys = path.filter(Boolean);
      const leaf = keys.at(-1) ?? "";
      const setting = PARAMETER.test(leaf) || keys.some((key) => PARAMETERS.test(key));
      const kind = setting ? "setting" : (KINDS.find(([, pattern]) => pattern.test(leaf))?.[0] ?? "plain");
      const metric = labels.find(({ id }) => id.startsWith("metric\n"))?.text ?? "";
      const own = kind === "plain" ? leaf.split(/[./]/).at(-1) : keys.slice(-2).join(".");
      values.push({ value, labels, series: `${metric} ${own}`, kind });
    } else if (Array.isArray(node)) {
      const shared = axesOf(node);
      const [first] = node;
      const named = typeof first === "string" && numberIn(first) === null ? [label("", first)] : [];
      for (const item of node) visit(item, [...labels, ...named], [...path, ""], shared);
    } else if (isObject(node)) {
      // At the top, text describes the whole file, and so tells no value from another.
      const names = [...labels, ...(path.length > 0 ? namesIn(node, axes).slice(0, 24) : [])];
      const entries = Object.entries(node);
      const total = numberIn(entries.find(([key]) => KINDS[0][1].test(key))?.[1]);
      for (const [key, child] of entries) {
        const part = numberIn(child);
        const own = [...names, ...keyLabels(key, path, part !== null)];
        const counted = total && part !== null && Number.isInteger(part) && part <= total;
        if (
          !counted ||
          PARAMETER.test(key) ||
          SCORE.test(key) ||
          KINDS.some(([, pattern]) => pattern.test(key))
        ) {
          visit(child, own, [...path, key], new Set());
          continue;
        }
        values.push({ value: part, labels: own, series: `${key}${COUNT}`, kind: "plain" });
        values.push({ value: part / total, labels: own, series: `${key} share`, kind: "plain" });
      }
    }
  }

  visit(results, [], [], new Set());
  const larger = new Set(values.filter(({ value }) => Math.abs(value) > 1).map(({ series }) => series));
  for (const value of values)
    value.isFraction = !larger.has(value.series) && !/pct|percent|%/i.test(value.series);
  return values;
}

/** Numeric fields whose values each repeat equally often were swept, not measured. */
function axesOf(rows: readonly unknown[]): Set<string> {
  const [first] = rows;
  const keys = isObject(first) ? Object.keys(first).slice(0, 24) : [];
  return new Set(
    keys.filter((key) => {
      const counts = new Map<unknown, number>();
      for (const row of rows) if (isObject(row)) counts.set(row[key], (counts.get(row[key]) ?? 0) + 1);
      return counts.size > 1 && counts.size <= rows.length / 2 && new Set(counts.values()).size === 1;
    }),
  );
}

function numberIn(node: unknown): number | null {
  const numeric = typeof node === "string" && node.length < 40 && NUMERIC.test(node.trim());
  const value = numeric ? Number.parseFloat(node) : node;
  return typeof value === "number" && Number.isFinite(value) ? value : null;
}
