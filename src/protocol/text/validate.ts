import { closest as nearest } from "fastest-levenshtein";
import * as z from "zod";
import { type Parsed, type Problem, shorten } from "./problems.ts";
import type { Path, YamlDocument } from "./yaml.ts";

const MAX_PROBLEMS = 8;

/** YAML scalars arrive as text; this reads one that is meant as a number. */
export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  const isDecimal = (value: unknown): boolean =>
    typeof value === "string" &&
    /^[-+]?(?:\d{1,15}(?:\.\d{0,25})?|\.\d{1,25})(?:e[-+]?\d{1,3})?$/i.test(value);
  return z.preprocess((value) => (isDecimal(value) ? Number(value) : value), schema);
}

export function positiveNumber(most: number, fix: string): z.ZodType<number> {
  return numeric(z.number(fix).positive(fix).max(most, fix));
}

export function wholeNumber(
  least: number,
  most: number,
  fix = `Give a whole number from ${least} to ${most}.`,
): z.ZodType<number> {
  return numeric(z.number(fix).int(fix).min(least, fix).max(most, fix));
}

export const trueOrFalse = z.preprocess(
  (value) => (typeof value === "string" && /^(?:true|false)$/i.test(value) ? /^t/i.test(value) : value),
  z.boolean("Write `true` or `false`."),
);

/** A map that rejects unknown keys. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== "unrecognized_keys") return `Write a map with the keys ${quoted(known)}.`;
      return issue.keys.map((key) => unknownKeyFix(key, known)).join("\n");
    },
  });
}

function unknownKeyFix(key: string, known: readonly string[]): string {
  const meant = closest(key, known);
  return meant ? `Did you mean \`${meant}\`?` : `Remove it, or use one of ${quoted(known)}.`;
}

export function quoted(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

/** The name that `word` was probably meant to be, or else all of them. */
export function suggested(word: string, known: readonly string[]): string {
  return quoted([closest(word, known) ?? known].flat());
}

/** The known name that differs only in case, punctuation, letter order or one letter. */
export function closest(word: string, known: readonly string[]): string | undefined {
  const letters = (name: string): string[] => [
    ...name
      .slice(0, 60)
      .toLowerCase()
      .replace(/[^a-z0-9]/g, ""),
  ];
  const surplus = (from: string[], other: string[]): number =>
    other.reduce(
      (rest, letter) => (rest.includes(letter) ? rest.toSpliced(rest.indexOf(letter), 1) : rest),
      from,
    ).length;
  const near = known.filter(
    (name) => surplus(letters(name), letters(word)) <= 1 && surplus(letters(word), letters(name)) <= 1,
  );
  // `cells_per_gpu` and `gpus_per_cell` have the same letters.
  return near.length > 1 ? nearest(word.slice(0, 60), near) : near[0];
}

/** Every error message in a schema is worded as the fix; what is wrong is derived here. */
export function validate<Value>(document: YamlDocument, schema: z.ZodType<Value>): Parsed<Value> {
  const result = schema.safeParse(document.data, { reportInput: true });
  if (result.success) return { ok: true, value: result.data };
  const problems = result.error.issues.flatMap((issue) => describe(issue, [], document));
  return { ok: false, problems: problems.slice(0, MAX_PROBLEMS).sort((a, b) => a.line - b.line) };
}

function describe(issue: z.core.$ZodIssue, parent: Path, document: YamlDocument): Problem[] {
  const path = [...parent, ...issue.path];
  const at = (where: Path, message: string, fix: string): Problem =>
    problemAt(document.lineOf, where, message, fix);
  switch (issue.code) {
    case "unrecognized_keys": {
      const fixes = issue.message.split("\n");
      return issue.keys.map((key, index) => at([...path, key], "Unknown key.", fixes[index] ?? ""));
    }
    case "invalid_key":
      return [at(path, "This name is not allowed.", issue.issues[0]?.message ?? issue.message)];
    case "invalid_union": {
      // The branch of the right shape knows best what is wrong inside it.
      const branch = issue.errors.find((found) =>
        found.every((inner) => inner.path.length > 0 || inner.code !== "invalid_type"),
      );
      if (branch) return branch.flatMap((inner) => describe(inner, path, document));
      break;
    }
    case "custom":
      return [at(path, String(issue.params?.problem ?? "This is not allowed."), issue.message)];
  }
  const missing = issue.input === undefined || issue.input === null;
  return [at(path, missing ? "A value is missing." : "This value is not allowed.", issue.message)];
}

export function problemAt(lineOf: (path: Path) => number, path: Path, message: string, fix: string): Problem {
  return { line: lineOf(path), ...(path.length > 0 && { key: shorten(path.join("."), 80) }), message, fix };
}

export function complain(context: z.RefinementCtx, path: Path, problem: string, fix: string): void {
  context.addIssue({ code: "custom", path: [...path], message: fix, params: { problem } });
}
