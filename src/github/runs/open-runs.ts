import { POD_WORKFLOW_FILE, WORKFLOW_FILE } from "../../protocol/names.ts";
import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

/** A rented machine's run is watched only once its job has started. */
const LISTINGS = [
  { workflow_id: WORKFLOW_FILE, status: "in_progress" },
  { workflow_id: WORKFLOW_FILE, status: "queued" },
  { workflow_id: POD_WORKFLOW_FILE, status: "in_progress" },
] as const;

/** Those of these GPU jobs' runs that GitHub does not list as open. */
export async function missingRuns({ rest, name }: Repository, runs: readonly string[]): Promise<Set<string>> {
  const missing = new Set(runs);
  for (const listing of LISTINGS) {
    if (missing.size === 0) break;
    const query = { ...name, ...listing, per_page: 100 };
    const listed = await unlessStatus([404], rest.paginate(rest.actions.listWorkflowRuns, query));
    for (const { id } of listed ?? []) missing.delete(String(id));
  }
  return missing;
}
