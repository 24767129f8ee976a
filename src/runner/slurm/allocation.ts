import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SlurmConfig } from "../../config/slurm.ts";
import { digest } from "../../protocol/text/digest.ts";
import { type Assignment, issueFolder, jobFolder } from "../assignment.ts";
import { cancel, hasEnded, type ListedJob, listJobs, SlurmError, submit } from "./client.ts";

/**
 * The batch script only holds the nodes, and steps join it with `srun`. It outlives Slurm's SIGTERM, since its
 * end would cut the steps' time to checkpoint short. It ends when the supervisor says so, or falls silent.
 */
const HOLD = `#!/bin/bash
trap '' TERM
trap ': > warned' USR1
cd "$1" && : > started || exit 1
heard=$SECONDS
until [ -e released ] || (( SECONDS - heard > $2 )); do
  beat=$(cat beat)
  [ "$beat" = "$last" ] || heard=$SECONDS
  last=$beat
  sleep 1
done
`;

/** Administrators ask that a program does not call the controller more often. */
export function pollSeconds(): number {
  return Number(process.env.EPM_SLURM_POLL_SECONDS) || 60;
}

/** It starts the name of each of the issue's allocations, and of no other repository's or work folder's. */
export function prefixOf(assignment: Assignment): string {
  return `epm-${digest(issueFolder(assignment)).slice(0, 8)}-${assignment.issue}-`;
}

/** Ends all of the issue's allocations, and waits some minutes for Slurm to have ended their steps. */
export async function cancelAllocations(assignment: Assignment, patience = 0): Promise<void> {
  const deadline = performance.now() + patience;
  const open = async (): Promise<string[]> =>
    (await listJobs(prefixOf(assignment))).flatMap((job) => (hasEnded(job) ? [] : job.id));
  let ids = await open();
  await cancel(ids);
  for (let pause = 1_000; ids.length > 0 && performance.now() < deadline; pause *= 2) {
    await sleep(Math.min(pause, 1_000 * pollSeconds()));
    ids = await open();
  }
  if (ids.length > 0 && patience > 0)
    throw new SlurmError(
      `The Slurm job ${ids.join(", ")} of an earlier attempt does not end, and may still write to the cells' folders.`,
      false,
    );
}

export interface Request {
  readonly nodes: number;
  /** On each node. */
  readonly gpus: number;
  readonly minutes: number;
}

export function sbatchOptions(config: SlurmConfig, { nodes, gpus, minutes }: Request): string[] {
  const { partition, account, qos, gpu_type, cpus_per_gpu, mem_gb_per_gpu, options = [] } = config;
  // A cell without a GPU gets what goes with one.
  const shares = Math.max(1, gpus);
  const valued = {
    ...{ partition, account, qos, nodes, "ntasks-per-node": 1, time: minutes },
    gres: gpus > 0 ? ["gpu", gpu_type, gpus].filter(Boolean).join(":") : undefined,
    "cpus-per-task": cpus_per_gpu && cpus_per_gpu * shares,
    mem: mem_gb_per_gpu && `${Math.ceil(mem_gb_per_gpu * shares * 1_024)}M`,
  };
  const own = Object.entries(valued).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name}=${value}`,
  );
  // Where a cluster sends this signal ahead of a preemption, it replaces a SIGTERM to every process at once.
  const warning = "--signal=B:USR1@0";
  // epm asks again by itself, for only the cells that are left.
  return [...options, ...own, warning, "--no-requeue", "--export=ALL"];
}

/** One Slurm job. */
export class Allocation {
  id = "";
  listed: Pick<ListedJob, "state" | "reason"> = { state: "PENDING", reason: "" };
  startedAt: number | null = null;
  /** It is about to end, so no more steps start in it. */
  isLeaving = false;
  isReleased = false;
  /** Slurm has told the batch script, and not the steps, that it will be preempted. */
  isWarned = false;
  private beatAt = performance.now();
  readonly name: string;
  private readonly folder: string;

  constructor(
    assignment: Assignment,
    label: string,
    readonly request: Request,
  ) {
    this.name = `${prefixOf(assignment)}${assignment.job.id.split("-").at(-1)}-${label}`;
    this.folder = join(jobFolder(assignment), "slurm", label);
  }

  get isSuspended(): boolean {
    return this.listed.state === "SUSPENDED";
  }

  /** Asks only once. Without an answer it looks for the job by its name. */
  async submit(config: SlurmConfig): Promise<void> {
    mkdirSync(this.folder, { recursive: true });
    const script = join(this.folder, "hold.sh");
    writeFileSync(script, HOLD);
    this.beat();
    const own = [`--job-name=${this.name}`, `--chdir=${this.folder}`, "--output=slurm.log"];
    const silence = String(Math.max(20, Math.ceil(3 * pollSeconds())));
    try {
      this.id = await submit([...sbatchOptions(config, this.request), ...own, script, this.folder, silence]);
    } catch (error) {
      if (!(error instanceof SlurmError) || error.isRefusal) throw error;
      const found = (await listJobs(this.name)).find(({ name }) => name === this.name);
      if (!found) throw error;
      this.id = found.id;
    }
  }

  /** Shows that the supervisor is alive, and sees whether the nodes are there. Neither costs Slurm a call. */
  beat(): void {
    const now = performance.now();
    // Slurm does not count this time towards the limit either.
    if (this.startedAt !== null && this.isSuspended) this.startedAt += now - this.beatAt;
    this.beatAt = now;
    try {
      writeFileSync(join(this.folder, "beat.new"), String(Date.now()));
      renameSync(join(this.folder, "beat.new"), join(this.folder, "beat"));
      // Listing a folder makes a network file system look again, where asking for one name may not.
      const names = readdirSync(this.folder);
      if (names.includes("started")) this.startedAt ??= now;
      this.isWarned = names.includes("warned");
    } catch {
      // On a full disk the allocation ends by itself, and that is reported.
    }
  }

  /** Slurm's own reason for the end stays to be read, which `scancel` would replace. */
  release(): void {
    this.isLeaving = true;
    this.isReleased = true;
    try {
      if (existsSync(this.folder)) writeFileSync(join(this.folder, "released"), "");
    } catch {
      // It ends once it misses the beat.
    }
  }
}
