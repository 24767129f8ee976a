import type { Goal } from "../metrics/values.ts";

export type Parameters = Readonly<Record<string, string>>;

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

export type Verdict = "baseline" | "better" | "worse" | "unclear" | "same" | "incomplete";

export interface ArmResult {
  readonly parameters: Parameters;
  /** Seeds with a value, and seeds without one. */
  readonly n: number;
  readonly missing: number;
  readonly mean: number | null;
  readonly sd: number | null;
  /** The arm less `against`. */
  readonly difference: number | null;
  /** At 95%, and not corrected for the number of arms, so it may exclude 0 where the verdict is `unclear`. */
  readonly interval: readonly [low: number, high: number] | null;
  readonly p: number | null;
  readonly pAdjusted: number | null;
  readonly verdict: Verdict;
  /** Its baseline. Without one it is the leading arm, or for that arm the runner-up. */
  readonly against: Parameters | null;
  /** For `unclear`: about how many, in all, would settle it, if the difference is as it seems. */
  readonly seedsNeeded?: number;
  readonly examplesNeeded?: number;
  /** Why there is no verdict, as plain text. */
  readonly reason?: string;
}

export interface Comparison {
  readonly metric: string;
  readonly goal: Goal;
  readonly test: "welch" | "paired" | "bootstrap";
  /** With a baseline, the leading arm if it is `better`. Without one, the arm that beats every other. */
  readonly best: Parameters | null;
  /** With a baseline, `best` may lead another arm by no more than noise. Then this is false. */
  readonly bestBeatsAll: boolean;
  /** From the best mean to the worst, and then those that lost seeds. */
  readonly arms: readonly ArmResult[];
  /** Plain text, which quotes the user's names. */
  readonly notes: readonly string[];
}

/** The chance of a false verdict that a comparison allows itself. */
export const ALPHA = 0.05;

/** The question does not fit the cells. The message names the fix. */
export class CannotCompare extends Error {}

export function armName(parameters: Parameters): string {
  const pairs = Object.entries(parameters).map(([name, value]) => `${name}=${value}`);
  return pairs.join(",") || "all cells";
}
