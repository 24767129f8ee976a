import { ledgerReport } from "../messages/campaigns/ledger.ts";
import { triedOf } from "../pipeline/campaigns/ledger-queries.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { campaignSheet } from "./draft/campaign-sheet.ts";
import { Evidence, ofComparedArm } from "./evidence.ts";

/** What a write-up of this issue is held to: a job's results, or a campaign's ledger. */
export function evidenceOf({ issue, state, policy }: Folded): Evidence | undefined {
  const report = ledgerReport(state);
  if (state.ledger && report) {
    const { experiments, used, limits, comparisons } = report;
    const comparison = experiments.flatMap(({ finding }) => {
      if (!finding) return [];
      return ofComparedArm({ name: finding.arm }, finding.metric, { ...finding, missing: 0, p: null });
    });
    const gpuHours = { used: used.hours, approved: limits.gpu_hours };
    const counts = { comparisons, experiments: triedOf(state.ledger).length };
    return Evidence.ofValues({ gpuHours, ...counts, comparison }, campaignSheet(state, state.ledger));
  }
  const results = jobResults(issue, state, policy.facts);
  return results ? Evidence.ofResults(results) : undefined;
}
