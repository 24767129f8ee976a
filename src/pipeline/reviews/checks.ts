import { modeOf } from "../../config/roles.ts";
import type { CheckFact, Policy } from "../policy.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { awaitedJudges, openRound } from "./review-loop.ts";

/** The commit whose checks the built-in test verdict is waiting on, if it is. */
export function commitUnderTest(state: State, policy: Policy): string | null {
  const isOurs = modeOf(policy.config.roles, "test-verdict") === "builtin";
  if (
    state.status !== "testing" ||
    !isOurs ||
    !awaitedJudges(state, policy, "tests").includes("test-verdict")
  )
    return null;
  return openRound(state, "tests")?.commit ?? null;
}

/** No checks is never a pass, and neither are checks that were all skipped. */
export function checksStatus(checks: readonly CheckFact[]): "none" | Exclude<CheckFact["result"], "skipped"> {
  return (
    (["held", "pending", "failed", "passed"] as const).find((result) =>
      checks.some((check) => check.result === result),
    ) ?? "none"
  );
}

export function observeChecks({ state, policy }: StepContext): void {
  const commit = commitUnderTest(state, policy);
  const standing = commit && checksStatus(policy.facts.checks(commit));
  state.checks = standing === "none" || standing === "pending" || standing === "held" ? standing : null;
}
