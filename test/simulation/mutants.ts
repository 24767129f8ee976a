/** Each takes one guard out of the source, as it is bundled: `[file, text that occurs once, its replacement]`. */
export const MUTANTS = {
  cap: [
    [
      "src/pipeline/reviews/review-loop.ts",
      "past.length >= Math.max(granted, capOf(context.state, context.policy, loop))",
      "false",
    ],
    ["src/pipeline/reviews/review-loop.ts", "number >= capOf(context.state, context.policy, loop)", "false"],
  ],
  digest: [
    ["src/pipeline/runs/jobs.ts", "state.approval.digest === state.plan?.digest", "true"],
    ["src/pipeline/plans/issue-changes.ts", "before.specDigest !== state.text.specDigest", "false"],
    ["src/pipeline/plans/plans.ts", "textDigest === state.plan.textDigest", "true"],
  ],
  claim: [
    ["src/runner/claim.ts", "if (earlier) return", "if (false) return"],
    ["src/runner/claim.ts", "winner?.comment !== launch.id", "false"],
  ],
  "read-back": [["src/github/issues/writes.ts", "if (posted) return", "if (false) return"]],
  "one-order": [
    ["src/rentals/order.ts", "readBack(context, error)", '({ refused: "capacity", detail: "" })'],
  ],
  "kept-volume": [
    ["src/pipeline/rentals/release-action.ts", 'pod.holds === "nothing"', 'pod.holds !== "no-launch"'],
  ],
  reaper: [["src/pipeline/rentals/pod-watch.ts", "due.length === 0", "true"]],
  reservation: [["src/pipeline/campaigns/campaign.ts", "!fitsIn(request, freeOf(ledger, limits))", "false"]],
  relock: [["src/engine/reconcile.ts", "await lockIssue(", "void ("]],
  "kept-cells": [
    ["src/pipeline/runs/run-evidence.ts", "state.keepFrom.push(job.id)", "state.keepFrom = [job.id]"],
  ],
  "old-code": [["src/pipeline/runs/kept-cells.ts", "jobs.slice(run.firstJob)", "jobs"]],
};

/** The history that first caught each, from seed 1. It is tried first; if it no longer fails, the search runs. */
export const LIKELY_HISTORIES = {
  cap: 325,
  digest: 857,
  claim: 122,
  "read-back": 162,
  "one-order": 920,
  "kept-volume": 951,
  reaper: 914,
  reservation: 522,
  relock: 360,
  "kept-cells": 111,
  "old-code": 181,
};

export function patched(source, [file, text, replacement]) {
  const times = source.split(text).length - 1;
  if (times !== 1)
    throw new Error(`${file} holds \`${text}\` ${times} times, not once. Update test/simulation/mutants.ts.`);
  return source.replace(text, () => replacement);
}
