import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

export interface ShellStep {
  readonly command: string;
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly logFile: string;
  readonly stop: AbortSignal;
}

export interface StepResult {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
  /** The last lines that it printed. */
  readonly tail: string;
}

const BASH = existsSync("/bin/bash") ? "/bin/bash" : "bash";
const TAIL_BYTES = 8_000;
const TAIL_LINES = 40;
/** GitHub kills the action ten seconds after it cancels, and the outcome must be written by then. */
const STOP_GRACE = 5_000;
/** A process that left the group can hold the pipes open for ever. */
const DRAIN_GRACE = 2_000;

/** Runs a command in a process group of its own, and leaves none of that group behind. */
export async function runShellStep({ command, cwd, env, logFile, stop }: ShellStep): Promise<StepResult> {
  // Without pipefail, `python3 train.py | tee log` would hide a crash.
  const child = spawn(BASH, ["--noprofile", "--norc", "-eo", "pipefail", "-c", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  // A full disk must not end the supervisor; the step will meet it too and say so.
  const log = createWriteStream(logFile, { flags: "a" }).on("error", () => {});
  let tail = Buffer.alloc(0);
  for (const stream of [child.stdout, child.stderr]) {
    stream.pipe(log, { end: false });
    stream.pipe(process.stdout, { end: false });
    stream.on("data", (chunk: Buffer) => {
      tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    });
  }
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(-child.pid, signal);
    } catch {
      // The group is already gone.
    }
  };
  let killer: NodeJS.Timeout | undefined;
  const onStop = (): void => {
    signalGroup("SIGTERM");
    killer = setTimeout(() => signalGroup("SIGKILL"), STOP_GRACE);
  };
  stop.addEventListener("abort", onStop);
  const drained = new Promise((resolve) => child.once("close", resolve));
  try {
    const [exitCode, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
    signalGroup("SIGKILL");
    await Promise.race([drained, sleep(DRAIN_GRACE, null, { ref: false })]);
    return { exitCode, signal, tail: lastLines(tail) };
  } finally {
    stop.removeEventListener("abort", onStop);
    clearTimeout(killer);
    for (const stream of [child.stdout, child.stderr]) stream.unpipe().destroy();
    await new Promise((resolve) => log.end(resolve));
  }
}

function lastLines(tail: Buffer): string {
  const lines = stripVTControlCharacters(tail.toString())
    .trimEnd()
    .split(/\r\n?|\n/);
  // A line cut at its start could show part of a secret that masking no longer recognises.
  return lines
    .slice(tail.length === TAIL_BYTES && lines.length > 1 ? 1 : 0)
    .slice(-TAIL_LINES)
    .join("\n");
}
