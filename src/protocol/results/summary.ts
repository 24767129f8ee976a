import * as z from "zod";
import { answerSchema } from "../statistics/answer.ts";
import { spreadSchema } from "./arms.ts";
import { judgementSchema } from "./judge.ts";
import { savingsSchema } from "./savings.ts";
import { overlaySchema, rowSchema } from "./table.ts";

/** The items that there was room for, and how many there are. */
function some<Item extends z.ZodType>(item: Item) {
  return z.object({ shown: z.array(item), count: z.number() });
}

const mean = spreadSchema.pick({ mean: true, sd: true, n: true });
const armMean = mean.extend({ arm: z.string(), seeds: z.number() });
/** `ties` counts the other arms with this mean. */
const extreme = armMean.extend({ ties: z.number() });

const ranking = z.object({
  metric: z.string(),
  /** The end to lead with. */
  goal: z.enum(["max", "min"]),
  /** The arms of the stages that report the metric, and those of them with a value for every seed. */
  arms: z.number(),
  whole: z.number(),
  /** Among the whole arms only. */
  extremes: z.object({ highest: extreme, lowest: extreme }).nullable(),
});

const stageView = z.object({
  name: z.string().nullable(),
  metricCount: z.number(),
  arms: some(z.object({ label: z.string(), seeds: z.number(), values: z.array(mean.nullable()) })).extend({
    columns: z.array(z.string()),
    hasSeeds: z.boolean(),
  }),
  cells: some(
    z.object({
      label: z.string(),
      /** The commit that made it, if an earlier job did. */
      keptFrom: z.string().optional(),
      reusedFrom: z.number().optional(),
      values: z.array(z.union([z.number(), z.string()]).nullable()),
    }),
  ).extend({ columns: z.array(z.string()) }),
});

/**
 * What comments and the draft say of a run, worked out from its whole table. It holds labels and
 * conclusions, and no rows, so nothing more can be worked out from it. This is a stored format.
 */
export const summarySchema = z.object({
  /** It is of a marker that release 0.1.0 cut, and the whole could not be had. */
  isCut: z.boolean().optional(),
  finished: z.number(),
  /** Its list of arms may be cut. */
  answer: answerSchema.optional(),
  overlay: overlaySchema.nullish(),
  warnings: z.array(z.string()).optional(),
  commits: some(z.object({ commit: z.string(), cells: z.number(), sameCode: z.boolean().optional() })),
  savings: savingsSchema.optional(),
  criteria: some(judgementSchema).extend({ met: z.number() }),
  /** Arms without a finite value for every seed. `lost` says what became of the others. */
  incomplete: some(
    z.object({
      arm: z.string(),
      metric: z.string(),
      n: z.number(),
      seeds: z.number(),
      lost: z.array(z.string()),
    }),
  ),
  /** The fewest values behind any mean that is ranked. */
  fewestSeeds: z.number().nullable(),
  rankings: z.array(ranking),
  chart: some(armMean).extend({ metric: z.string() }).nullable(),
  stages: z.array(stageView),
  /** A skipped stage is one item. */
  unfinished: some(rowSchema.pick({ name: true, state: true, reason: true, before: true })),
  notes: some(z.object({ text: z.string(), cell: z.string(), cells: z.number() })),
});

export type Summary = z.output<typeof summarySchema>;
export type StageView = z.output<typeof stageView>;
export type Ranking = z.output<typeof ranking>;
export type Mean = z.output<typeof mean>;
export type ArmMean = z.output<typeof armMean>;
