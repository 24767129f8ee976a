import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";

export interface ShellCommand {
  readonly command: string;
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly logFile: string;
}

export interface Exit {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface ShellStep {
  readonly group: number | undefined;
  /** When the main process has exited, and the rest of its group has been killed. */
  readonly ended: Promise<Exit>;
}

const BASH = existsSync("/bin/bash") ? "/bin/bash" : "bash";
/** Bash runs a trap only once its foreground command has ended. Without one it would die first, mid-checkpoint. */
const OUTLIVE_THE_COMMAND = "trap 'exit 143' TERM; ";

/** Starts a command in a process group of its own. It writes straight to its log, at no cost to us. */
export function startShellStep({ command, cwd, env, logFile }: ShellCommand): ShellStep {
  const log = openSync(logFile, "a");
  try {
    // Without pipefail, `python3 train.py | tee log` would hide a crash.
    const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", OUTLIVE_THE_COMMAND + command];
    const child = spawn(BASH, args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
    const ended = once(child, "exit").then(([exitCode, signal]) => {
      signalStep(child.pid, "SIGKILL");
      return { exitCode, signal };
    });
    return { group: child.pid, ended };
  } finally {
    closeSync(log);
  }
}

export function signalGroup(group: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (group && group > 1) process.kill(-group, signal);
  } catch {
    // The group is already gone.
  }
}

/** A step leads a session, which also holds the groups that `timeout` and the like make for themselves. */
export function signalStep(leader: number | undefined, signal: NodeJS.Signals): void {
  if (leader) for (const group of new Set([leader, ...groupsIn(leader)])) signalGroup(group, signal);
}

function groupsIn(session: number): number[] {
  const pids = existsSync("/proc") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
      const [, , group, own] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return Number(own) === session ? Number(group) : [];
    } catch {
      return [];
    }
  });
}
