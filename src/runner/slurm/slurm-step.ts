import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { appendFileSync, closeSync, existsSync, openSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileSize, readEnd } from "../process/growing-file.ts";
import type { Exit } from "../process/process-tree.ts";
import type { RemoteExit, RemoteStep, ShellCommand } from "../process/shell-step.ts";
import { LEFTOVER_GRACE } from "../supervisor/cell-process.ts";
import { followsAPeer, readLogEnd } from "../supervisor/post-mortem.ts";
import type { Allocation } from "./allocation.ts";
import { slurmEnvironment } from "./client.ts";
import { logOfRank, type NodeFacts, type Order, type Report } from "./messages.ts";

/** The rank that is at fault may not be the first to exit. */
const TIME_TO_FAIL = 3_000;
const TIME_FOR_STACKS = 10_000;
/** Beyond its grace, for a node that no longer answers. */
const TIME_TO_LEAVE = 30_000;
const COPIED_LOG_BYTES = 1_000_000;

export interface StepListener {
  onReport(report: Report): void;
  /** Whether the allocation has ended, or is ending. */
  isGone(): Promise<boolean>;
}

/** One step of a cell, on every node of an allocation. A signal to `srun` would kill it at once, so orders go by its input. */
export class SlurmStep implements RemoteStep {
  readonly exited: Promise<RemoteExit>;
  private readonly srun: ChildProcessWithoutNullStreams;
  private readonly hellos = new Map<number, NodeFacts>();
  /** By rank, in the order in which they came. */
  private readonly exits = new Map<number, Exit>();
  private readonly ownFailures: number[] = [];
  private readonly logStarts: number[];
  private stacksSaid = 0;
  private isStopping = false;
  private isTakenAway = false;
  private complaints = "";

  constructor(
    private readonly allocation: Allocation,
    private readonly places: readonly number[],
    private readonly step: ShellCommand,
    private readonly listener: StepListener,
  ) {
    const { nodes } = allocation.request;
    this.logStarts = this.logs.map(fileSize);
    const options = [
      `--jobid=${allocation.id}`,
      `--nodes=${nodes}`,
      `--ntasks=${nodes}`,
      "--ntasks-per-node=1",
    ];
    // Cells share the allocation's GPUs and cores by themselves, and each rank ends on an order.
    options.push(
      "--overlap",
      "--whole",
      "--cpu-bind=none",
      "--mpi=none",
      "--wait=0",
      "--kill-on-bad-exit=0",
      "--quiet",
    );
    const task = [process.execPath, process.argv[1] ?? "", "slurm-task"];
    this.srun = spawn("srun", [...options, "--export=ALL", `--chdir=${step.cwd}`, ...task], {
      env: slurmEnvironment(),
      detached: true,
    });
    this.srun.stdin.on("error", () => {});
    this.srun.stderr.on("data", (text) => this.complain(String(text)));
    createInterface(this.srun.stdout).on("line", (line) => this.hear(line));
    this.exited = new Promise<number | null>((resolve) => {
      this.srun.on("close", resolve).on("error", (error) => this.complain(`srun: error: ${error.message}\n`));
    }).then((code) => this.conclude(code));
  }

  private get logs(): string[] {
    return Array.from({ length: this.allocation.request.nodes }, (_, rank) =>
      logOfRank(this.step.logFile, rank),
    );
  }

  get isSuspended(): boolean {
    return this.allocation.isSuspended;
  }

  stop(grace: number): void {
    if (this.isStopping) return;
    this.isStopping = true;
    this.send({ stop: grace });
    const timer = setTimeout(() => this.kill(), grace + TIME_TO_LEAVE);
    void this.exited.finally(() => clearTimeout(timer));
  }

  /** The allocation is about to end. The cell goes on in another. */
  interrupt(grace: number): void {
    this.isTakenAway ||= !this.isStopping && this.exits.size < this.allocation.request.nodes;
    this.stop(grace);
  }

  kill(): void {
    this.send({ kill: true });
    this.srun.kill("SIGTERM");
  }

  async stacks(): Promise<string> {
    const files = this.logs.map((log) => `${log}.stacks`);
    this.send({ stacks: true });
    for (let waited = 0; waited < TIME_FOR_STACKS && this.stacksSaid < files.length; waited += 100)
      await sleep(100);
    const found = files.flatMap((file, rank) => {
      const text = existsSync(file) ? readFileSync(file, "utf8") : "";
      rmSync(file, { force: true });
      return text ? `${files.length > 1 ? `Node ${rank}: ` : ""}${text}` : [];
    });
    return found.join("\n").slice(0, 6_000);
  }

  private send(order: Order): void {
    this.srun.stdin.write(`${JSON.stringify(order)}\n`);
  }

  private complain(text: string): void {
    this.complaints = (this.complaints + text).slice(-4_000);
  }

  private hear(line: string): void {
    // A site's prolog may print too.
    if (!/^\{"rank":.*\}$/.test(line)) return;
    const report: Report = JSON.parse(line);
    const { nodes } = this.allocation.request;
    this.listener.onReport(report);
    if ("stacks" in report) this.stacksSaid++;
    if ("warned" in report && !this.exits.has(report.rank)) this.isTakenAway = true;
    if ("hello" in report) {
      this.hellos.set(report.rank, report.hello);
      const master = this.hellos.get(0);
      if (master && this.hellos.size === nodes && !this.isStopping)
        this.send({ start: { ...pick(this.step), places: this.places, nodes, master } });
    }
    if (!("exit" in report)) return;
    this.exits.set(report.rank, report.exit);
    if (report.exit.exitCode === 0 || this.isStopping) return;
    this.ownFailures.push(report.rank);
    // One rank's failure ends them all: the others would wait for it in a collective.
    const timer = setTimeout(() => this.stop(LEFTOVER_GRACE), TIME_TO_FAIL);
    void this.exited.finally(() => clearTimeout(timer));
  }

  private async conclude(code: number | null): Promise<RemoteExit> {
    const { nodes } = this.allocation.request;
    const { EPM_OUTPUT_DIR = "", EPM_PROGRESS = "" } = this.step.env;
    for (const path of [dirname(this.step.logFile), EPM_OUTPUT_DIR, EPM_PROGRESS, ...this.logs])
      lookAgain(path);
    const isWhole = this.exits.size === nodes;
    if (this.isTakenAway || (!isWhole && !this.isStopping && (await this.listener.isGone())))
      return { exitCode: null, signal: "SIGTERM", isTakenAway: true };
    const evidenceOf = (rank: number): string =>
      readLogEnd(this.logs[rank] ?? "", this.logStarts[rank] ?? 0, (text) => text).evidence;
    const culprit =
      this.ownFailures.find((rank) => nodes === 1 || !followsAPeer(evidenceOf(rank))) ?? this.ownFailures[0];
    if (culprit !== undefined) {
      return { ...(this.exits.get(culprit) as Exit), logFrom: this.copyLogOf(culprit) };
    }
    if (isWhole) return this.exits.get(0) as Exit;
    if (!this.isStopping)
      appendFileSync(
        this.step.logFile,
        `${this.complaints}srun: error: the step's task on a node ended without a word\n`,
      );
    return { exitCode: code || 1, signal: null };
  }

  /** Puts the rank's cause at the end of the cell's log, and returns where it starts there. */
  private copyLogOf(rank: number): number | undefined {
    if (rank === 0) return undefined;
    const from = fileSize(this.step.logFile);
    const { bytes } = readEnd(this.logs[rank] ?? "", this.logStarts[rank] ?? 0, COPIED_LOG_BYTES);
    appendFileSync(
      this.step.logFile,
      `--- node ${rank}, ${this.hellos.get(rank)?.host}, failed first. Its log ends:\n${bytes}`,
    );
    return from;
  }
}

/** NFS answers from its cache for up to a minute, even that a file is missing, until the file or its folder is opened. */
function lookAgain(path: string): void {
  try {
    closeSync(openSync(path, "r"));
  } catch {
    // The step did not write it.
  }
}

function pick({ command, cwd, env, logFile }: ShellCommand): ShellCommand {
  return { command, cwd, env, logFile };
}
