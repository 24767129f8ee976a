import * as z from "zod";
import { meets } from "../spec/criteria.ts";
import { subjectOf } from "../spec/stages.ts";
import { pack, unpack } from "../text/packed.ts";

const parameters = z.record(z.string(), z.string());

const cell = z.object({
  name: z.string(),
  /** Where the spec has stages. It is among the parameters too, so that a write-up can name it. */
  stage: z.string().optional(),
  parameters,
  commit: z.string(),
  /** An earlier job made it. */
  kept: z.boolean().optional(),
  /** Finite numbers are numbers. Anything else, such as NaN or a label, is text. A missing value is absent. */
  metrics: z.record(z.string(), z.union([z.number(), z.string()])),
});

/** `sd` is the sample standard deviation, and null for a single value. */
const spread = z.object({
  mean: z.number(),
  sd: z.number().nullable(),
  min: z.number(),
  max: z.number(),
  n: z.number(),
});

/** The cells that differ only in their seed. */
const group = z.object({
  name: z.string(),
  stage: z.string().optional(),
  parameters,
  seeds: z.number(),
  metrics: z.record(z.string(), spread),
});

const criterion = z.object({
  metric: z.string(),
  rule: z.string(),
  met: z.number(),
  missing: z.number(),
  of: z.number(),
});

/**
 * A run's numbers. This is a stored format: it is hidden in the `results` marker, where `cells` and
 * `groups` are cut to fit, and is whole in `results.json` on the results branch.
 */
export const runResultsSchema = z.object({
  commit: z.string(),
  /** Of this job, of all the plan's jobs so far, and of the approval with its extensions. */
  gpuHours: z.object({ job: z.number(), used: z.number(), approved: z.number() }),
  cellCount: z.number(),
  groupCount: z.number(),
  cells: z.array(cell),
  groups: z.array(group),
  criteria: z.array(criterion),
  /** Cells that a writer gave up, and stages whose `if` did not hold. */
  notRunCount: z.number().default(0),
  notRun: z.array(z.object({ name: z.string(), reason: z.string() })).default([]),
  /** The job whose outputs each `epm://` input was. */
  inputs: z.array(z.object({ url: z.string(), jobs: z.array(z.string()) })).default([]),
  /** The paths of `results.json` and the figures, in a commit of the results branch. */
  published: z.object({ commit: z.string(), results: z.string(), figures: z.array(z.string()) }).nullable(),
});

export type RunResults = z.output<typeof runResultsSchema>;
export type CellResult = z.output<typeof cell>;
export type Group = z.output<typeof group>;
export type Spread = z.output<typeof spread>;

export function isSeed(parameter: string): boolean {
  return /(?:^|[_.+-])seed(?:_everything)?$/i.test(parameter);
}

export function groupOverSeeds(cells: readonly CellResult[]): Group[] {
  const members = new Map<string, { parameters: Group["parameters"]; cells: CellResult[] }>();
  for (const one of cells) {
    const shared = Object.entries(one.parameters).filter(([name]) => !isSeed(name));
    const key = JSON.stringify([one.stage, shared.toSorted()]);
    const found = members.get(key) ?? { parameters: Object.fromEntries(shared), cells: [] };
    found.cells.push(one);
    members.set(key, found);
  }
  return [...members.values()].map(({ parameters, cells }) => {
    const names = [...new Set(cells.flatMap(({ metrics }) => Object.keys(metrics)))];
    const spreads = names.flatMap((name) => {
      const values = cells.map(({ metrics }) => metrics[name]).filter((value) => typeof value === "number");
      return values.length > 0 ? [[name, spreadOf(values)] as const] : [];
    });
    const name =
      Object.entries(parameters)
        .map((pair) => pair.join("="))
        .join(",") || "all cells";
    const finite = spreads.filter(([, { mean, sd }]) => Number.isFinite(mean + (sd ?? 0)));
    return {
      name,
      stage: cells[0]?.stage,
      parameters,
      seeds: cells.length,
      metrics: Object.fromEntries(finite),
    };
  });
}

function spreadOf(values: readonly number[]): Spread {
  const n = values.length;
  const [min, max] = [Math.min(...values), Math.max(...values)];
  // Equal values must give exactly that value and no spread, whatever rounding the sum has.
  if (min === max) return { mean: min, sd: n > 1 ? 0 : null, min, max, n };
  const mean = values.reduce((sum, value) => sum + value, 0) / n;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { mean, sd: Math.sqrt(squares / (n - 1)), min, max, n };
}

/**
 * Judges the cells of the stage that a key names; without one, those of every stage that reports the
 * metric. A cell without the metric, or one that never ran, does not meet the rule and is counted apart.
 */
export function judgeCriteria(
  criteria: Readonly<Record<string, string>>,
  cells: readonly Pick<CellResult, "stage" | "metrics">[],
  stages: readonly string[] = [],
): RunResults["criteria"] {
  return Object.entries(criteria).map(([key, rule]) => {
    const { stage, metric } = subjectOf(key, stages);
    const reporting = new Set(
      cells.filter(({ metrics }) => Object.hasOwn(metrics, metric)).map((one) => one.stage),
    );
    const judged = cells.filter((one) =>
      stage ? one.stage === stage : reporting.size === 0 || reporting.has(one.stage),
    );
    const values = judged.map(({ metrics }) => metrics[metric]).filter((value) => typeof value === "number");
    const met = values.filter((value) => meets(value, rule)).length;
    return { metric: key, rule, met, missing: judged.length - values.length, of: judged.length };
  });
}

export function hideResults(results: RunResults): string {
  return `<!-- epm-results 1 ${pack(results)} -->`;
}

/** Null for a marker that a person wrote, which has no numbers that epm can vouch for. */
export function hiddenResults(markerBody: string): RunResults | null {
  const payload = /^<!-- epm-results 1 ([\w+/=]+) -->$/m.exec(markerBody)?.[1];
  return (payload && runResultsSchema.safeParse(unpack(payload)).data) || null;
}
