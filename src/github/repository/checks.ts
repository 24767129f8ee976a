import type { CheckFact } from "../../pipeline/policy.ts";
import { CHECK_PREFIX, isOwnWorkflow } from "../../protocol/names.ts";
import type { Repository } from "../client.ts";
import { standingChecks } from "./standing-checks.ts";

/** What CI says about a commit, without epm's own checks and workflows. */
export async function readChecks({ rest, name }: Repository, ref: string): Promise<CheckFact[]> {
  // The runs come first, so that one which is listed as completed has all its checks in the next listing.
  const runs = await rest.paginate(rest.actions.listWorkflowRunsForRepo, {
    ...name,
    head_sha: ref,
    per_page: 100,
  });
  const query = { ...name, ref, per_page: 100 };
  const checks = await rest.paginate(rest.checks.listForRef, query);
  const statuses = await rest.paginate(rest.repos.listCommitStatusesForRef, query);
  const ownSuites = new Set(
    runs.filter(({ path }) => isOwnWorkflow(path)).map((run) => Number(run.check_suite_id)),
  );
  const isOthers = ({ suite, name }: { suite: number; name: string }): boolean =>
    !ownSuites.has(suite) && !name.startsWith(CHECK_PREFIX);
  return standingChecks({
    runs: runs
      .map((run) => ({
        id: Number(run.id),
        suite: Number(run.check_suite_id),
        name: run.name || run.path,
        workflow: run.path,
        event: run.event,
        outcome:
          run.status === "completed" || run.status === "action_required"
            ? (run.conclusion ?? run.status)
            : null,
      }))
      .filter(isOthers),
    checks: checks
      .map((check) => ({
        id: Number(check.id),
        suite: Number(check.check_suite?.id),
        name: check.name,
        app: check.app?.slug ?? "",
        outcome: check.status === "completed" ? check.conclusion : null,
      }))
      .filter(isOthers),
    statuses: statuses
      .map(({ context, state }) => ({ name: context, outcome: state }))
      .filter((status) => !status.name.startsWith(CHECK_PREFIX)),
  });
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
