import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Two servers on one data folder would each run its jobs. Returns the function that unlocks it. */
export function lockData(folder: string, fix = "Stop it, use another --data folder"): () => void {
  const file = join(folder, "lock");
  const unlock = (): void => rmSync(file, { force: true });
  try {
    writeFileSync(file, String(process.pid), { flag: "wx" });
    return unlock;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const holder = Number(readFileSync(file, "utf8"));
  if (isAlive(holder)) {
    throw new Error(`Process ${holder} is using ${folder}. ${fix}, or remove ${file} if it is not epm.`);
  }
  unlock();
  return lockData(folder, fix);
}

export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
