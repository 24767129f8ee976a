import { basename } from "node:path";
import { type ProcessRow, readProcessFile, readProcessLink } from "./process-table.ts";

// Some processes would cost the others their checkpoint, if they got SIGTERM at the same time.

/** Told to stop, each signals its workers a second time, or kills them after 0 to 30 seconds. */
const LAUNCHER =
  /^(?:torchrun|deepspeed|accelerate(?:-launch)?|uv|timeout|torch\.distributed\.(?:run|launch)|deepspeed\.launcher\.(?:launch|runner)|accelerate\.commands\.\w+)$/;
/** It kills the other ranks 30 seconds after one has saved and exited, and its workers do not need it. */
const IMPATIENT = "deepspeed.launcher.launch";
/** At the end of a pipe, as in `python train.py | tee log`. Without it, the script's next `print` raises. */
const FILTER = /^(?:tee|ts|cat|e?grep|sed|[gm]?awk)$/;
/** torch raises in a script, wherever that is, as soon as one of its DataLoader's workers is killed. */
const DATA_WORKER = "pt_data_worker";
/** A call to W&B would fail or wait for ever, or shared tensors would vanish. */
const SERVICE = /^(?:wandb-core|torch_shm_manager)$/;

export interface StopOrder {
  /** Those to get SIGTERM at once. */
  readonly first: readonly ProcessRow[];
  /** Those to get it once some others have ended. */
  readonly later: ReadonlyMap<ProcessRow, readonly ProcessRow[]>;
  readonly killed: readonly ProcessRow[];
}

export function stopOrderOf(rows: readonly ProcessRow[]): StopOrder {
  const helpers = rows.filter((row) => isHelper(row, rows));
  const others = rows.filter((row) => !helpers.includes(row));
  const launchers = busyLaunchers(others);
  const first = others.filter((row) => !launchers.includes(row));
  const killed = launchers.filter((row) => programOf(row) === IMPATIENT);
  const later = new Map<ProcessRow, readonly ProcessRow[]>(helpers.map((row) => [row, first]));
  for (const row of launchers) if (!killed.includes(row)) later.set(row, childrenOf(row, others));
  return { first, later, killed };
}

/** The launchers among `rows` that have workers. */
export function busyLaunchers(rows: readonly ProcessRow[]): ProcessRow[] {
  return rows.filter((row) => {
    const children = childrenOf(row, rows);
    if (children.length === 0) return false;
    // The workers of `torch.multiprocessing.spawn` are interrupted when their parent dies.
    const isSpawner = (): boolean => !catchesSigterm(row) && children.some((child) => runs(child, "spawn"));
    return LAUNCHER.test(programOf(row)) || isSpawner();
  });
}

function isHelper(row: ProcessRow, rows: readonly ProcessRow[]): boolean {
  const isDataWorker = ({ name }: ProcessRow): boolean => name === DATA_WORKER;
  if (isDataWorker(row) || (runs(row, "forkserver") && childrenOf(row, rows).some(isDataWorker))) return true;
  const program = programOf(row);
  return (
    SERVICE.test(program) || (FILTER.test(program) && readProcessLink(row.pid, "fd/0").startsWith("pipe:"))
  );
}

function childrenOf({ pid }: ProcessRow, rows: readonly ProcessRow[]): ProcessRow[] {
  return rows.filter(({ parent }) => parent === pid);
}

/** For an interpreter, its script or module. An argument never counts, as in `train.py --strategy deepspeed`. */
function programOf({ pid }: ProcessRow): string {
  const [file = "", ...words] = readProcessFile(pid, "cmdline").split("\0", 8);
  const isInterpreter = /^(?:python|perl)[\d.]*$/.test(basename(file));
  return basename(isInterpreter ? (words.find((word) => !word.startsWith("-")) ?? "") : file);
}

/** Whether Python's `multiprocessing` started it in that way, or forked it from a process that it had. */
function runs({ pid }: ProcessRow, method: "spawn" | "forkserver"): boolean {
  return readProcessFile(pid, "cmdline").includes(`from multiprocessing.${method} import`);
}

function catchesSigterm({ pid }: ProcessRow): boolean {
  const caught = /^SigCgt:\s*(\w+)/m.exec(readProcessFile(pid, "status"))?.[1] ?? "0";
  return (BigInt(`0x${caught}`) & (1n << 14n)) !== 0n;
}
