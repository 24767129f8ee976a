import { LRUCache } from "lru-cache";
import type { RunFact } from "../../pipeline/policy.ts";
import { claimedRun, type Dispatchable, isReaper, workflowOf } from "../../pipeline/state/agent-state.ts";
import { runName, type WorkflowFile } from "../../protocol/names.ts";
import { fullNameOf, type Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

interface Run {
  readonly id: number | bigint;
  readonly display_title: string;
  readonly status: string | null;
  readonly conclusion: string | null;
  readonly updated_at: string;
}

/** Allows for our clock being ahead of GitHub's. */
const CLOCK_SKEW = 10 * 60_000;

/** For each client, the open runs that listings have shown, by name. A page of runs is a megabyte. */
const listedRuns = new WeakMap<object, LRUCache<string, Run["id"]>>();

/**
 * The run that claimed the job. Before a claim, every run that has the job's name, oldest first; or
 * just one that is open, unless all have to be cancelled.
 */
export async function readRuns(repository: Repository, job: Dispatchable): Promise<RunFact[]> {
  const claimedId = claimedRun(job);
  const claimed = claimedId && (await readRun(repository, claimedId));
  if (claimed) return [claimed];
  const listed =
    listedRuns.get(repository.rest) ?? new LRUCache({ maxSize: 5_000, sizeCalculation: () => 1 });
  listedRuns.set(repository.rest, listed);
  const keyFor = (name: string): string => `${fullNameOf(repository)} ${workflowOf(job)} ${name}`;
  const listedId =
    isReaper(job) || job.cancelledAt === null ? listed.get(keyFor(runName(job.id))) : undefined;
  const open = listedId && (await readRun(repository, listedId));
  if (open && !open.completed) return [open];
  listed.delete(keyFor(runName(job.id)));
  const runs = await listRunsSince(repository, workflowOf(job), job.wantedAt - CLOCK_SKEW);
  for (const run of runs) if (run.status !== "completed") listed.set(keyFor(run.display_title), run.id);
  return runs
    .filter((run) => run.display_title === runName(job.id))
    .map(factOf)
    .reverse();
}

export async function readRun({ rest, name }: Repository, id: string | Run["id"]): Promise<RunFact | null> {
  const reply = await unlessStatus([404], rest.actions.getWorkflowRun({ ...name, run_id: Number(id) }));
  return reply && factOf(reply.data);
}

async function listRunsSince(
  { rest, name }: Repository,
  workflow_id: WorkflowFile,
  since: number,
): Promise<Run[]> {
  const query = { ...name, workflow_id, per_page: 100 };
  // Runs come newest first, so a page that reaches back past that time is the last one needed.
  const listing = rest.paginate(rest.actions.listWorkflowRuns, query, ({ data }, done) => {
    if (data.some((run) => Date.parse(run.created_at) < since)) done();
    return data;
  });
  return (await unlessStatus([404], listing)) ?? [];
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
