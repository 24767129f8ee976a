import type { Curve } from "./curves.ts";

/** A finite number, or text such as `NaN` or a label. A missing value is absent. */
export type MetricValue = number | string;

export type Goal = "max" | "min";

export interface Metrics {
  readonly values: Map<string, MetricValue>;
  readonly curves: Map<string, Curve>;
  /** What was left out, renamed or chosen. These are plain text, and quote the user's names. */
  readonly notes: string[];
  /** The names that a JSON document gives as null or empty. */
  readonly blanks?: ReadonlySet<string>;
}

/** Past any of these, a file is refused whole. */
export const METRICS_LIMITS = { bytes: 100_000_000, values: 100_000, depth: 100, nameLength: 2000 } as const;

const LONGEST_TEXT = 100;
/** Leading zeros mark an identifier, such as `007`. */
const DECIMAL = /^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const WORDS = new Map<string, number>([
  ["true", 1],
  ["false", 0],
  ["nan", Number.NaN],
  ["-nan", Number.NaN],
  ["inf", Infinity],
  ["+inf", Infinity],
  ["infinity", Infinity],
  ["-inf", -Infinity],
  ["-infinity", -Infinity],
]);

/** Stops a reader. Its entry point turns this into a problem. */
export class Unreadable extends Error {
  readonly fix: string;
  readonly line: number;

  constructor(message: string, fix: string, line = 1) {
    super(message);
    this.fix = fix;
    this.line = line;
  }
}

export function noMetrics(): Metrics {
  return { values: new Map(), curves: new Map(), notes: [] };
}

/** `"0.91"` and `true` are numbers, so that criteria can judge them. Null and empty text are missing. */
export function metricValue(scalar: unknown): MetricValue | undefined {
  if (typeof scalar === "number") return Number.isFinite(scalar) ? scalar : String(scalar);
  if (typeof scalar === "boolean") return Number(scalar);
  if (typeof scalar !== "string") return undefined;
  // Not cut, because masking would miss the start of a secret.
  if (scalar.length > LONGEST_TEXT) return "too long to show";
  const text = scalar.trim();
  if (text === "") return undefined;
  if (DECIMAL.test(text) && Number.isFinite(Number(text))) return Number(text);
  const meaning = WORDS.get(text.toLowerCase());
  return meaning === undefined ? scalar : metricValue(meaning);
}

/** What a parameter's text means, whatever its spelling: `1e-3` is `0.001`, and `SGD` is `sgd`. */
export function meaningOf(text: string | undefined): MetricValue | undefined {
  return text && text.length <= LONGEST_TEXT ? metricValue(text.toLowerCase()) : text;
}

export function isNonFinite(value: MetricValue): boolean {
  return value === "NaN" || value === "Infinity" || value === "-Infinity";
}

/** `what` starts the sentence, as in "This is over 100 MB". */
export function tooMuch(what: string): Unreadable {
  return new Unreadable(
    `${what}, which is the most that epm reads.`,
    "Write the metrics to a file of their own.",
  );
}

export function checkLimits(name: string, countSoFar: number): void {
  if (countSoFar >= METRICS_LIMITS.values) throw tooMuch(`This has over ${METRICS_LIMITS.values} values`);
  if (name.length > METRICS_LIMITS.nameLength)
    throw new Unreadable(
      `The name ${quoted(name)} has over ${METRICS_LIMITS.nameLength} characters.`,
      "Use a shorter name.",
    );
}

/** Keeps every value, even where `{"a.b": 1}` and `{"a": {"b": 2}}` give one name. */
export function uniquelyNamed<Value>(entries: Iterable<readonly [string, Value]>): {
  named: Map<string, Value>;
  notes: string[];
} {
  const named = new Map<string, Value>();
  const copies = new Map<string, number>();
  for (const [name, value] of entries) {
    checkLimits(name, named.size);
    let free = name;
    while (named.has(free)) {
      copies.set(name, (copies.get(name) ?? 1) + 1);
      free = `${name} (${copies.get(name)})`;
    }
    named.set(free, value);
  }
  const note = `Several values are named ${listed([...copies.keys()])}. The later ones end in (2), (3) and so on.`;
  return { named, notes: copies.size > 0 ? [note] : [] };
}

/** A long name is left out and not cut, because masking would miss the start of a secret. */
export function quoted(name: string): string {
  return name.length > LONGEST_TEXT ? "(too long to show)" : `"${name}"`;
}

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, 5).map(quoted).join(", ");
  return names.length > 5 ? `${shown} and ${names.length - 5} more` : shown;
}
