import { execa } from "execa";
import { minutesOf, type SlurmConfig } from "../../config/slurm.ts";

/** Slurm keeps a job's environment, so it gets no secret. Steps get theirs through a pipe. */
const PASSED =
  /^(?:PATH|HOME|USER|LOGNAME|LANG|LD_LIBRARY_PATH|EPM_PRETEND_GPU|EPM_STOP_GRACE_SECONDS|SLURM_(?:CONF|CONF_SERVER|JWT))$/;
const TIMEOUT = 120_000;
/** The controller may have acted all the same. */
const NO_ANSWER =
  /timed out|Unable to contact|Zero Bytes|Communication connection failure|temporarily unavailable/i;

export class SlurmError extends Error {
  constructor(
    message: string,
    /** Slurm has said no, and would say so again. */
    readonly isRefusal: boolean,
  ) {
    super(message);
  }
}

export function slurmEnvironment(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = ""]) => (PASSED.test(name) ? [[name, value]] : [])),
  );
}

async function slurm(program: string, args: readonly string[]): Promise<string> {
  const result = await execa(program, args, {
    stdin: "ignore",
    env: slurmEnvironment(),
    extendEnv: false,
    reject: false,
    timeout: TIMEOUT,
  });
  if (result.code === "ENOENT")
    throw new SlurmError(
      `\`${program}\` is not on the runner's PATH. Run it on a login node, with Slurm's module loaded.`,
      true,
    );
  if (!result.failed) return result.stdout;
  const words = (result.stderr || result.shortMessage || "").replace(/\s+/g, " ").slice(0, 1_000);
  throw new SlurmError(words, !result.timedOut && !NO_ANSWER.test(words));
}

export interface ListedJob {
  readonly id: string;
  readonly name: string;
  readonly state: string;
  readonly reason: string;
}

const ENDED = /^(?:COMPLETED|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE|OUT_OF_MEMORY)$/;

export function hasEnded({ state }: Pick<ListedJob, "state">): boolean {
  return ENDED.test(state);
}

/** One call for all of them. Slurm lists a job for some minutes after its end, so this needs no accounting. */
export async function listJobs(prefix: string): Promise<ListedJob[]> {
  const lines = await slurm("squeue", [
    "--me",
    "--all",
    "--noheader",
    "--states=all",
    "--format=%A|%T|%j|%r",
  ]);
  return lines.split("\n").flatMap((line) => {
    const [id = "", state = "", name = "", ...reason] = line.split("|");
    return name.startsWith(prefix) ? { id, state, name, reason: reason.join("|") } : [];
  });
}

/** Resolves to the job's id. */
export async function submit(args: readonly string[]): Promise<string> {
  const answer = await slurm("sbatch", ["--parsable", ...args]);
  // A site's plugin may print lines of its own first.
  const id = /^(\d+)(?:;.*)?$/.exec(answer.trim().split("\n").at(-1) ?? "")?.[1];
  if (!id) throw new SlurmError(`sbatch gave no job id: ${answer.slice(0, 300)}`, false);
  return id;
}

export async function cancel(ids: readonly string[]): Promise<void> {
  if (ids.length > 0) await slurm("scancel", ["--quiet", ...ids]);
}

export interface PartitionLimits {
  readonly gpusPerNode: number | null;
  readonly minutes: number | null;
}

/** The config's word, or else what `sinfo` shows of the partition. */
export async function limitsOf(config: SlurmConfig): Promise<PartitionLimits> {
  const given = { gpusPerNode: config.gpus_per_node ?? null, minutes: minutesOf(config.max_time ?? "") };
  if (given.gpusPerNode && given.minutes) return given;
  const shown = limitsIn(await slurm("sinfo", ["--noheader", "--all", "--format=%P|%l|%G"]), config);
  return { gpusPerNode: given.gpusPerNode ?? shown.gpusPerNode, minutes: given.minutes ?? shown.minutes };
}

/** Reads lines such as `gpu*|2-00:00:00|gpu:h100:8(S:0-1)`, where the star marks the default partition. */
export function limitsIn(lines: string, { partition, gpu_type }: SlurmConfig): PartitionLimits {
  const rows = lines
    .split("\n")
    .map((line) => line.split("|"))
    .filter(([name = ""]) => partition?.split(",").includes(name.replace(/\*$/, "")) ?? name.endsWith("*"));
  const counts = rows.flatMap(([, , gres = ""]) =>
    [...gres.matchAll(/(?:^|,)gpu(?::([^:,()]+))?(?::no_consume)?:(\d+)(?![^(,])/g)].flatMap(
      ([, type, count]) => (!gpu_type || type === gpu_type ? Number(count) : []),
    ),
  );
  const times = rows.flatMap(
    ([, time = ""]) => minutesOf(/^\d+:\d+$/.test(time) ? `0:${time.padStart(5, "0")}` : time) ?? [],
  );
  return {
    gpusPerNode: counts.length > 0 ? Math.max(...counts) : null,
    minutes: times.length > 0 ? Math.min(...times) : null,
  };
}
