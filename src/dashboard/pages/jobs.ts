import { count } from "../../messages/format.ts";
import type { AnyJob } from "../../pipeline/agent-state.ts";
import { isAgentJob } from "../../pipeline/agent-state.ts";
import { allJobs } from "../../pipeline/state-queries.ts";
import type { Task } from "../model/task.ts";
import type { View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { type Content, taskLink, timeOf } from "./parts.ts";
import { progressOf } from "./run.ts";

export interface OpenJob {
  readonly task: Task;
  readonly job: AnyJob;
  /** In its pool's queue: 0 if it need not wait, and null if it is too far back to count. */
  readonly position: number | null;
}

export const JOB_COLUMNS = ["Task", "Where", "Standing", ">Since"];

/** Those that run come first, and then the queue in its order. */
export function openJobs(tasks: readonly Task[]): OpenJob[] {
  const jobs = tasks.flatMap((task) => {
    const { state, policy } = task.folded;
    return allJobs(state)
      .filter((job) => !job.ended && !job.reported)
      .map((job) => ({
        task,
        job,
        position: !isAgentJob(job) && job.waits ? (policy.facts.place(job)?.position ?? null) : 0,
      }));
  });
  const order = ({ job, position }: OpenJob): number => (job.claim ? -1 : (position ?? jobs.length));
  return jobs.sort((a, b) => order(a) - order(b));
}

export function jobCells(view: View, open: OpenJob): Content[] {
  const { task, job } = open;
  const where = isAgentJob(job)
    ? `${job.agent}, as ${job.role}`
    : `${job.pool}, up to ${count(job.gpus, "GPU")}`;
  return [taskLink(view, task), where, standingOf(open), timeOf(job.claim?.at ?? job.wantedAt)];
}

function standingOf({ task, job, position }: OpenJob): string {
  if (job.cancelledAt !== null) return "being cancelled";
  if (job.waits) return `queued for a slot${position ? `, number ${position}` : ""}`;
  if (!job.claim) return `waits for a runner${job.isOverdue ? ", overdue" : ""}`;
  const report = isAgentJob(job) ? null : progressOf(task, job);
  const headline = report?.marker.body.split("\n\n", 2).join("\n");
  return headline ? previewOf(headline.replace(/Progress: |[█░]/g, "")) : "running";
}
