import { setTimeout as sleep } from "node:timers/promises";
import type { Assignment } from "../assignment.ts";
import { readJobFile } from "../job-files.ts";
import { ProcessTree } from "../process/process-tree.ts";
import { lastAttempt } from "./attempts.ts";
import { graceOf } from "./cell-process.ts";
import type { LocalCell } from "./local-cells.ts";

/** A supervisor writes its progress every second, which also shows from another host on a shared disk. */
const SILENCE = 10_000;
const TIME_TO_END = 30_000;
const POLL = 100;

/**
 * GitHub can give a job up while its steps still save a checkpoint. This waits for every job that was
 * last in these cells' output folders, and ends the steps of one that has lost its supervisor.
 */
export async function awaitEarlierJobs(
  assignment: Assignment,
  cells: readonly LocalCell[],
  cancelled: AbortSignal,
): Promise<void> {
  const jobs = new Set(cells.flatMap((cell) => lastAttempt(cell)?.job ?? []));
  jobs.delete(assignment.job.id);
  const grace = graceOf("error");
  for (const id of jobs) {
    const earlier = { ...assignment, job: { ...assignment.job, id } };
    const deadline = performance.now() + grace + TIME_TO_END;
    if (isSupervised(earlier)) process.stdout.write(`--- waiting for job ${id} to end\n`);
    while (isSupervised(earlier)) {
      if (performance.now() > deadline)
        throw new Error(`Job ${id} is still running in the same output folders, so no cell was started.`);
      await sleep(POLL, null, { signal: cancelled });
    }
    const trees = readJobFile(earlier, "processes")?.trees ?? [];
    await Promise.all(trees.map((tree) => new ProcessTree(tree).stop(grace)));
  }
}

/** The GPU-hours of the jobs that never reported, for those that ran in this work folder and are over. */
export function lostHours(assignment: Assignment): { job: string; hours: number }[] {
  return (assignment.lostJobs ?? []).flatMap((id) => {
    const earlier = { ...assignment, job: { ...assignment.job, id } };
    const progress = readJobFile(earlier, "progress");
    return progress && !isSupervised(earlier) ? { job: id, hours: progress.jobHours } : [];
  });
}

function isSupervised(assignment: Assignment): boolean {
  const progress = readJobFile(assignment, "progress");
  return progress !== null && progress.phase !== "ended" && Date.now() - progress.at < SILENCE;
}
