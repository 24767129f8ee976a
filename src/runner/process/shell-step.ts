import { closeSync, openSync } from "node:fs";
import { BASH, type Exit, type StartedTree, startTree } from "./process-tree.ts";

export interface ShellCommand {
  readonly command: string;
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly logFile: string;
}

export interface RemoteExit extends Exit {
  /** Its machine was taken away, so its exit says nothing of it. */
  readonly isTakenAway?: boolean;
  /** Where the cause starts in the log, if that is not with the step. */
  readonly logFrom?: number | undefined;
}

/** A step that runs on other machines. When it has exited, none of its processes is left. */
export interface RemoteStep {
  readonly exited: Promise<RemoteExit>;
  /** Its machine has frozen it, to go on later. */
  readonly isSuspended: boolean;
  stop(grace: number): void;
  kill(): void;
  stacks(): Promise<string>;
}

/** Bash runs a trap only once its foreground command has ended. Without one it would die first, mid-checkpoint. */
const OUTLIVE_THE_COMMAND = "trap 'exit 143' TERM; ";
/** `cellVariables` writes the assignments, with every value quoted. */
const SET_ARRAYS = 'eval "$_EPM_ARRAYS"; unset _EPM_ARRAYS; ';

/** The step writes straight to its log, at no cost to us. */
export function startShellStep({ command, cwd, env, logFile }: ShellCommand): StartedTree {
  const log = openSync(logFile, "a");
  try {
    // Without pipefail, `python3 train.py | tee log` would hide a crash.
    const args = [
      "--noprofile",
      "--norc",
      "-eo",
      "pipefail",
      "-c",
      OUTLIVE_THE_COMMAND + SET_ARRAYS + command,
    ];
    return startTree(BASH, args, { cwd, env, stdio: ["ignore", log, log] });
  } finally {
    closeSync(log);
  }
}
