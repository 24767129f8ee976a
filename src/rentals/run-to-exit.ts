import { mkdtemp, open, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BASH, startTree } from "../runner/process/process-tree.ts";

export interface CommandResult {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number | null;
  readonly timedOut: boolean;
}

const CANCELLATIONS = ["SIGINT", "SIGTERM"] as const;

/**
 * Runs a provider's command until bash exits. It prints to files, since a process that it leaves behind
 * would hold a pipe open. At its time limit or a cancellation, all that it started is killed, so that
 * nothing rents a machine after epm has stopped looking for one.
 */
export async function runToExit(
  command: string,
  { cwd, env, timeout }: { cwd: string; env: NodeJS.ProcessEnv; timeout: number },
): Promise<CommandResult> {
  const folder = await mkdtemp(join(tmpdir(), "epm-command-"));
  const paths = [join(folder, "stdout"), join(folder, "stderr")];
  const files = await Promise.all(paths.map((path) => open(path, "a")));
  const { tree, exited } = startTree(BASH, ["-e", "-o", "pipefail", "-c", command], {
    cwd,
    env,
    stdio: ["ignore", ...files.map(({ fd }) => fd)],
  });
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void tree.kill();
  }, timeout);
  const cancel = (signal: NodeJS.Signals): void => {
    void tree.kill();
    process.kill(process.pid, signal);
  };
  for (const signal of CANCELLATIONS) process.once(signal, cancel);
  try {
    const { exitCode } = await exited;
    if (timedOut) await tree.kill();
    const [stdout = "", stderr = ""] = await Promise.all(paths.map((path) => readFile(path, "utf8")));
    return { stdout, stderr, exitCode, timedOut };
  } finally {
    clearTimeout(timer);
    for (const signal of CANCELLATIONS) process.off(signal, cancel);
    await Promise.all(files.map((file) => file.close()));
    await rm(folder, { recursive: true, force: true });
  }
}
