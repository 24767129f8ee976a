import { count } from "../../messages/text/format.ts";
import type { Place } from "../../pipeline/runs/queue.ts";
import { type AnyJob, isAgentJob } from "../../pipeline/state/agent-state.ts";
import type { Pod } from "../../pipeline/state/pod-state.ts";
import { allJobs } from "../../pipeline/state/state-queries.ts";
import type { IssueView } from "../model/issue-view.ts";
import { progressOf } from "../model/reports.ts";
import type { View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { type Content, money, taskLink, timeOf } from "./parts.ts";

export interface OpenJob {
  readonly task: IssueView;
  readonly job: AnyJob;
  /** Null unless it waits for a slot, or for the month's budget. */
  readonly place: Place | null;
}

export const JOB_COLUMNS = ["Task", "Where", "Standing", ">Since"];

const RENTING: Readonly<Partial<Record<Pod["stage"], string>>> = {
  requested: "its machine is being rented",
  pending: "waits for capacity at the provider",
  running: "its machine is starting up, and bills",
};

/** Those that run come first, and then the queue in its order. */
export function openJobs(tasks: readonly IssueView[]): OpenJob[] {
  const jobs = tasks.flatMap((task) => {
    const { state, policy } = task.folded;
    return allJobs(state)
      .filter((job) => !job.ended && !job.reported)
      .map((job) => ({
        task,
        job,
        place: !isAgentJob(job) && job.waits ? policy.facts.place(job) : null,
      }));
  });
  const order = ({ job, place }: OpenJob): number =>
    job.claim ? -1 : job.waits ? (place?.position ?? jobs.length) : 0;
  return jobs.sort((a, b) => order(a) - order(b));
}

export function jobCells(view: View, open: OpenJob): Content[] {
  const { task, job } = open;
  const where = isAgentJob(job)
    ? `${job.agent}, as ${job.role}`
    : // Until a job launches, nothing says how many GPUs its machine has.
      `${job.pool}${job.claim ? `, up to ${count(job.gpus, "GPU")}` : ""}`;
  return [taskLink(view, task), where, jobStatus(open), timeOf(job.claim?.at ?? job.wantedAt)];
}

function jobStatus({ task, job, place }: OpenJob): string {
  if (job.cancelledAt !== null) return "being cancelled";
  if (place?.shortfall)
    return `waits for the month's budget: it may cost ${money(place.shortfall.needs)}, and ${money(place.shortfall.left)} is left`;
  if (job.waits) return `queued for a slot${place?.position ? `, number ${place.position}` : ""}`;
  const pod = isAgentJob(job) ? null : job.pod;
  if (!job.claim && pod?.claim) return RENTING[pod.stage] ?? "its machine was released";
  if (!job.claim) return `waits for a runner${job.isOverdue ? ", overdue" : ""}`;
  const report = isAgentJob(job) ? null : progressOf(task.folded, job);
  const headline = report?.marker.body.split("\n\n", 2).join("\n");
  return headline ? previewOf(headline.replace("Progress: ", "")) : "running";
}
