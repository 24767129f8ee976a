import type { Results } from "../protocol/results/read-results.ts";
import type { RunSpec } from "../protocol/spec/run-spec.ts";

export interface ResultFinding {
  readonly code: string;
  /** Counted from 1, the title being line 1. */
  readonly line: number;
  readonly message: string;
}

export const NUMBER_STATUSES = ["confirmed", "unconfirmed", "contradicted"] as const;
export type NumberStatus = (typeof NUMBER_STATUSES)[number];

export interface CheckedNumber {
  readonly line: number;
  readonly text: string;
  readonly status: NumberStatus;
  /** The reference, or the value of the results that it was held to. */
  readonly source: string | null;
}

export interface ResultCheck {
  readonly verdict: "PASS" | "FAIL";
  readonly findings: readonly ResultFinding[];
  readonly waived: readonly (ResultFinding & { readonly reason: string })[];
  readonly numbers: readonly CheckedNumber[];
}

/** Everything that the built-in write-up may state. */
export interface RunFacts {
  readonly issue: { readonly number: number; readonly title: string; readonly url: string };
  readonly parent: number | null;
  /** Earlier clean results that this one replaces. */
  readonly supersedes: readonly number[];
  readonly spec: RunSpec;
  readonly results: Results;
  /** Earlier plans of the issue used GPU-hours, which the results do not count. */
  readonly hasEarlierHours?: boolean;
  /** The ids of the comments that hold the plan, the results and the upload verification. */
  readonly comments: {
    readonly plan: string | null;
    readonly results: string | null;
    readonly verification: string | null;
  };
}
