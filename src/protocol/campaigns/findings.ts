import * as z from "zod";
import { distinctLabels } from "../results/labels.ts";
import type { Answer } from "../statistics/answer.ts";
import { ALPHA, VERDICTS } from "../statistics/comparison.ts";

/** Two of them must fit in a title. */
const LONGEST_LABEL = 70;

const figure = z.number().nullable();

/** An experiment's comparison, as its leading arm stood in it. This is a stored format. */
export const findingSchema = z.object({
  metric: z.string(),
  goal: z.enum(["max", "min"]),
  /** `better` only if that arm won. */
  verdict: z.enum(VERDICTS),
  arm: z.string(),
  against: z.string(),
  n: z.number(),
  mean: figure,
  sd: figure,
  difference: figure,
  interval: z.tuple([z.number(), z.number()]).nullable(),
  pAdjusted: figure,
  isPostHoc: z.boolean(),
});

export type Finding = z.output<typeof findingSchema>;

export function findingOf({ metric, goal, arms, hasBest, postHoc }: Answer): Finding | null {
  const leader = arms.find(({ verdict }) => verdict !== "baseline");
  if (!leader) return null;
  const { n, mean, sd, difference, interval, pAdjusted } = leader;
  // While an arm that lost seeds is ahead, no other has won.
  const verdict = leader.verdict === "better" && !hasBest ? "incomplete" : leader.verdict;
  const labels = [leader.label, leader.against ?? ""];
  const [arm = "", against = ""] = labels.map(distinctLabels(labels, LONGEST_LABEL));
  const isPostHoc = postHoc.length > 0;
  return { metric, goal, verdict, arm, against, n, mean, sd, difference, interval, pAdjusted, isPostHoc };
}

/** Each arm is compared with its baseline, or without one with the leading arm. */
export function comparisonsIn({ armCount, verdicts }: Answer): number {
  return Math.max(0, armCount - Math.max(1, verdicts.baseline));
}

/** A run of a winner and its baseline on fresh seeds. They are listed in the order in which they ended. */
export interface Confirmation {
  readonly finding: Finding | null;
  readonly holds: boolean;
}

/**
 * The two-sided p that the next confirmation must stay under. The k-th since the last success has a chance
 * of ALPHA / (k (k + 1)) to hold by luck, and those sum to ALPHA however long the campaign goes on.
 */
export function confirmationLevel(earlier: readonly Confirmation[]): number {
  const k = earlier.length - earlier.findLastIndex(({ holds }) => holds);
  return (2 * ALPHA) / (k * (k + 1));
}

/**
 * A test over examples meets the same examples again, and with them the luck that picked the winner. So it
 * must hold among all the `rivals` that the campaign could try on them. Other tests have none.
 */
export function confirms(finding: Finding | null, earlier: readonly Confirmation[], rivals = 1): boolean {
  return (
    finding?.verdict === "better" &&
    !finding.isPostHoc &&
    (finding.pAdjusted ?? 1) < Math.min(confirmationLevel(earlier), (2 * ALPHA) / rivals)
  );
}

/** Whether it won, and would be the best so far. A mean of another metric cannot be set beside the best's. */
export function wouldLead(finding: Finding | null, best: Finding | null | undefined): boolean {
  if (finding?.verdict !== "better" || finding.mean === null) return false;
  if (!best || best.mean === null) return true;
  return (
    isComparable(finding, best) &&
    (finding.goal === "max" ? finding.mean > best.mean : finding.mean < best.mean)
  );
}

export function isComparable(finding: Finding, other: Finding): boolean {
  return finding.metric === other.metric && finding.goal === other.goal;
}

export function bestOf<One extends Confirmation>(confirmations: readonly One[]): One | undefined {
  return confirmations.reduce<One | undefined>(
    (best, one) => (one.holds && wouldLead(one.finding, best?.finding) ? one : best),
    undefined,
  );
}
