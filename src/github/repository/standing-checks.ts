import type { CheckFact } from "../../pipeline/policy.ts";

/** `outcome` is GitHub's conclusion or state, and null until there is one. */
interface Named {
  readonly name: string;
  readonly outcome: string | null;
}

/** Ids ascend. A workflow run has one check suite, and each of its jobs a check run in it. */
interface InSuite extends Named {
  readonly id: number;
  readonly suite: number;
}

type Run = InSuite & { readonly workflow: string; readonly event: string };
type Check = InSuite & { readonly app: string };

export interface Listings {
  readonly runs: readonly Run[];
  readonly checks: readonly Check[];
  /** Newest first. */
  readonly statuses: readonly Named[];
}

function resultOf(outcome: string | null): CheckFact["result"] {
  if (outcome === null || outcome === "pending") return "pending";
  if (outcome === "neutral" || outcome === "skipped") return "skipped";
  if (outcome === "action_required") return "held";
  return outcome === "success" ? "passed" : "failed";
}

/**
 * The checks that count. GitHub lists the newest check of a name only within one suite, and lists none for
 * a run that is held for approval or a job that waits behind `needs`.
 */
export function standingChecks({ runs, checks, statuses }: Listings): CheckFact[] {
  const runOfSuite = new Map(runs.map((run) => [run.suite, run]));
  const standingRuns = runs.filter(
    (run) =>
      !runs.some(
        (other) => other.workflow === run.workflow && replaces(other, run, other.event === run.event),
      ),
  );
  const isReplaced = (check: Check, other: Check): boolean => {
    const [run, otherRun] = [runOfSuite.get(check.suite), runOfSuite.get(other.suite)];
    if (other.name !== check.name || other.app !== check.app || otherRun?.workflow !== run?.workflow)
      return false;
    // Two workflows can each have a job of one name, and without their runs there is no telling them apart.
    return replaces(other, check, run ? run.event === otherRun?.event : check.app !== "github-actions");
  };
  const standing = checks.filter((check) => {
    const run = runOfSuite.get(check.suite);
    const isCutShort = run?.outcome === "cancelled" && !standingRuns.includes(run);
    return (
      !(isCutShort && check.outcome === "cancelled") && !checks.some((other) => isReplaced(check, other))
    );
  });
  // A run speaks for itself where its checks do not yet, or never will.
  const unspoken = standingRuns.filter(({ suite, outcome }) => {
    const result = resultOf(outcome);
    const own = checks.filter((check) => check.suite === suite);
    if (result === "failed") return !own.some((check) => resultOf(check.outcome) === "failed");
    return result === "pending" || result === "held" || own.length === 0;
  });
  const latest = new Map(statuses.toReversed().map((status) => [status.name, status]));
  return [...standing, ...unspoken, ...latest.values()].map(({ name, outcome }) => ({
    name,
    result: resultOf(outcome),
  }));
}

/** What was skipped or cancelled tested nothing, so it replaces nothing. A push's tests are not a pull request's. */
function replaces(other: InSuite, one: InSuite, isSameTest: boolean): boolean {
  if (other === one || other.outcome === "cancelled" || resultOf(other.outcome) === "skipped") return false;
  return one.outcome === "cancelled" ? other.id > one.id || !isSameTest : isSameTest && other.id > one.id;
}
