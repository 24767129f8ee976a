import { summaryOfCut, tableOfReleased } from "./released-results.ts";
import { type RunHeader, type RunResults, runResultsSchema } from "./run-results.ts";
import { summarize } from "./summarize.ts";
import type { Summary } from "./summary.ts";
import { decodeTable, type ResultsTable, TABLE_FILE } from "./table.ts";

/** A file of the repository, or null if that commit has none. */
export type ReadFile = (commit: string, path: string) => Buffer | null;

/** Why there is no table: it is not on the results branch, or the file there is not the one that was pinned. */
export type NoTable = "not-pushed" | "gone" | "changed";

/** A run's results. The results branch is read only for what the marker lacks, and only when that is asked for. */
export interface Results extends RunHeader {
  summary(): Summary;
  table(): ResultsTable | NoTable;
}

const tables = new WeakMap<object, ResultsTable | null>();
const summaries = new WeakMap<ResultsTable, Summary>();

export function pathBeside({ results }: { readonly results: string }, name: string): string {
  return results.replace(/[^/]*$/, name);
}

export function tablePath(published: { readonly results: string }): string {
  return pathBeside(published, TABLE_FILE);
}

/** The one reader of what a marker hides. */
export function readResults(hidden: RunResults, readFile: ReadFile = () => null): Results {
  const { commit, gpuHours, inputs, published, table: pin } = hidden;

  function table(): ResultsTable | NoTable {
    const own = once(tables, hidden, () => {
      if (!pin) return tableOfReleased(hidden);
      return "text" in pin ? decodeTable(pin.text, pin.sha256) : null;
    });
    if (own) return own;
    if (!published) return "not-pushed";
    const file = readFile(published.commit, pin ? tablePath(published) : published.results);
    if (!file) return "gone";
    const read = once(tables, file, () => (pin ? decodeTable(file, pin.sha256) : wholeOfCut(hidden, file)));
    return read ?? "changed";
  }

  function summary(): Summary {
    if (pin && "summary" in pin) return pin.summary;
    const whole = table();
    return typeof whole === "string" ? summaryOfCut(hidden) : once(summaries, whole, () => summarize(whole));
  }

  return { commit, gpuHours, inputs, published, summary, table };
}

/** Such a marker has no hash, so the file is held to its commit and to what the marker does have. */
function wholeOfCut(cut: RunResults, file: Buffer): ResultsTable | null {
  try {
    const whole = runResultsSchema.parse(JSON.parse(file.toString()));
    const known = new Set(whole.cells.map((cell) => JSON.stringify(cell)));
    const agrees =
      whole.cellCount === cut.cellCount && cut.cells.every((cell) => known.has(JSON.stringify(cell)));
    return agrees ? tableOfReleased(whole) : null;
  } catch {
    return null;
  }
}

function once<Key extends object, Value>(known: WeakMap<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}
