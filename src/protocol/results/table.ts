import { hash } from "node:crypto";
import * as z from "zod";
import type { MetricValue } from "../metrics/values.ts";
import { comparisonSchema } from "../statistics/comparison.ts";

export const CELL_STATES = ["finished", "failed", "dropped", "pruned", "skipped"] as const;
export const TABLE_FILE = "table.json";
export const CURVES_FILE = "curves.json";
/** Over all of a run's cells. */
export const MOST_VALUES = 5_000_000;

export type CellMetrics = Readonly<Record<string, MetricValue>>;

/** Not `z.record`, which would copy a million values and lose one named `__proto__`. */
export const cellMetricsSchema = z.custom<CellMetrics>(
  (value) =>
    typeof value === "object" &&
    value !== null &&
    Object.values(value).every((one) => typeof one === "string" || Number.isFinite(one)),
);

/** The last report of a cell that was pruned. A value that is not finite is text. */
export const prunedSchema = z.object({
  metric: z.string(),
  step: z.number(),
  value: z.union([z.number(), z.string()]),
  /** Its last step, if it said so. */
  total: z.number().optional(),
});

export const keptStepSchema = z.object({
  name: z.string(),
  commit: z.string(),
  issue: z.number().optional(),
  gpuSeconds: z.number(),
});

export const rowSchema = z.object({
  name: z.string(),
  /** Null where the spec has no stages. */
  stage: z.string().nullable(),
  parameters: z.record(z.string(), z.string()),
  /** The code that made its values. Null if it has none. */
  commit: z.string().nullable(),
  state: z.enum(CELL_STATES),
  /** An earlier job made it. */
  kept: z.boolean().optional(),
  /** The other issue that made it. */
  reusedFrom: z.number().optional(),
  /** Another commit than the table's made it, and the code of its steps is the same in both. */
  sameCode: z.boolean().optional(),
  /** What its steps were charged, without any attempt that failed or was stopped. */
  gpuSeconds: z.number().optional(),
  /** Its steps that an earlier job had done. `issue` is there if that was another's. */
  keptSteps: z.array(keptStepSchema).optional(),
  pruned: prunedSchema.optional(),
  /** Why it did not finish. */
  reason: z.string().optional(),
  /** What had become of a dropped cell. Absent where that is not known. */
  before: z.enum(["failed", "stopped", "not-started"]).optional(),
  metrics: cellMetricsSchema,
  /** What the reader of its metrics renamed, left out or could not read. */
  notes: z.array(z.string()).optional(),
});

/** Some arms' mean curves, at evenly spaced points of the range that they share. */
export const overlaySchema = z.object({
  metric: z.string(),
  axis: z.string(),
  from: z.number(),
  to: z.number(),
  /** Some curve goes on outside that range. */
  isCut: z.boolean(),
  arms: z.array(z.object({ label: z.string(), values: z.array(z.number()) })),
  armCount: z.number(),
});

/** Every cell of the spec, in its order, with every value. This is a stored format. */
export const tableSchema = z.object({
  format: z.literal(2),
  /** Of the job that ended the run. Each cell has its own. */
  commit: z.string(),
  criteria: z.record(z.string(), z.string()),
  /** The metrics that a `require`, `if`, `prune` or `from` names, each as `stage.metric` where there are stages. */
  gated: z.array(z.string()),
  /** The goals that a `prune` or a `from` gives its metric. */
  goals: z.record(z.string(), z.enum(["max", "min"])).optional(),
  /** For each stage with `from`, the stage whose winners it ran. */
  from: z.record(z.string(), z.string()).optional(),
  /** The metrics whose names the spec's commands or its `metrics` hold. */
  mentioned: z.array(z.string()).optional(),
  /** The answer to the spec's `compare`, and the stage that it is about. */
  comparison: comparisonSchema.extend({ stage: z.string().nullable() }).optional(),
  /** Pins `curves.json`. */
  curves: z.object({ sha256: z.string(), overlay: overlaySchema.nullable() }).optional(),
  /** What the cells could read, and a digest of each stage's commands. A later issue's baseline is held to them. */
  origin: z.object({ inputs: z.array(z.string()), commands: z.record(z.string(), z.string()) }).optional(),
  /** The small CSV and JSON files of stages with one cell, by `STAGE/PATH`, for the result check. */
  files: z.record(z.string(), z.unknown()).optional(),
  /** What may make the values other than they seem. */
  warnings: z.array(z.string()).optional(),
  cells: z.array(rowSchema),
});

export type ResultsTable = z.output<typeof tableSchema>;
export type Overlay = z.output<typeof overlaySchema>;
export type Row = z.output<typeof rowSchema>;

export function isFinished({ state }: Row): boolean {
  return state === "finished";
}

export function isPruned({ state }: Row): boolean {
  return state === "pruned";
}

export function valueIn({ metrics }: Pick<Row, "metrics">, metric: string): MetricValue | undefined {
  return Object.hasOwn(metrics, metric) ? metrics[metric] : undefined;
}

export function stagesIn({ cells }: ResultsTable): string[] {
  return [...new Set(cells.flatMap(({ stage }) => stage ?? []))];
}

/** With the stage among them, so that one set of names tells any two cells apart. */
export function parametersWithStage({
  stage,
  parameters,
}: Pick<Row, "stage" | "parameters">): Row["parameters"] {
  return stage === null ? parameters : { stage, ...parameters };
}

/** The text of `table.json`: a line for each cell, so that it can be searched and compared. */
export function encodeTable({ cells, ...rest }: ResultsTable): string {
  const lines = cells.map((cell) => JSON.stringify(cell));
  return `${JSON.stringify(rest).slice(0, -1)},"cells":[\n${lines.join(",\n")}\n]}\n`;
}

export function hashOfTable(content: string | Uint8Array): string {
  return hash("sha256", content);
}

/** Null unless `content` is the table that `sha256` pins. */
export function decodeTable(content: string | Buffer, sha256: string): ResultsTable | null {
  if (hashOfTable(content) !== sha256) return null;
  return tableSchema.safeParse(JSON.parse(content.toString())).data ?? null;
}
