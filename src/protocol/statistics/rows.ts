import * as z from "zod";
import { csvValue, eachCsvRow } from "../metrics/csv.ts";
import { isJsonLines, isObject, isRows, type JsonObject, jsonLines, parseJson } from "../metrics/json.ts";
import { attempt, isTable } from "../metrics/read-metrics.ts";
import { METRICS_LIMITS, Unreadable, uniquelyNamed } from "../metrics/values.ts";
import { oneOf } from "../names.ts";
import { CELL_STATES } from "../results/table.ts";
import type { Parameters } from "../spec/cells.ts";
import type { Parsed } from "../text/problems.ts";

/** A run, or one example of a run, as a file has it. */
export interface Row {
  readonly source: string;
  readonly fields: ReadonlyMap<string, string>;
  /** Only `epm results` says which fields are parameters, and how and from what code each run ended. */
  readonly cell?: { readonly parameters: Parameters; readonly state: string; readonly commit: string };
}

export interface Rows {
  readonly rows: readonly Row[];
  readonly notes: readonly string[];
}

const cellSchema = z.object({
  stage: z.string().nullish(),
  parameters: z.custom<JsonObject>(isObject),
  commit: z.string().nullish(),
  state: z.string().default("finished"),
  metrics: z.custom<JsonObject>(isObject).nullish(),
});

/** CSV, JSON Lines, a JSON list of objects, or what `epm results` prints. */
export function readRows(source: string, text: string): Parsed<Rows> {
  return attempt(() => {
    if (!isTable(source, text)) return { rows: objectsOf(text).map((one) => rowOf(source, one)), notes: [] };
    const rows: Row[] = [];
    const notes = eachCsvRow(text, ({ fields }) => rows.push({ source, fields, cell: cellOfCsv(fields) }));
    return { rows, notes };
  });
}

/** The list of objects that `data` is, or the only one that it holds. */
export function listOfRows(data: unknown): JsonObject[] | null {
  const lists = (isObject(data) ? (data.cells ? [data.cells] : Object.values(data)) : [data]).filter(isRows);
  return lists.length === 1 ? (lists[0] ?? null) : null;
}

/** A file of JSON, JSON Lines or CSV, as data. */
export function readData(file: string, text: string): Parsed<unknown> {
  return attempt(() => {
    if (!isTable(file, text)) return jsonOf(text);
    const rows: JsonObject[] = [];
    eachCsvRow(text, ({ fields }) =>
      rows.push(Object.fromEntries([...fields].map(([name, field]) => [name, csvValue(field)]))),
    );
    return rows;
  });
}

function jsonOf(text: string): unknown {
  return isJsonLines(text) ? [...jsonLines(text)] : parseJson(text);
}

function objectsOf(text: string): JsonObject[] {
  const rows = listOfRows(jsonOf(text));
  if (rows) return rows;
  throw new Unreadable(
    "This is not one list of rows.",
    'Give an object for each run, as in [{"method": "sgd", "seed": 0, "accuracy": 0.9}].',
  );
}

export function rowOf(source: string, object: JsonObject): Row {
  const cell = "parameters" in object ? cellSchema.safeParse(object).data : undefined;
  if (!cell) return { source, fields: fieldsOf(object) };
  const parameters = Object.fromEntries(fieldsOf({ stage: cell.stage, ...cell.parameters }));
  const { state, commit } = cell;
  return { source, fields: fieldsOf(cell.metrics ?? {}), cell: { parameters, state, commit: commit ?? "" } };
}

function fieldsOf(object: JsonObject): Map<string, string> {
  return uniquelyNamed(flattened(object, "", 0)).named;
}

function* flattened(object: object, prefix: string, depth: number): Generator<[string, string]> {
  if (depth >= METRICS_LIMITS.depth)
    throw new Unreadable(`This is nested over ${METRICS_LIMITS.depth} deep.`, "Give flat rows.");
  for (const [key, value] of Object.entries(object)) {
    if (typeof value !== "object") {
      if (value !== undefined && value !== "") yield [prefix + key, String(value)];
    } else if (value !== null) yield* flattened(value, `${prefix}${key}.`, depth + 1);
  }
}

/** In `epm results --csv`, a cell's name, such as `lr=0.1,seed=0`, tells which columns are parameters. */
function cellOfCsv(fields: ReadonlyMap<string, string>): Row["cell"] {
  const [name, state] = [fields.get("name"), oneOf(CELL_STATES, fields.get("state"))];
  if (!name || !state) return undefined;
  const named = [...name.matchAll(/(?:^|[,/])([\w.-]+)=/g)].map(([, key = ""]) => key);
  if (named.length === 0 && !fields.has("stage")) return undefined;
  const parameters = ["stage", ...named].flatMap((key) => {
    // A spreadsheet would run some values as formulas, so they were written after an apostrophe.
    const value = (fields.get(`parameters.${key}`) ?? fields.get(key))?.replace(/^'(?=[-+=@])/, "");
    return value === undefined ? [] : [[key, value] as const];
  });
  return { parameters: Object.fromEntries(parameters), state, commit: fields.get("commit") ?? "" };
}
