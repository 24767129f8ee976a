import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../pipeline/state/run-state.ts";
import type { JobOutcome } from "../protocol/runs/job-outcome.ts";
import type { Progress } from "../protocol/runs/progress.ts";
import { type Assignment, jobFolder } from "./assignment.ts";
import type { TreeId } from "./process/process-tree.ts";
import type { CodeHashes } from "./reuse/code-hashes.ts";

/** What a writer has said since the job began. */
export type LiveCommands = Pick<Run, "extension" | "drops">;

/** How a job's processes talk: the supervisor has no token, and the reporter runs no steps. */
interface JobFiles {
  readonly progress: Progress;
  /** The checkout writes it. */
  readonly code: CodeHashes;
  readonly orders: LiveCommands;
  readonly outcome: JobOutcome;
  /** The supervisor's process id, and the process tree of each step that may be running. */
  readonly processes: { readonly supervisor: number; readonly trees: readonly TreeId[] };
  readonly reporter: { readonly pid: number; readonly hasToldOfStop?: true };
}

export function readJobFile<Name extends keyof JobFiles>(
  assignment: Assignment,
  name: Name,
): JobFiles[Name] | null {
  try {
    return JSON.parse(readFileSync(join(jobFolder(assignment), `${name}.json`), "utf8"));
  } catch {
    return null;
  }
}

/** A full disk must not end the process that has to report it. */
export function writeJobFile<Name extends keyof JobFiles>(
  assignment: Assignment,
  name: Name,
  value: JobFiles[Name],
): void {
  const file = join(jobFolder(assignment), `${name}.json`);
  try {
    writeFileSync(`${file}.partial`, JSON.stringify(value));
    renameSync(`${file}.partial`, file);
  } catch {
    // The reader goes on with the last whole copy.
  }
}
