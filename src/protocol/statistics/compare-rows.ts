import { csvValue } from "../metrics/csv.ts";
import { findMetric } from "../metrics/find-metric.ts";
import { axisRank } from "../metrics/series.ts";
import { listed, quoted } from "../metrics/values.ts";
import { isSeed } from "../results/arms.ts";
import type { Parameters } from "../spec/cells.ts";
import { keyOf } from "../spec/cells.ts";
import { groupBy } from "../text/group-by.ts";
import { inferArmColumns } from "./arm-columns.ts";
import { type Compared, comparisonOf, tryComparing } from "./compare.ts";
import { armName, CannotCompare, type Observation, type Question } from "./comparison.ts";
import type { Row } from "./rows.ts";

/** A parameter that any row can be given, for arms that are each in a file or an issue of their own. */
const SOURCE = "source";

interface Prepared {
  readonly cells: readonly Observation[];
  readonly question: Question;
  readonly notes: readonly string[];
}

/** `compare`, for the rows of files, with names as they were typed on a command line. */
export function compareRows(rows: readonly Row[], asked: Question): Compared {
  return tryComparing(() => {
    const { cells, question, notes } = prepare(rows, asked);
    const comparison = comparisonOf(cells, question);
    return { ...comparison, notes: [...comparison.notes, ...notes] };
  });
}

function prepare(all: readonly Row[], asked: Question): Prepared {
  if (all.length === 0) throw new CannotCompare("There are no rows to compare.");
  const columns = namesOf(all, ({ fields }) => fields.keys());
  const declared = namesOf(all, ({ cell }) => Object.keys(cell?.parameters ?? {}));
  const settings = [...new Set([...declared, ...(all.every(({ cell }) => cell) ? [] : columns)])];
  const setting = (name: string): string => (name === SOURCE ? name : column(settings, name));
  const question: Question = {
    ...asked,
    metric: column(columns, asked.metric),
    by: asked.by?.map(setting),
    unit: asked.unit && column(columns, asked.unit),
    baseline:
      asked.baseline &&
      Object.fromEntries(Object.entries(asked.baseline).map(([name, value]) => [setting(name), value])),
  };
  const rows = ofReportingStages(all, question.metric);
  const named = [...new Set([...(question.by ?? []), ...Object.keys(question.baseline ?? {})])];
  const flat = rows.filter(({ cell }) => !cell);
  const found = flatParameters(flat, question, named);
  const spell = speller();
  const cells = rows.map((row): Observation => {
    const own = found.names.flatMap((name) => (row.fields.has(name) ? [[name, row.fields.get(name)]] : []));
    const parameters = row.cell?.parameters ?? spell(Object.fromEntries(own));
    const source = named.includes(SOURCE) && { [SOURCE]: parameters[SOURCE] ?? row.source };
    return { parameters: { ...parameters, ...source }, value: valueOfRow(row, question.metric) };
  });
  if (cells.every(({ value }) => typeof value !== "number"))
    throw new CannotCompare(
      `${quoted(question.metric)} has no number in any row, only ${listed([...new Set(cells.map(({ value }) => String(value)))])}.`,
    );
  const commits = [...new Set(rows.flatMap(({ cell }) => (cell?.commit ? [cell.commit.slice(0, 7)] : [])))];
  const notes = [
    ...found.notes,
    ...(commits.length > 1 ? [`The cells ran different code: commits ${listed(commits)}.`] : []),
    ...(rows.length < all.length
      ? [`Stages that never report ${quoted(question.metric)} are left out.`]
      : []),
  ];
  const withBaseline = { ...question, by: question.by && named };
  return {
    cells: question.unit ? byExample(rows, cells, question.unit) : cells,
    question: withBaseline,
    notes,
  };
}

function namesOf(rows: readonly Row[], namesOfRow: (row: Row) => Iterable<string>): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name of namesOfRow(row)) names.add(name);
  return [...names];
}

function column(names: readonly string[], wanted: string): string {
  const found = findMetric(names, wanted);
  if (found !== undefined) return found;
  const alike = names.filter((name) => name.toLowerCase().includes(wanted.toLowerCase().slice(0, 3)));
  throw new CannotCompare(
    `No row has ${quoted(wanted)}. The rows have ${listed([...new Set([...alike, ...names])])}.`,
  );
}

function ofReportingStages(rows: readonly Row[], metric: string): Row[] {
  const stageOf = ({ cell }: Row): string | undefined => cell?.parameters.stage;
  const reporting = new Set(rows.filter(({ fields }) => fields.has(metric)).map(stageOf));
  return rows.filter((row) => stageOf(row) === undefined || reporting.has(stageOf(row)));
}

function flatParameters(
  rows: readonly Row[],
  { metric, unit, by }: Question,
  named: readonly string[],
): { names: string[]; notes: string[] } {
  if (rows.length === 0) return { names: [], notes: [] };
  const columns = namesOf(rows, ({ fields }) => fields.keys());
  const seeds = columns.filter((name) => isSeed(name) && !by?.includes(name));
  const repeats = [...seeds, ...(unit ? [unit] : [])];
  const others = columns.filter((name) => ![metric, "state", ...repeats, ...named].includes(name));
  const sourced = named.includes(SOURCE)
    ? rows.map((row) => ({ ...row, fields: new Map([[SOURCE, row.source], ...row.fields]) }))
    : rows;
  const inferred = inferArmColumns(sourced, others, { settings: named, repeats });
  const unseeded =
    seeds.length === 0 && !unit ? ["There is no seed column, so each row counts as a seed."] : [];
  if (by) {
    const step = inferred?.find((name) => axisRank(name) !== null && !named.includes(name));
    if (step)
      throw new CannotCompare(
        `Each run has a row for each ${quoted(step)}. Keep one row a run, or add ${quoted(step)} to --by.`,
      );
    return { names: [...((repeats.length > 0 && inferred) || named), ...seeds], notes: unseeded };
  }
  if (!inferred)
    throw new CannotCompare(
      `It is not clear which columns tell the arms apart. Name them with --by, from ${listed([...named, ...others, SOURCE])}.`,
    );
  const note = `Arms are told apart by ${inferred.map(quoted).join(", ")}. To change that, use --by.`;
  return { names: [...inferred, ...seeds], notes: [note, ...unseeded] };
}

/** `1e-3` and `0.001` are one setting, under the spelling that comes first. `3.1` and `3.10` may be versions. */
function speller(): (parameters: Parameters) => Parameters {
  const first = new Map<string, string>();
  const spell = (name: string, text: string): string => {
    const isPlain = /^[-+]?(?:0\.\d+|\d{1,15}(?:\.0+)?|[\d.]{1,15}e[-+]\d+)$/i.test(text);
    const key = JSON.stringify([name, isPlain ? csvValue(text) : text]);
    if (!first.has(key)) first.set(key, text);
    return first.get(key) ?? text;
  };
  return (parameters) =>
    Object.fromEntries(Object.entries(parameters).map(([name, text]) => [name, spell(name, text)]));
}

function valueOfRow({ fields, cell }: Row, metric: string): number | string {
  const state = cell?.state ?? fields.get("state") ?? "";
  if (cell ? state !== "finished" : /^(?:failed|dropped|pruned|skipped|crashed|killed|running)$/i.test(state))
    return state;
  return csvValue(fields.get(metric)) ?? "no value";
}

/** Joins the rows of each run, which have one example each. */
function byExample(rows: readonly Row[], cells: readonly Observation[], unit: string): Observation[] {
  const examples = cells.map((cell, index) => ({ ...cell, id: rows[index]?.fields.get(unit) }));
  return [...groupBy(examples, ({ parameters }) => keyOf(parameters)).values()].map((members) => {
    const [{ parameters }] = members;
    const values = new Map<string, number>();
    for (const { id, value } of members) {
      if (id === undefined)
        throw new CannotCompare(`A row of ${armName(parameters)} has no ${quoted(unit)}.`);
      if (values.has(id))
        throw new CannotCompare(
          `${armName(parameters)} has the example ${quoted(id)} twice. Remove the repeat, or add to --by what tells them apart.`,
        );
      values.set(id, typeof value === "number" ? value : Number.NaN);
    }
    return { parameters, value: 0, examples: values };
  });
}
