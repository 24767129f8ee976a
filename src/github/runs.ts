import { claimedRun, type Dispatchable, workflowOf } from "../pipeline/agent-state.ts";
import type { RunFact } from "../pipeline/policy.ts";

import { runName, type WorkflowFile } from "../protocol/names.ts";
import type { Repository } from "./client.ts";
import { unlessStatus } from "./transport.ts";

interface Run {
  readonly id: number | bigint;
  readonly display_title: string;
  readonly status: string | null;
  readonly conclusion: string | null;
  readonly updated_at: string;
}

/** Allows for our clock being ahead of GitHub's. */
const CLOCK_SKEW = 10 * 60_000;

/** The run that claimed the job; before a claim, every run that has the job's name, oldest first. */
export async function readRuns({ rest, name }: Repository, job: Dispatchable): Promise<RunFact[]> {
  const isOurs = (run: Run): boolean => run.display_title === runName(job.id);
  const run = claimedRun(job);
  if (run) {
    const claimed = await unlessStatus([404], rest.actions.getWorkflowRun({ ...name, run_id: Number(run) }));
    if (claimed) return [factOf(claimed.data)];
  }
  const query = { ...name, workflow_id: workflowOf(job), per_page: 100 };
  // Runs come newest first, so a page that reaches back past the job is the last one needed.
  const listing = rest.paginate(rest.actions.listWorkflowRuns, query, ({ data }, done) => {
    if (data.some((run) => Date.parse(run.created_at) < job.wantedAt - CLOCK_SKEW)) done();
    return data;
  });
  return ((await unlessStatus([404], listing)) ?? []).filter(isOurs).map(factOf).reverse();
}

function factOf(run: Run): RunFact {
  const completed = run.status === "completed";
  return { id: String(run.id), completed, conclusion: run.conclusion, updatedAt: Date.parse(run.updated_at) };
}

export async function dispatchWorkflow(
  { rest, name }: Repository,
  workflow_id: WorkflowFile,
  ref: string,
  inputs: Record<string, string>,
): Promise<void> {
  await rest.actions.createWorkflowDispatch({ ...name, workflow_id, ref, inputs });
}

export async function cancelRun({ rest, name }: Repository, run: string, force: boolean): Promise<void> {
  const cancel = force ? rest.actions.forceCancelWorkflowRun : rest.actions.cancelWorkflowRun;
  // 409: it has already ended.
  await unlessStatus([404, 409], cancel({ ...name, run_id: Number(run) }));
}
