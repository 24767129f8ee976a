import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { workRoot } from "../assignment.ts";
import { type Gpu, isPretended } from "./nvidia-smi.ts";

// Node has no flock. A lock belongs to the open file and not to the process that took it, so Python
// takes it on our descriptor, and it lasts until we close that or die.
const TAKE_LOCKS = `
import fcntl, sys
offered, wanted = map(int, sys.argv[1:])
for place in range(offered):
    try:
        fcntl.flock(3 + place, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        continue
    print(place)
    wanted -= 1
    if not wanted:
        break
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

/** Locks up to `wanted` of the GPUs. Returns each one's descriptor by its index; closing it unlocks. */
export async function lockGpus(gpus: readonly Gpu[], wanted: number): Promise<Map<string, number>> {
  const locks = new Map<string, number>();
  if (gpus.length === 0 || wanted <= 0) return locks;
  const files = gpus.map(openLockFile);
  try {
    const args = ["-IS", "-c", TAKE_LOCKS, String(files.length), String(wanted)];
    const python = spawn(process.env.EPM_PYTHON || "python3", args, {
      stdio: ["ignore", "pipe", "inherit", ...files],
    });
    const [[exitCode], places] = await Promise.all([
      once(python, "close"),
      python.stdout && text(python.stdout),
    ]);
    if (exitCode !== 0)
      throw new Error("The GPU locks could not be taken. Set EPM_LOCK_DIR to a folder on a local disk.");
    const won = places?.split("\n") ?? [];
    for (const [place, gpu] of gpus.entries())
      if (won.includes(String(place))) locks.set(gpu.index, files[place] as number);
    return locks;
  } finally {
    for (const file of files) if (![...locks.values()].includes(file)) closeSync(file);
  }
}
