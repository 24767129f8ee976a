import { armsTable } from "../messages/results/answer-lines.ts";
import { paragraphs } from "../messages/text/format.ts";
import { BadReference, Resolver } from "../protocol/references/resolve.ts";
import { type Found, filled, findReferences, replaceReferences } from "../protocol/references/syntax.ts";
import { summarize } from "../protocol/results/summarize.ts";
import type { Summary } from "../protocol/results/summary.ts";
import type { ResultsTable } from "../protocol/results/table.ts";
import { postHocSentence } from "../protocol/statistics/answer.ts";
import { armTable } from "./draft/numbers.ts";

/** Each costs a pass over the table. */
const MOST_REFERENCES = 2_000;

/** A reference of a text, with what it should show, or what is wrong with it. */
export interface Evaluated extends Found {
  readonly value: string | { readonly code: string; readonly message: string };
}

export interface Filled {
  readonly text: string;
  /** References that showed something else before. */
  readonly changes: readonly { readonly reference: string; readonly from: string; readonly to: string }[];
}

export function evaluate(text: string, table: ResultsTable): Evaluated[] {
  const all = findReferences(text);
  if (all.length === 0) return [];
  const resolver = new Resolver(table);
  let summary: Summary | undefined;
  const known = new Map<string, Evaluated["value"]>();
  const compute = (body: string): Evaluated["value"] => {
    try {
      const resolved = resolver.resolve(body);
      if ("text" in resolved) return resolved.text;
      summary ??= summarize(table);
      return (
        tableValue(summary, resolved.table) ?? {
          code: "reference-no-value",
          message: "No arm has a number to show.",
        }
      );
    } catch (error) {
      if (error instanceof BadReference) return { code: error.code, message: error.message };
      throw error;
    }
  };
  return all.map((found, index) => {
    if (index >= MOST_REFERENCES)
      return {
        ...found,
        value: { code: "reference-invalid", message: `A text can have ${MOST_REFERENCES} references.` },
      };
    const value = known.get(found.body) ?? compute(found.body);
    known.set(found.body, value);
    const isAlone =
      lineBefore(text, found).trim() === "" &&
      /^[ \t\r]*(?:\n|$)/.test(text.slice(found.end, found.end + 99));
    if (typeof value === "string" && value.includes("\n") && !isAlone)
      return { ...found, value: { code: "reference-invalid", message: "Put a table on a line of its own." } };
    return { ...found, value };
  });
}

export function tableValue(
  { answer, stages }: Summary,
  which: { readonly stage: string | null } | "comparison",
): string | null {
  const stage = which === "comparison" ? undefined : stages.find(({ name }) => name === which.stage);
  const shown = stage
    ? armTable(stage)
    : answer && paragraphs(armsTable(answer), postHocSentence(answer.postHoc));
  return shown ? `\n\n${shown}\n\n` : null;
}

/**
 * The first line is the title, which can hide nothing, so it gets plain values. A reference that can no
 * longer be filled in loses its value, since that would be of other results.
 */
export function fill(text: string, table: ResultsTable): Filled {
  const values = new Map(evaluate(text, table).map(({ start, value }) => [start, value]));
  const changes = new Map<string, Filled["changes"][number]>();
  const result = replaceReferences(text, (found) => {
    const { body, shown, start } = found;
    const [value, reference] = [values.get(start), `{{ ${body} }}`];
    const to = typeof value === "string" ? value : null;
    if (shown !== null && !isSameValue(shown, to ?? ""))
      changes.set(
        body,
        to?.includes("\n")
          ? { reference, from: "a table", to: "a new table" }
          : { reference, from: shown, to: to ?? "nothing" },
      );
    if (to === null) return shown === null ? null : reference;
    if (shown !== null && isSameValue(shown, to)) return null;
    return /^# [^\n]*$/.test(text.slice(0, start)) ? to : filled(body, to, lineBefore(text, found));
  });
  return { text: result, changes: [...changes.values()] };
}

/** A browser sends a body with CRLF. */
export function isSameValue(shown: string, value: string): boolean {
  return shown.replaceAll("\r", "").trim() === value.trim();
}

function lineBefore(text: string, { start }: Found): string {
  return text.slice(start === 0 ? 0 : text.lastIndexOf("\n", start - 1) + 1, start);
}
