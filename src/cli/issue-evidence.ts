import type { Config } from "../config/schema.ts";
import { present } from "../dashboard/model/present.ts";
import type { Evidence } from "../write-up/evidence.ts";
import { evidenceOf } from "../write-up/issue-evidence.ts";
import { withIssue } from "./open-issue.ts";
import type { RemoteOptions } from "./remote.ts";

/** What the bot itself would hold a write-up of this issue to. */
export function readEvidence(
  target: string,
  options: RemoteOptions,
): Promise<{ evidence: Evidence; config: Config }> {
  return withIssue(target, options, (opened) =>
    opened.facts.resolve(() => {
      const folded = present(opened);
      const { issue, policy } = folded;
      const evidence = evidenceOf(folded);
      if (!evidence)
        throw new Error(`Issue ${issue.number} has no results from a job. Give them with --results FILE.`);
      return { evidence, config: policy.config };
    }),
  );
}
