export type Phase =
  "checking" | "setup" | "fetching" | "waiting" | "running" | "uploading" | "stopping" | "ended";

export const MOST_FAILED_NAMED = 30;

export interface CellProgress {
  readonly title: string;
  readonly gpus: readonly string[];
  /** The mean over its GPUs, in percent. */
  readonly utilization: number | null;
  readonly step: number | null;
  readonly total: number | null;
  /** Text for what is not a finite number. */
  readonly loss: number | string | null;
  readonly curve: readonly (readonly [step: number, loss: number])[];
}

/** An allocation that waits in Slurm's queue. The reason is empty until Slurm has been asked. */
export interface Queued {
  readonly id: string;
  readonly reason: string;
}

/** What a supervisor knows about its job at one moment. Counts are of the present stage, on this machine. */
export interface Progress {
  readonly at: number;
  readonly phase: Phase;
  readonly stage: string | null;
  readonly done: number;
  /** They are among those that are done. */
  readonly pruned?: number;
  readonly failed: number;
  /** The titles of the first of them. A job of release 0.1.0 sends none. */
  readonly failedCells?: readonly string[];
  readonly total: number;
  readonly fraction: number;
  readonly secondsLeft: number | null;
  readonly jobHours: number;
  /** Set once the runner has told the job to stop: the host that keeps its checkpoints. */
  readonly stoppedOn?: { readonly name: string; readonly label: string | null };
  /** `used` lacks the other machines that are running. The forecast covers them too, up to the end of this stage. */
  readonly budget: { readonly used: number; readonly approved: number; readonly forecast: number | null };
  /** Those that are running, or the last one that ran. */
  readonly cells: readonly CellProgress[];
  readonly busyGpus: readonly string[];
  readonly queued?: readonly Queued[];
  readonly uploads: {
    readonly waiting: number;
    readonly faulty: number;
    readonly bytesPerSecond: number | null;
  };
  readonly fullDisks: readonly { readonly path: string; readonly freeBytes: number }[];
}
