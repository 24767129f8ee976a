import { WORKFLOW_FILE } from "../protocol/names.ts";
import type { Repository } from "./client.ts";
import { unlessStatus } from "./transport.ts";

/** Those of these GPU jobs' runs that GitHub does not list as open. */
export async function missingRuns({ rest, name }: Repository, runs: readonly string[]): Promise<Set<string>> {
  const missing = new Set(runs);
  for (const status of ["in_progress", "queued"] as const) {
    if (missing.size === 0) break;
    const query = { ...name, workflow_id: WORKFLOW_FILE, status, per_page: 100 };
    const listed = await unlessStatus([404], rest.paginate(rest.actions.listWorkflowRuns, query));
    for (const { id } of listed ?? []) missing.delete(String(id));
  }
  return missing;
}
