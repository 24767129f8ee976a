import type { CheckFact } from "../../pipeline/policy.ts";
import { CHECK_PREFIX } from "../../protocol/names.ts";
import type { Repository } from "../client.ts";

function resultOf(outcome: string | null): CheckFact["result"] {
  if (outcome === null || outcome === "pending") return "pending";
  if (outcome === "neutral" || outcome === "skipped") return "skipped";
  // `action_required` is a run that waits for somebody's leave to start.
  if (outcome === "action_required") return "pending";
  return outcome === "success" ? "passed" : "failed";
}

/** The newest run of each check, and the newest of each commit status, without epm's own. */
export async function readChecks({ rest, name }: Repository, ref: string): Promise<CheckFact[]> {
  const query = { ...name, ref, per_page: 100 };
  const runs = await rest.paginate(rest.checks.listForRef, query);
  const statuses = await rest.paginate(rest.repos.listCommitStatusesForRef, query);
  // Statuses come newest first, with every earlier one of each context.
  const latest = statuses.filter(
    ({ context }, index) => statuses.findIndex((other) => other.context === context) === index,
  );
  return [
    ...runs.map((run) => ({
      name: run.name,
      result: resultOf(run.status === "completed" ? run.conclusion : null),
    })),
    ...latest.map((status) => ({ name: status.context, result: resultOf(status.state) })),
  ].filter((check) => !check.name.startsWith(CHECK_PREFIX));
}

export interface CheckReport {
  readonly name: string;
  readonly passed: boolean;
  readonly title: string;
  readonly summary: string;
  readonly url: string;
}

export async function postCheck(
  { rest, name }: Repository,
  head_sha: string,
  report: CheckReport,
): Promise<void> {
  await rest.checks.create({
    ...name,
    head_sha,
    name: CHECK_PREFIX + report.name,
    status: "completed",
    conclusion: report.passed ? "success" : "failure",
    details_url: report.url,
    output: { title: report.title, summary: report.summary },
  });
}
