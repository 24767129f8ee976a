import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface Gpu {
  /** What goes in `CUDA_VISIBLE_DEVICES`. */
  readonly index: string;
  readonly uuid: string;
  /** Somebody has a process or data on it. */
  readonly isOccupied: boolean;
  readonly utilization: number;
}

/** A driver that has hung must not hang the supervisor. */
const TIMEOUT = 30_000;
/** In a container, other people's processes are not listed, but their memory shows. */
const IDLE_MEBIBYTES = 1_024;
const PRETENDED: Gpu = { index: "0", uuid: "none", isOccupied: false, utilization: 0 };

async function query(what: string): Promise<string[][]> {
  const { stdout } = await promisify(execFile)("nvidia-smi", [what, "--format=csv,noheader,nounits"], {
    timeout: TIMEOUT,
    killSignal: "SIGKILL",
  });
  return stdout.split("\n").map((line) => line.split(",").map((field) => field.trim()));
}

/** The machine's GPUs, less those that the runner's own `CUDA_VISIBLE_DEVICES` leaves out. */
async function readGpus(): Promise<Gpu[]> {
  const [rows, processes] = await Promise.all([
    query("--query-gpu=index,uuid,memory.used,utilization.gpu"),
    query("--query-compute-apps=gpu_uuid,pid").catch((): string[][] => []),
  ]);
  const allowed = process.env.CUDA_VISIBLE_DEVICES?.split(",").map((name) => name.trim());
  return rows
    .filter(([index = ""]) => /^\d+$/.test(index))
    .map(([index = "", uuid = index, memory, utilization]) => ({
      index,
      uuid,
      isOccupied: Number(memory) > IDLE_MEBIBYTES || processes.some(([on]) => on === uuid),
      utilization: Number(utilization) || 0,
    }))
    .filter(
      ({ index, uuid }) =>
        allowed?.some((name) => name === index || (name.startsWith("GPU-") && uuid.startsWith(name))) ?? true,
    );
}

/** One field of each GPU, by its index. Empty if the driver does not give it. */
async function fieldByGpu(field: string): Promise<Map<string, string>> {
  const rows = await query(`--query-gpu=index,${field}`).catch((): string[][] => []);
  return new Map(rows.flatMap(([index = "", value]) => (value && /^\d/.test(value) ? [[index, value]] : [])));
}

/** The GPUs whose memory is not being read or written. A deadlocked collective keeps one at 100% all the same. */
export async function withoutMemoryTraffic(): Promise<Set<string>> {
  const traffic = [...(await fieldByGpu("utilization.memory"))];
  return new Set(traffic.flatMap(([index, percent]) => (Number(percent) === 0 ? index : [])));
}

export async function driverVersion(): Promise<string | null> {
  return [...(await fieldByGpu("driver_version")).values()][0] ?? null;
}

/** Each GPU's model by its index, and the driver's version, as far as they can be found out. */
export async function describeGpus(): Promise<{ names: Map<string, string>; driver: string | null }> {
  const [rows, driver] = await Promise.all([
    query("--query-gpu=index,name").catch(() => []),
    driverVersion(),
  ]);
  return { names: new Map(rows.flatMap(([index = "", name]) => (name ? [[index, name]] : []))), driver };
}

/** With `EPM_PRETEND_GPU`, a machine without GPUs counts as having one. */
export async function listGpus(): Promise<Gpu[]> {
  if (!process.env.EPM_PRETEND_GPU) return readGpus();
  const gpus = await readGpus().catch(() => []);
  return gpus.length > 0 ? gpus : [PRETENDED];
}

export function isPretended(gpu: Gpu): boolean {
  return gpu === PRETENDED;
}
