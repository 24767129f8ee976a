import * as z from "zod";
import type { Goal } from "../metrics/values.ts";
import { cellName, type Parameters } from "../spec/cells.ts";

/** One cell. */
export interface Observation {
  readonly parameters: Parameters;
  /** Text says why there is no value, such as `NaN`, `failed` or `dropped`. */
  readonly value: number | string;
  /** For `unit`: the value of each example, by its id. Their mean replaces a numeric `value`. */
  readonly examples?: ReadonlyMap<string, number>;
}

export interface Question {
  readonly metric: string;
  readonly goal?: Goal;
  /** The parameters that tell arms apart. The default is all but the seed. */
  readonly by?: readonly string[];
  readonly baseline?: Parameters;
  readonly paired?: boolean;
  /** A difference smaller than this does not matter. */
  readonly margin?: number;
  /** The column that names an example. */
  readonly unit?: string;
}

export const VERDICTS = ["baseline", "better", "worse", "same", "unclear", "incomplete"] as const;

const parameters = z.record(z.string(), z.string());
const figure = z.number().nullable();

export const armResultSchema = z.object({
  parameters,
  /** Seeds with a value, and seeds without one. */
  n: z.number(),
  missing: z.number(),
  mean: figure,
  sd: figure,
  /** The arm less `against`. */
  difference: figure,
  /** At 95%, and not corrected for the number of arms, so it may exclude 0 where the verdict is `unclear`. */
  interval: z.tuple([z.number(), z.number()]).nullable(),
  p: figure,
  pAdjusted: figure,
  verdict: z.enum(VERDICTS),
  /** Its baseline. Without one it is the leading arm, or for that arm the runner-up. */
  against: parameters.nullable(),
  /** For `unclear`: about how many, in all, would settle it, if the difference is as it seems. */
  seedsNeeded: z.number().optional(),
  examplesNeeded: z.number().optional(),
  /** Why there is no verdict, as plain text. */
  reason: z.string().optional(),
});

/** A table of results holds one, so this is a stored format. */
export const comparisonSchema = z.object({
  metric: z.string(),
  goal: z.enum(["max", "min"]),
  test: z.enum(["welch", "paired", "bootstrap"]),
  /** With a baseline, the leading arm if it is `better`. Without one, the arm that beats every other. */
  best: parameters.nullable(),
  /** With a baseline, `best` may lead another arm by no more than noise. Then this is false. */
  bestBeatsAll: z.boolean(),
  /** From the best mean to the worst, and then those that lost seeds. */
  arms: z.array(armResultSchema),
  /** Plain text, which quotes the user's names. */
  notes: z.array(z.string()),
  /** How it was chosen or repeated after results were in. */
  postHoc: z.array(z.enum(["chosen", "changed", "extended", "repeated"])).default([]),
  /** Why it could not be made. Then there are no arms. */
  problem: z.string().optional(),
});

export type ArmResult = z.output<typeof armResultSchema>;
export type Comparison = z.output<typeof comparisonSchema>;
export type PostHoc = Comparison["postHoc"][number];

/** What `criteria`, `require` and `if` can name, after `comparison.`. */
export const COMPARISON_FIELDS = [
  ...["better", "worse", "same", "unclear", "incomplete"],
  ...["difference", "low", "high", "p"],
] as const;

/** A verdict's field counts its arms. The others are of the leading arm that is not a baseline. */
export function fieldOf({ arms }: Comparison, field: string): number | null {
  if (arms.length === 0) return null;
  if ((VERDICTS as readonly string[]).includes(field))
    return arms.filter(({ verdict }) => verdict === field).length;
  const leader = arms.find(({ verdict }) => verdict !== "baseline");
  if (!leader?.interval) return null;
  const [low, high] = leader.interval;
  return { difference: leader.difference, low, high, p: leader.pAdjusted }[field] ?? null;
}

export function testOf({ unit, paired }: Pick<Question, "unit" | "paired">): Comparison["test"] {
  return unit ? "bootstrap" : paired ? "paired" : "welch";
}

/** The chance of a false verdict that a comparison allows itself. */
export const ALPHA = 0.05;

/** The question does not fit the cells. The message names the fix. */
export class CannotCompare extends Error {}

export function armName(parameters: Parameters): string {
  return cellName(parameters, "all cells");
}
