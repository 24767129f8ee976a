import { homedir, hostname } from "node:os";
import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import type { SlurmConfig } from "../config/slurm.ts";
import type { Run } from "../pipeline/state/run-state.ts";
import type { Job } from "../pipeline/state/state.ts";
import type { RunSpec } from "../protocol/spec/run-spec.ts";

/** A claimed job, with everything that the phases without a token need. */
export interface Assignment {
  readonly repository: string;
  readonly issue: number;
  readonly job: Job;
  readonly spec: RunSpec;
  readonly claimedAt: number;
  /** By the plan's earlier jobs, and by its approval before any extension. */
  readonly gpuHours: { readonly used: number; readonly planned: number };
  /** Earlier jobs whose verified cells need not run again. */
  readonly keepFrom: readonly string[];
  /** All earlier jobs since the last fresh start. One of another commit may have cells with the same code. */
  readonly earlierJobs?: readonly string[];
  /** Those of them that ran under an earlier approval. */
  readonly jobsBeforeApproval?: readonly string[];
  /** The issues whose identical cells need not run again. */
  readonly reuse?: readonly number[];
  /** The commits whose cells and checkpoints count. */
  readonly keptCommits: readonly string[];
  /** The indexes of the cells whose steps failed in an earlier job of this approval. */
  readonly failedBefore?: readonly number[];
  /** The last few jobs of this approval that ended without a report. */
  readonly lostJobs?: readonly string[];
  readonly run: Run;
  readonly stores: Config["stores"];
  readonly secrets: readonly string[];
  /** What only other pools name. */
  readonly otherSecrets: readonly string[];
  readonly minFreeGb: number;
  readonly slurm?: SlurmConfig | undefined;
}

export function hostOf({ job }: Assignment): NonNullable<Job["host"]> {
  return { name: job.pod?.name || hostname(), label: process.env.EPM_RUNNER_LABEL || null };
}

type Whose = Pick<Assignment, "repository" | "issue">;

/** Outside the Actions workspace, which the next checkout wipes. */
export function workRoot(): string {
  return process.env.EPM_WORK_DIR || join(homedir(), "epm-work");
}

export function issueFolder({ repository, issue }: Whose): string {
  return join(workRoot(), repository, `issue-${issue}`);
}

export function jobFolder(assignment: Assignment, job = assignment.job.id): string {
  return join(issueFolder(assignment), "jobs", job);
}

export function checkoutFolder(assignment: Assignment): string {
  return join(jobFolder(assignment), "checkout");
}

/** Shared by the issue's jobs, so that a cell finds what its last attempt left. */
export function outputsFolder(assignment: Assignment): string {
  return join(issueFolder(assignment), "outputs");
}
