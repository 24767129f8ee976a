import * as z from "zod";
import { csvValue } from "../protocol/metrics/csv.ts";
import { attempt } from "../protocol/metrics/read-metrics.ts";
import { armsOf } from "../protocol/results/arms.ts";
import { metricLabels, rowLabels } from "../protocol/results/labels.ts";
import { type Results, readResults } from "../protocol/results/read-results.ts";
import { runResultsSchema } from "../protocol/results/run-results.ts";
import { summarize } from "../protocol/results/summarize.ts";
import type { Mean, Summary } from "../protocol/results/summary.ts";
import { type ResultsTable, type Row, rowSchema, tableSchema } from "../protocol/results/table.ts";
import { groupOf, listsOf } from "../protocol/results/write-results.ts";
import type { ArmResult } from "../protocol/statistics/comparison.ts";
import { listOfRows, rowOf } from "../protocol/statistics/rows.ts";
import { readDocument } from "./document.ts";

// What the numbers of a write-up are traced to. Arms and metrics have the labels under which epm shows them.

/** In a larger table, only the metrics that the text names are traced. */
const MOST_VALUES = 20_000;

const cellsSchema = z.object({
  cells: z.array(rowSchema),
  comparison: tableSchema.shape.comparison.nullish(),
});

export class Evidence {
  private summed: Summary | null | undefined;

  private constructor(
    /** What references are filled in from. */
    readonly table: ResultsTable | null,
    /** What typed numbers are traced to, beside a table that is epm's own. */
    private readonly others: unknown,
    private readonly isOwn: boolean,
    /** The built-in write-up, where it is not made from a summary. */
    readonly ownText = "",
  ) {}

  static ofValues(values: object, ownText: string): Evidence {
    return new Evidence(null, values, false, ownText);
  }

  /** Without the table, there is the summary, whose every mean was worked out from it. */
  static ofResults(results: Results): Evidence {
    const table = results.table();
    const { gpuHours } = results;
    const evidence =
      typeof table === "string"
        ? new Evidence(null, { gpuHours, ...ofSummary(results.summary()) }, false)
        : new Evidence(table, { gpuHours }, true);
    evidence.summed = results.summary();
    return evidence;
  }

  /** epm's own files are read as the bot reads them. Any other is taken as it is, and its rows, if it has any, as cells. */
  static ofFiles(files: readonly (readonly [name: string, data: unknown])[]): Evidence {
    const tables = files.map(([, data]) => ownTable(data));
    const own = tables.find((table) => table !== null);
    const others = files.filter((_, at) => tables[at] !== own);
    if (own) {
      const { gpuHours } = (files[tables.indexOf(own)]?.[1] ?? {}) as { gpuHours?: unknown };
      return new Evidence(own, { gpuHours, ...Object.fromEntries(others) }, true);
    }
    const rows = others.map(([, data]) => tableOfRows(data)).find((table) => table !== null);
    return new Evidence(
      rows ?? null,
      others.length === 1 ? others[0]?.[1] : Object.fromEntries(others),
      false,
    );
  }

  get summary(): Summary | null {
    this.summed ??= this.table && this.isOwn ? summarize(this.table) : null;
    return this.summed;
  }

  valuesFor(text: string): unknown {
    return this.table && this.isOwn
      ? { ...(this.others as object), ...ofTable(this.table, text) }
      : this.others;
  }
}

/** `table.json`, `results.json`, or what `epm results --json` prints. */
function ownTable(data: unknown): ResultsTable | null {
  const table = tableSchema.safeParse(data).data;
  if (table) return table;
  const results = runResultsSchema.safeParse(data).data;
  const comparison = cellsSchema.pick({ comparison: true }).safeParse(data).data?.comparison ?? undefined;
  if (results) {
    const whole = readResults(results).table();
    return typeof whole === "string" ? null : { comparison, ...whole };
  }
  const cells = cellsSchema.safeParse(data).data?.cells;
  return cells?.length ? { format: 2, commit: "", criteria: {}, gated: [], cells, comparison } : null;
}

/** Any column can select rows, and any can be the metric. */
function tableOfRows(data: unknown): ResultsTable | null {
  const objects = listOfRows(data);
  const rows = objects && attempt(() => objects.map((object) => rowOf("", object)));
  if (!rows?.ok) return null;
  const cells = rows.value.map(({ fields, cell }, index): Row => {
    const metrics = [...fields].flatMap(([name, field]) => [[name, csvValue(field) ?? "no value"] as const]);
    const parameters = cell?.parameters ?? Object.fromEntries(fields);
    return {
      name: `row ${index + 1}`,
      stage: null,
      parameters,
      commit: null,
      state: "finished",
      metrics: Object.fromEntries(metrics),
    };
  });
  return { format: 2, commit: "", criteria: {}, gated: [], cells };
}

function ofTable(whole: ResultsTable, text: string): object {
  const table = withShownMetrics(whole, text);
  const arms = armsOf(table);
  const label = rowLabels(arms);
  const { comparison } = whole;
  const baselines = (comparison?.arms ?? [])
    .filter(({ verdict }) => verdict === "baseline")
    .map(({ parameters }) => Object.entries(parameters));
  const marked = <Item extends { parameters: Row["parameters"] }>(item: Item): Item =>
    baselines.some((pairs) => pairs.every(([key, value]) => item.parameters[key] === value))
      ? { ...item, baseline: true }
      : item;
  return {
    ...listsOf(whole, 0),
    cells: listsOf(table, 0).cells.map(marked),
    groups: arms.map((arm) => marked({ ...groupOf(arm), name: label(arm), seeds: arm.cells.length })),
    comparison: comparison?.arms
      .slice(0, MOST_VALUES / 10)
      .map((arm) => marked(ofComparedArm(arm.parameters, comparison.metric, arm))),
    files: whole.files,
  };
}

export function ofComparedArm(
  parameters: Row["parameters"],
  metric: string,
  arm: Omit<ArmResult, "parameters" | "against">,
) {
  const { mean, sd, n, difference, interval, p, pAdjusted, seedsNeeded } = arm;
  return {
    parameters,
    [metric]: { mean, sd, n, difference, low: interval?.[0], high: interval?.[1], p, pAdjusted, seedsNeeded },
  };
}

function withShownMetrics(table: ResultsTable, text: string): ResultsTable {
  const names = new Set<string>();
  let values = 0;
  for (const { metrics } of table.cells) {
    const own = Object.keys(metrics);
    values += own.length;
    for (const name of own) names.add(name);
  }
  const label = metricLabels(names);
  const isNamed = nameFinder(text);
  const traced = new Set([...names].filter((name) => values <= MOST_VALUES || isNamed(label(name))));
  const cells = table.cells.map((cell) => {
    const kept = Object.keys(cell.metrics).filter((name) => traced.has(name));
    return {
      ...cell,
      metrics: Object.fromEntries(kept.map((name) => [label(name), cell.metrics[name] ?? ""])),
    };
  });
  return { ...table, cells };
}

/** A metric is named if it is in code font, or the last word of its name is in the prose. */
function nameFinder(text: string): (label: string) => boolean {
  const wordsOf = (said: string): string[] => said.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const lines = readDocument(text);
  const spans = new Set(lines.flatMap((line) => line.spans.map((span) => wordsOf(span).join())));
  const prose = new Set(lines.flatMap((line) => wordsOf(line.prose)));
  return (label) => {
    const words = wordsOf(label);
    const last = words.findLast((word) => word !== "none" && /\p{L}/u.test(word));
    return spans.has(words.join()) || (last !== undefined && prose.has(last));
  };
}

function ofSummary({ finished, criteria, stages, rankings, answer }: Summary): object {
  const arms = new Map<string, { seeds: number; metrics: Map<string, Mean> }>();
  const add = (arm: string, seeds: number, metric: string, { mean, sd, n }: Mean): void => {
    const known = arms.get(arm) ?? { seeds, metrics: new Map() };
    known.metrics.set(metric, { mean, sd, n });
    arms.set(arm, known);
  };
  for (const { arms: view } of stages)
    for (const { label, seeds, values } of view.shown)
      for (const [at, mean] of values.entries()) if (mean) add(label, seeds, view.columns[at] ?? "", mean);
  for (const { metric, extremes } of rankings)
    for (const mean of Object.values(extremes ?? {})) add(mean.arm, mean.seeds, metric, mean);
  const groups = [...arms].map(([name, { seeds, metrics }]) => ({
    name,
    seeds,
    metrics: Object.fromEntries(metrics),
  }));
  return {
    cellCount: finished,
    criteria: criteria.shown,
    groups,
    comparison: answer?.arms.map((arm) => ofComparedArm({ name: arm.label }, answer.metric, arm)),
  };
}
