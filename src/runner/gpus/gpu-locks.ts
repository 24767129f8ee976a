import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { workRoot } from "../assignment.ts";
import { type Gpu, isPretended } from "./nvidia-smi.ts";

// Node has no flock. A lock belongs to the open file and not to the process that took it, so another
// program takes it on our descriptor, and it lasts until we close that or die. Both programs here exit
// with 1, and say nothing, if somebody else has the lock.
const FLOCK_IN_PYTHON = `
import fcntl, sys
try:
    fcntl.flock(3, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    sys.exit(1)
`;

/** Not under TMPDIR, which each runner may set differently. */
const SHARED_FOLDER = "/tmp/epm-gpu-locks";

function openLockFile(gpu: Gpu): number {
  const folder = isPretended(gpu) ? workRoot() : process.env.EPM_LOCK_DIR || SHARED_FOLDER;
  // Runners on one host may be different users.
  if (mkdirSync(folder, { recursive: true })) chmodSync(folder, 0o1777);
  const file = join(folder, `gpu-${gpu.uuid.replace(/[^\w-]/g, "_")}.lock`);
  try {
    closeSync(openSync(file, "wx"));
    chmodSync(file, 0o644);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return openSync(file, "r");
}

async function lockWith(program: string, args: readonly string[], file: number): Promise<boolean> {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe", file] });
  const [[exitCode], complaint] = await Promise.all([
    once(child, "close"),
    child.stderr && text(child.stderr),
  ]);
  if (exitCode === 0 || (exitCode === 1 && !complaint)) return exitCode === 0;
  process.stderr.write(complaint ?? "");
  throw new Error("The GPU locks could not be taken. Set EPM_LOCK_DIR to a folder on a local disk.");
}

/** Python is far slower to start, but macOS has no `flock`. */
function tryLock(file: number): Promise<boolean> {
  return lockWith("flock", ["-n", "3"], file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    return lockWith(process.env.EPM_PYTHON || "python3", ["-IS", "-c", FLOCK_IN_PYTHON], file);
  });
}

/** Locks up to `wanted` of the GPUs. Returns each one's descriptor by its index; closing it unlocks. */
export async function lockGpus(gpus: readonly Gpu[], wanted: number): Promise<Map<string, number>> {
  const locks = new Map<string, number>();
  try {
    for (const gpu of gpus) {
      if (locks.size >= wanted) break;
      const file = openLockFile(gpu);
      locks.set(gpu.index, file);
      if (await tryLock(file)) continue;
      locks.delete(gpu.index);
      closeSync(file);
    }
    return locks;
  } catch (error) {
    for (const file of locks.values()) closeSync(file);
    throw error;
  }
}
