import { failed, type Parsed } from "../text/problems.ts";
import { isJsonLines, jsonLines, parseJson } from "./json.ts";
import { readRows } from "./nested.ts";
import type { Best } from "./series.ts";
import { readTable } from "./table-metrics.ts";
import { readDocument } from "./tools.ts";
import { METRICS_LIMITS, type Metrics, tooMuch, Unreadable } from "./values.ts";

/** A file's values, curves and notes, or why it cannot be read. It is never read in part. */
export function readMetrics(file: string, text: string, best: Best = new Map()): Parsed<Metrics> {
  return attempt(() => {
    if (text.length > METRICS_LIMITS.bytes) throw tooMuch(`This is over ${METRICS_LIMITS.bytes / 1e6} MB`);
    if (text.trim() === "")
      throw new Unreadable("The file is empty.", "Check that the script closes the file before it exits.");
    if (isTable(file, text)) return readTable(text, best);
    if (/\.(?:jsonl|ndjson)$/i.test(file) || isJsonLines(text)) return readRows(jsonLines(text), best);
    return readDocument(parseJson(text), best);
  });
}

/** The content decides where the name does not, or misleads, as for a CSV log copied to `results.json`. */
export function isTable(file: string, text: string): boolean {
  if (/\.[ct]sv$/i.test(file)) return true;
  if (/^\s*[{[]/.test(text)) return false;
  return /\.(?:jsonl?|ndjson)$/i.test(file) ? /^[^\n,;\t]*[,;\t][^\n]*\n[^\n,;\t]*[,;\t]/.test(text) : true;
}

export function attempt<Value>(read: () => Value): Parsed<Value> {
  try {
    return { ok: true, value: read() };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return failed({ line: error.line, message: error.message, fix: error.fix });
  }
}
