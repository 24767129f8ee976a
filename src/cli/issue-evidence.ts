import type { Config } from "../config/schema.ts";
import { present } from "../dashboard/model/present.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { Evidence } from "../write-up/evidence.ts";
import { withIssue } from "./open-issue.ts";
import type { RemoteOptions } from "./remote.ts";

/** What the bot itself would hold a write-up of this issue to. */
export function readEvidence(
  target: string,
  options: RemoteOptions,
): Promise<{ evidence: Evidence; config: Config }> {
  return withIssue(target, options, (opened) =>
    opened.facts.resolve(() => {
      const { issue, state, policy } = present(opened);
      const results = jobResults(issue, state, opened.facts);
      if (!results)
        throw new Error(`Issue ${issue.number} has no results from a job. Give them with --results FILE.`);
      return { evidence: Evidence.ofResults(results), config: policy.config };
    }),
  );
}
