import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

export interface ProcessRow {
  readonly pid: number;
  /** The first 15 characters of its program's name, or of one that it has given itself. */
  readonly name: string;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  /** In clock ticks since the machine booted. */
  readonly startedAt: number;
  /** In a container that reaps no orphans, an ended process stays in the table as a zombie. */
  readonly hasEnded: boolean;
}

/** Linux has one. Elsewhere a process can be reached only by its id or its group. */
export const HAS_PROCESS_TABLE = existsSync("/proc/self/stat");

/** Empty if the process has gone, or is somebody else's. */
export function readProcessFile(
  pid: number,
  name: "stat" | "status" | "environ" | "limits" | "cmdline",
): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

/** Its program's file, or what its standard input is, as in `pipe:[7]`. Empty if that cannot be told. */
export function readProcessLink(pid: number, name: "exe" | "fd/0"): string {
  try {
    return readlinkSync(`/proc/${pid}/${name}`);
  } catch {
    return "";
  }
}

export function processRow(pid: number): ProcessRow | null {
  const stat = readProcessFile(pid, "stat");
  if (!stat) return null;
  // The fields of proc_pid_stat(5) that follow the program's name, which may hold anything.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const threads = Number(fields[17]);
  return {
    pid,
    name: stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")")),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startedAt: Number(fields[19]),
    hasEnded: fields[0] === "Z" && threads <= 1,
  };
}

export function runningProcesses(): ProcessRow[] {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => processRow(Number(pid)) ?? []).filter(({ hasEnded }) => !hasEnded);
}

/** False if the group is gone. Signal 0 only asks. */
export function signalGroup(group: number | undefined, signal: NodeJS.Signals | 0): boolean {
  try {
    return group !== undefined && group > 1 && process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** False if the process is gone. */
export function signalProcess(pid: number | undefined, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid !== undefined && pid > 1 && process.kill(pid, signal);
  } catch {
    return false;
  }
}
