import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stopOrderOf } from "./launchers.ts";
import {
  HAS_PROCESS_TABLE,
  type ProcessRow,
  processRow,
  readProcessFile,
  runningProcesses,
  signalGroup,
  signalProcess,
} from "./process-table.ts";

// A tree is a program and everything that it starts. Group, session and parent do not tell which
// processes those are: `timeout` makes a group, torchrun's workers make sessions, and a daemon's parent
// exits. So each process inherits a random mark, in two places. One is a variable. `env -i` drops that
// and setproctitle overwrites it, so the other is the limit on file locks, which Linux does not enforce.

export interface Exit {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** Plain JSON, by which another process can find the tree. It holds no process id, since those are reused. */
export interface TreeId {
  readonly mark: string;
  /** As in the process table. No older process is looked into. */
  readonly startedAt: number;
}

export interface TreeOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly stdio: StdioOptions;
}

export const BASH = existsSync("/bin/bash") ? "/bin/bash" : "bash";
const MARKS_VARIABLE = "EPM_PROCESS_TREE";
const MARK_AND_RUN = 'ulimit -S -x "$1" 2>/dev/null; shift; exec "$@"';
const POLL = { first: 5, longest: 500 };
/** A process that is stuck in a driver does not die, and must not hold up the job's report. */
const KILL_TIMEOUT = 5_000;

/** Finds and ends a tree's processes. */
export class ProcessTree {
  private killAt = Number.POSITIVE_INFINITY;
  /** Those that have yet to be told to stop, each with the processes that must end first. */
  private untold = new Map<ProcessRow, readonly ProcessRow[]>();
  private ending: Promise<void> | null = null;
  private cutPause: AbortController | null = null;
  /** Those that had a member at the last look. A session's id may be reused once it is empty. */
  private sessions: ReadonlySet<number>;

  constructor(
    readonly id: TreeId,
    private readonly leader?: number,
  ) {
    this.sessions = new Set(leader ? [leader] : []);
  }

  /**
   * Sends every process SIGTERM, and after `grace` milliseconds SIGKILL. Resolves when none is left.
   * A launcher or a helper is told only once the workers have ended, so that it does not cut their grace short.
   * A later call waits for the same end, and does not shorten the grace. It has the tree looked at at once.
   */
  stop(grace: number): Promise<void> {
    this.cutPause?.abort();
    if (this.ending) return this.ending;
    this.killAt = performance.now() + grace;
    this.ending = this.askToStop() ? this.waitUntilEmpty() : Promise.resolve();
    return this.ending;
  }

  /** Sends SIGKILL before it returns, also during a grace period. Resolves when no process is left. */
  kill(): Promise<void> {
    this.killAt = Math.min(this.killAt, performance.now());
    const isRunning = this.signal("SIGKILL");
    this.ending ??= isRunning ? this.waitUntilEmpty() : Promise.resolve();
    return this.ending;
  }

  /** Kills only the program's own session, which leaves the daemons that it started. */
  killSession(): void {
    for (const group of this.groups(({ session }) => session === this.leader)) signalGroup(group, "SIGKILL");
  }

  /** False if there was nobody to ask. */
  private askToStop(): boolean {
    const members = HAS_PROCESS_TABLE ? this.members() : [];
    const { first, later, killed } = stopOrderOf(members);
    if (first.length === members.length) return this.signal("SIGTERM");
    for (const { pid } of killed) signalProcess(pid, "SIGKILL");
    for (const { pid } of first) signalProcess(pid, "SIGTERM");
    this.untold = new Map(later);
    return true;
  }

  /** Otherwise a launcher with `--max-restarts` would start its workers again. */
  private tellTheRest(): void {
    const hasEnded = ({ pid, startedAt }: ProcessRow): boolean => {
      const now = processRow(pid);
      return now?.startedAt !== startedAt || now.hasEnded;
    };
    for (const [row, workers] of this.untold) {
      if (!workers.every(hasEnded)) continue;
      this.untold.delete(row);
      if (!hasEnded(row)) signalProcess(row.pid, "SIGTERM");
    }
  }

  /** The ids of its processes, oldest first. */
  pids(): number[] {
    return HAS_PROCESS_TABLE
      ? this.members()
          .sort((a, b) => a.startedAt - b.startedAt)
          .map(({ pid }) => pid)
      : [];
  }

  private async waitUntilEmpty(): Promise<void> {
    for (let pause = POLL.first; ; pause = Math.min(2 * pause, POLL.longest)) {
      this.cutPause = new AbortController();
      await sleep(pause, null, { signal: this.cutPause.signal }).catch(() => {});
      this.tellTheRest();
      const overdue = performance.now() - this.killAt;
      if (!this.signal(overdue >= 0 ? "SIGKILL" : 0) || overdue > KILL_TIMEOUT) return;
    }
  }

  /** By group, which also reaches a child that was forked after the look. False if none was reached. */
  private signal(signal: NodeJS.Signals | 0): boolean {
    return this.groups().filter((group) => signalGroup(group, signal)).length > 0;
  }

  private groups(isWanted: (row: ProcessRow) => boolean = () => true): number[] {
    if (!HAS_PROCESS_TABLE) return this.leader ? [this.leader] : [];
    const wanted = this.members().filter(isWanted);
    return [...new Set(wanted.map(({ group }) => group))];
  }

  /** The marked processes, their descendants, and the rest of their sessions, which only a descendant can join. */
  private members(): ProcessRow[] {
    const candidates = runningProcesses().filter(({ startedAt }) => startedAt >= this.id.startedAt);
    const members = new Map<number, ProcessRow>();
    const sessions = new Set<number>();
    let found = candidates.filter(({ pid, session }) => this.sessions.has(session) || this.isMarked(pid));
    while (found.length > 0) {
      for (const row of found) {
        members.set(row.pid, row);
        sessions.add(row.session);
      }
      found = candidates.filter(
        ({ pid, parent, session }) => !members.has(pid) && (members.has(parent) || sessions.has(session)),
      );
    }
    this.sessions = sessions;
    return [...members.values()];
  }

  private isMarked(pid: number): boolean {
    const { mark } = this.id;
    if (readProcessFile(pid, "limits").includes(mark)) return true;
    const variables = readProcessFile(pid, "environ").split("\0");
    return variables.some((entry) => entry.startsWith(`${MARKS_VARIABLE}=`) && entry.includes(mark));
  }
}

export interface StartedTree {
  readonly tree: ProcessTree;
  readonly child: ChildProcess;
  /** When the program itself has exited. The rest of its tree runs on until it is stopped or killed. */
  readonly exited: Promise<Exit>;
}

/** Starts a program in a session of its own. */
export function startTree(file: string, args: readonly string[], options: TreeOptions): StartedTree {
  const mark = String(randomInt(10 ** 14, 2 ** 48));
  // A tree that is started inside another belongs to both.
  const marks = [process.env[MARKS_VARIABLE], mark].filter(Boolean).join(",");
  // With -p, this bash reads no start-up file.
  const child = spawn(BASH, ["--norc", "-p", "-c", MARK_AND_RUN, "epm", mark, file, ...args], {
    ...options,
    env: { ...options.env, [MARKS_VARIABLE]: marks },
    detached: true,
  });
  const startedAt = processRow(child.pid ?? process.pid)?.startedAt ?? 0;
  const exited = once(child, "exit").then(([exitCode, signal]) => ({ exitCode, signal }));
  return { tree: new ProcessTree({ mark, startedAt }, child.pid), child, exited };
}
