import { armsOf } from "../protocol/results/arms.ts";
import { metricLabels, rowLabels } from "../protocol/results/labels.ts";
import type { Results } from "../protocol/results/read-results.ts";
import { tableOfReleased } from "../protocol/results/released-results.ts";
import { runResultsSchema } from "../protocol/results/run-results.ts";
import type { Mean, Summary } from "../protocol/results/summary.ts";
import { type ResultsTable, tableSchema } from "../protocol/results/table.ts";
import { groupOf, listsOf } from "../protocol/results/write-results.ts";
import { readDocument } from "./document.ts";

// What the numbers of a write-up are traced to. Arms and metrics have the labels under which epm shows them.

/** In a larger table, only the metrics that the text names are traced. */
const MOST_VALUES = 20_000;

/** Without the table, that is the summary, whose every mean was worked out from the table. */
export function evidenceOf(results: Results, text: string): object {
  const table = results.table();
  const numbers = typeof table === "string" ? ofSummary(results.summary()) : ofTable(table, text);
  return { gpuHours: results.gpuHours, ...numbers };
}

/** epm's own `table.json` and `results.json` are read as the bot reads them, and any other JSON as it is. */
export function evidenceOfFile(json: unknown, text: string): unknown {
  const table = tableSchema.safeParse(json).data;
  if (table) return ofTable(table, text);
  const results = runResultsSchema.safeParse(json).data;
  const listed = results && tableOfReleased(results);
  return listed ? { ...(json as object), ...ofTable(listed, text) } : json;
}

function ofTable(whole: ResultsTable, text: string): object {
  const table = withShownMetrics(whole, text);
  const arms = armsOf(table);
  const label = rowLabels(arms);
  return {
    ...listsOf(whole, 0),
    cells: listsOf(table, 0).cells,
    groups: arms.map((arm) => ({ ...groupOf(arm), name: label(arm), seeds: arm.cells.length })),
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

function ofSummary({ finished, criteria, stages, rankings }: Summary): object {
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
  return { cellCount: finished, criteria: criteria.shown, groups };
}
