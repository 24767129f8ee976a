import { code } from "../messages/text/escape.ts";
import { findReferences } from "../protocol/references/syntax.ts";
import type { ResultsTable } from "../protocol/results/table.ts";
import { REFERENCE } from "./document.ts";
import { type Evaluated, evaluate, isSameValue } from "./fill.ts";
import type { CheckedNumber, ResultFinding } from "./types.ts";

interface CheckedReferences {
  /** With the same lines, and each reference's value marked, so that it is not traced as a typed number. */
  readonly text: string;
  readonly findings: ResultFinding[];
  readonly numbers: CheckedNumber[];
}

const NO_TABLE = {
  code: "reference-no-table",
  message: "It cannot be filled in without a table of results.",
};

/** Holds each reference to exactly what it stands for. One that is not filled in yet passes if it can be. */
export function checkReferences(text: string, table: ResultsTable | null): CheckedReferences {
  const all: Evaluated[] = table
    ? evaluate(text, table)
    : findReferences(text).map((found) => ({ ...found, value: NO_TABLE }));
  const checked = { text: "", findings: [] as ResultFinding[], numbers: [] as CheckedNumber[] };
  let [from, line] = [0, 1];
  for (const { start, end, body, shown, value } of all) {
    line += text.slice(from, start).split("\n").length - 1;
    const source = `{{ ${body} }}`;
    const said = shown ?? (typeof value === "string" ? value : "");
    const isTable = said.includes("\n");
    const wrong = table || shown === null ? problemOf(shown, value) : null;
    const status = wrong ? "contradicted" : table ? "confirmed" : "unconfirmed";
    checked.numbers.push({ line, text: isTable ? "a table" : said || source, status, source });
    if (wrong)
      checked.findings.push({ code: wrong.code, line, message: `${code(source)}: ${wrong.message}` });
    const breaks = text.slice(start, end).replace(/[^\n]/g, "");
    checked.text += text.slice(from, start) + (isTable ? breaks : REFERENCE + said + REFERENCE);
    [from, line] = [end, line + breaks.length];
  }
  return { ...checked, text: checked.text + text.slice(from) };
}

function problemOf(
  shown: string | null,
  value: Evaluated["value"],
): { code: string; message: string } | null {
  if (typeof value !== "string") return value;
  if (shown === null || isSameValue(shown, value)) return null;
  const message = value.includes("\n")
    ? "This table is not that of the results."
    : `It shows ${code(shown, 60)}, and the results give ${code(value)}.`;
  return { code: "reference-stale", message: `${message} Fill it in again.` };
}
