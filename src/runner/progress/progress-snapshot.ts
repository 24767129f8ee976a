import { MOST_FAILED_NAMED, type Phase, type Progress } from "../../protocol/runs/progress.ts";
import { type Assignment, hostOf } from "../assignment.ts";
import { disksOf, isNearlyFull } from "../gpus/disks.ts";
import type { Work } from "../outcome.ts";
import type { Uploader } from "../stores/uploader.ts";
import type { StageRun } from "../supervisor/stage-run.ts";
import type { Watch } from "../supervisor/watch.ts";

interface Moment {
  readonly assignment: Assignment;
  readonly phase: Phase;
  readonly watch: Watch;
  /** `kept` counts the stage's cells that did not have to run. */
  readonly current: { readonly run: StageRun; readonly uploader: Uploader; readonly kept: number } | null;
  readonly folders: readonly string[];
  readonly work: Pick<Work, "pruned">;
}

const CELLS_SHOWN = 16;

export function snapshot({ assignment, phase, watch, current, folders, work }: Moment): Progress {
  const { spec, job, gpuHours, minFreeGb } = assignment;
  const run = current?.run;
  const done = (current?.kept ?? 0) + (run?.counts.done ?? 0);
  const total = done + (run?.counts.open ?? 0);
  const tasks = watch.running.length > 0 || !run?.lastProcess ? watch.running : [run.lastProcess];
  const cells = (phase === "setup" ? [] : tasks).map(({ options: { title, gpus }, progress }) => ({
    title,
    gpus,
    utilization: watch.running.length > 0 ? watch.source.utilizationOf(gpus) : null,
    ...progress.shown,
  }));
  const parts = [...(phase === "setup" ? [] : watch.running), ...(run?.stopped ?? [])].map(({ progress }) => {
    const { step, total } = progress.shown;
    return total ? Math.min(1, Math.max(0, step ?? 0) / total) : 0;
  });
  const ahead = phase === "running" || phase === "uploading" ? (run?.forecast ?? null) : null;
  // The other machines' cells are taken to cost what this one's do.
  const withOthers = (own: number): number => gpuHours.used + own * job.allowance.sharedBy;
  const hoursAhead =
    ahead &&
    (ahead.cellSeconds / 3_600) *
      (run ? (run.stage.gpusPerCell * run.stage.nodesPerCell) / run.stage.cellsPerGpu : 0);
  const isStopping = watch.halted !== null && watch.halted !== "stall" && watch.running.length > 0;
  return {
    at: Date.now(),
    phase: isStopping ? "stopping" : run?.isWaitingForGpus ? "waiting" : phase,
    stage: spec.stages ? (run?.stage.name ?? null) : null,
    done,
    pruned: [...work.pruned.values()].filter(({ cell }) => cell.stage === run?.stage.name).length,
    failed: run?.failed.length ?? 0,
    failedCells: run?.failed.slice(0, MOST_FAILED_NAMED) ?? [],
    total,
    fraction: total > 0 ? parts.reduce((sum, part) => sum + part, done) / total : 0,
    secondsLeft: ahead?.secondsLeft ?? null,
    jobHours: watch.gpuHours,
    ...(watch.halted === "cancelled" && { stoppedOn: hostOf(assignment) }),
    budget: {
      used: gpuHours.used + watch.gpuHours,
      approved: gpuHours.planned + watch.extension,
      forecast: hoursAhead === null ? null : withOthers(watch.gpuHours + hoursAhead),
    },
    cells: cells.slice(0, CELLS_SHOWN),
    busyGpus: watch.source.busy,
    ...(watch.cluster && { queued: watch.cluster.queued }),
    uploads: {
      waiting: current?.uploader.waiting ?? 0,
      faulty: current?.uploader.faulty ?? 0,
      bytesPerSecond: current?.uploader.bytesPerSecond ?? null,
    },
    fullDisks: disksOf(folders).filter((disk) => isNearlyFull(disk, minFreeGb)),
  };
}
