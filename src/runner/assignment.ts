import { homedir } from "node:os";
import { join } from "node:path";
import type { Job } from "../pipeline/state.ts";
import type { Cell } from "../protocol/cells.ts";
import { digest } from "../protocol/digest.ts";
import type { RunSpec } from "../protocol/run-spec.ts";

/** A claimed job, with everything that the phase without a token needs. */
export interface Assignment {
  readonly repository: string;
  readonly issue: number;
  readonly job: Job;
  readonly spec: RunSpec;
  /** By the issue's earlier jobs, and by its approval. */
  readonly gpuHours: { readonly used: number; readonly approved: number };
}

/** Outside the Actions workspace, which the next checkout wipes. */
export function workFolder({ repository, job }: Assignment): string {
  return join(process.env.EPM_WORK_DIR || join(homedir(), "epm-work"), repository, job.id);
}

export function checkoutFolder(assignment: Assignment): string {
  return join(workFolder(assignment), "checkout");
}

export function outputsFolder(assignment: Assignment): string {
  return join(workFolder(assignment), "outputs");
}

export function storeFolder({ repository, issue, job }: Assignment): string {
  return join(job.store.directory.replace(/^~(?=\/)/, homedir), repository, `issue-${issue}`);
}

/** The digest makes a cell a different cell once its commands or deliverables change. */
export function cellFolder(cell: Cell, { setup, steps, delivers, gpus_per_cell }: RunSpec): string {
  const identity = digest([
    Object.entries(cell.parameters).sort(),
    setup ?? null,
    steps,
    delivers,
    gpus_per_cell,
  ]);
  return `${cell.name.replace(/[^\w=,.-]/g, "_").slice(0, 80)}-${identity.slice(0, 12)}`;
}
