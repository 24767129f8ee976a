import { ENGINE_WORKFLOW_FILE, TIMER_WORKFLOW_FILE } from "../../protocol/names.ts";
import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";
import { readRun } from "./runs.ts";

/** Everything that changed before this was seen by an engine run. Null if none has succeeded. */
export async function lastEngineSuccess({ rest, name }: Repository): Promise<number | null> {
  const query = { ...name, workflow_id: ENGINE_WORKFLOW_FILE, status: "success", per_page: 1 } as const;
  const run = (await unlessStatus([404], rest.actions.listWorkflowRuns(query)))?.data.workflow_runs[0];
  return run ? Date.parse(run.created_at) : null;
}

export async function wakeEngine(
  { rest, name }: Repository,
  ref: string,
  inputs: { issue?: string; run?: string },
): Promise<void> {
  await rest.actions.createWorkflowDispatch({ ...name, workflow_id: ENGINE_WORKFLOW_FILE, ref, inputs });
}

/** The timer wakes the engine at the issue's first deadline on spending past `after`. */
export async function startTimer(
  { rest, name }: Repository,
  ref: string,
  issue: number,
  after: number,
): Promise<void> {
  const inputs = { issue: String(issue), after: String(after) };
  await rest.actions.createWorkflowDispatch({ ...name, workflow_id: TIMER_WORKFLOW_FILE, ref, inputs });
}

export async function hasRunEnded(repository: Repository, id: string): Promise<boolean> {
  return (await readRun(repository, id))?.completed ?? true;
}
