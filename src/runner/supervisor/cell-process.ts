import { stripVTControlCharacters } from "node:util";
import { bytes } from "../../messages/text/format.ts";
import { fileSize, GrowingFile } from "../process/growing-file.ts";
import type { Exit, ProcessTree } from "../process/process-tree.ts";
import {
  type RemoteExit,
  type RemoteStep,
  type ShellCommand,
  startShellStep,
} from "../process/shell-step.ts";
import { ProgressLines } from "../progress/progress-lines.ts";
import { FreshLines } from "./fresh-lines.ts";
import { type LogEnd, readLogEnd } from "./post-mortem.ts";
import { pythonStacks } from "./python-stacks.ts";

export type StopReason =
  | "cancelled"
  | "budget"
  | "time-limit"
  | "runner-stopped"
  | "stall"
  | "dropped"
  | "pruned"
  | "preempted"
  | "error";

export interface CellProcessOptions {
  readonly title: string;
  readonly steps: Readonly<Record<string, string>>;
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly logFile: string;
  readonly gpus: readonly string[];
  readonly stallMinutes: number;
  readonly hide: (text: string) => string;
  /** Called when a step has started or ended. */
  readonly onStep: () => void;
  /** The steps that are done already. It may lose some while the first ones run. */
  readonly skipped?: ReadonlySet<string>;
  readonly onStepPassed?: (step: string, task: CellProcess) => Promise<void>;
  /** Where the steps run on other machines. Null if those have been taken away. */
  readonly startRemote?: (step: ShellCommand) => RemoteStep | null;
  readonly describeMachine?: () => { host: string; names: Map<string, string>; driver: string | null };
  /** Given the tree of a step that succeeded, whose daemons then run on. Without it they end with the step. */
  readonly keepDaemons?: (tree: ProcessTree) => void;
}

export type ProcessEnd =
  | { readonly how: "done" }
  | { readonly how: "failed"; readonly step: string; readonly exit: Exit; readonly logEnd: LogEnd }
  | { readonly how: "stopped"; readonly step: string; readonly why: StopReason; readonly logEnd: LogEnd };

/** Of each look at a log, this much is repeated in the run's own log. The file has it all. */
const RELAYED_BYTES = 500_000;
/** A job that is cancelled, or whose runner is stopping, must also free its GPUs and hand its outcome over in time. */
const GRACE_SECONDS = { hurried: 240, otherwise: 300 };
/** For what is still running when its step has ended by itself, such as a server or a logger's uploader. */
export const LEFTOVER_GRACE = 5_000;

/** The milliseconds that a step has to checkpoint. */
export function graceOf(why: StopReason): number {
  // No attempt will resume from what a pruned cell saves.
  if (why === "pruned") return LEFTOVER_GRACE;
  const longest = GRACE_SECONDS[why === "cancelled" || why === "runner-stopped" ? "hurried" : "otherwise"];
  return 1_000 * Math.min(longest, Number(process.env.EPM_STOP_GRACE_SECONDS) || longest);
}

/** The steps of one cell, or the setup: run in order, watched, and stopped if need be. */
export class CellProcess {
  readonly startedAt = performance.now();
  readonly progress: ProgressLines;
  private readonly log: GrowingFile;
  private activeAt = this.startedAt;
  private sizes = "";
  private readonly freshLines = new FreshLines();
  /** Of a step that stalled, from before it was stopped. */
  private stall: Promise<LogEnd> | null = null;
  private logFrom = 0;
  /** Of the step that is running. */
  tree: ProcessTree | null = null;
  private remote: RemoteStep | null = null;
  step: string | null = null;
  /** Its part of the time for which its GPUs were held, as far as that has been charged. */
  gpuSeconds = 0;
  private stoppedFor: StopReason | null = null;

  constructor(readonly options: CellProcessOptions) {
    this.log = new GrowingFile(options.logFile, RELAYED_BYTES);
    this.progress = new ProgressLines(options.env.EPM_PROGRESS ?? "");
  }

  get seconds(): number {
    return (performance.now() - this.startedAt) / 1_000;
  }

  get isStopping(): boolean {
    return this.stoppedFor !== null;
  }

  get isSuspended(): boolean {
    return this.remote?.isSuspended ?? false;
  }

  async run(): Promise<ProcessEnd> {
    const { title, steps, logFile, hide } = this.options;
    for (const [step, command] of Object.entries(steps)) {
      if (this.options.skipped?.has(step)) continue;
      process.stdout.write(`--- ${title}: ${step}\n`);
      const from = fileSize(logFile);
      this.logFrom = from;
      this.noteActivity();
      this.step = step;
      const exit = this.stoppedFor ? null : await this.runStep(command);
      this.look(true);
      // A step that was told to stop may exit 0 with half its work done.
      if (this.stoppedFor)
        return {
          how: "stopped",
          step,
          why: this.stoppedFor,
          logEnd: (await this.stall) ?? readLogEnd(logFile, from, hide),
        };
      if (exit && exit.exitCode !== 0)
        return { how: "failed", step, exit, logEnd: readLogEnd(logFile, exit.logFrom ?? from, hide) };
      await this.options.onStepPassed?.(step, this);
    }
    return { how: "done" };
  }

  private async runStep(command: string): Promise<RemoteExit | null> {
    const { onStep, keepDaemons, startRemote } = this.options;
    if (startRemote) {
      this.remote = startRemote({ ...this.options, command });
      const exit = (await this.remote?.exited) ?? null;
      this.remote = null;
      this.step = null;
      if (!exit || exit.isTakenAway) this.stoppedFor ??= "preempted";
      return exit;
    }
    const { tree, exited } = startShellStep({ ...this.options, command });
    this.tree = tree;
    onStep();
    const exit = await exited;
    this.step = null;
    if (keepDaemons && exit.exitCode === 0 && !this.stoppedFor) {
      tree.killSession();
      keepDaemons(tree);
    } else {
      // A step that was told to stop keeps its longer grace, though its launcher has exited.
      await tree.stop(LEFTOVER_GRACE);
    }
    this.tree = null;
    onStep();
    return exit;
  }

  /** Signals every process of the step, which then has some minutes to checkpoint. */
  stop(why: StopReason): void {
    if (this.stoppedFor) return;
    this.stoppedFor = why;
    const { tree, remote } = this;
    const running = tree ?? remote;
    if (why !== "stall" || !running) return void running?.stop(graceOf(why));
    const { logFile, hide } = this.options;
    const logEnd = readLogEnd(logFile, this.logFrom, hide);
    const stacks = "stacks" in running ? running.stacks().then(hide) : pythonStacks(running, logFile, hide);
    this.stall = stacks.then((traceback) => {
      void running.stop(graceOf(why));
      return { ...logEnd, traceback };
    });
  }

  kill(): void {
    void (this.tree ?? this.remote)?.kill();
  }

  /** Takes in what the step has written since the last look. */
  look(isLast = false): void {
    const { title, logFile, env, hide } = this.options;
    if (this.isSuspended) this.noteActivity();
    const sizes = `${fileSize(logFile)} ${fileSize(env.EPM_PROGRESS ?? "")}`;
    if (sizes === this.sizes && !isLast) return;
    const hasReported = sizes.split(" ")[1] !== this.sizes.split(" ")[1];
    this.sizes = sizes;
    this.progress.read(performance.now());
    const { lines, skippedBytes } = this.log.readLines(isLast);
    // A step without a GPU wastes nothing by waiting, and may say so to keep going.
    const isFresh = this.freshLines.areIn(lines) || lines.length === 0 || this.options.gpus.length === 0;
    if (hasReported || isFresh) this.noteActivity();
    const said = [...(skippedBytes > 0 ? [`(${bytes(skippedBytes)} more in ${logFile})`] : []), ...lines];
    // A reader that has stopped reading must not make us hold the lines.
    if (said.length > 0 && !process.stdout.writableNeedDrain)
      process.stdout.write(
        hide(stripVTControlCharacters(said.map((line) => `${title} | ${line}\n`).join(""))),
      );
  }

  noteActivity(): void {
    this.activeAt = performance.now();
  }

  get isQuietTooLong(): boolean {
    return !this.stoppedFor && performance.now() - this.activeAt > this.options.stallMinutes * 60_000;
  }
}
