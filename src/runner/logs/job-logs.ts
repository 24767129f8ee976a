import { hash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { traitsOf } from "../../config/stores/index.ts";
import type { JobOutcome } from "../../protocol/runs/job-outcome.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { type Assignment, hostOf, jobFolder } from "../assignment.ts";
import { describeGpus } from "../gpus/nvidia-smi.ts";
import { fileSize } from "../process/growing-file.ts";
import { maskerFor } from "../process/secrets.ts";
import { logsBeside, Store, type StoreContext } from "../stores/store.ts";
import type { CellProcessOptions, ProcessEnd } from "../supervisor/cell-process.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { Packages } from "./packages.ts";
import { LOG_PAUSES, logFilesOf, type Provenance, SETUP } from "./provenance.ts";
import { copyOfLog } from "./stored-log.ts";

/** A cancelled job's steps may have left it less than a minute. */
const LAST_UPLOAD = { cancelled: 25_000, otherwise: 240_000 };
const ENDINGS = { done: "passed", failed: "failed", stopped: "stopped" } as const;

interface Source {
  readonly title: string;
  readonly parameters: Record<string, string>;
  options: Omit<CellProcessOptions, "onStep">;
  readonly from: number;
  readonly startedAt: number;
  /** A job starts a cell again after a preemption, or with fewer neighbours on its GPU. One log has all its starts. */
  starts: number;
  endedAt: number;
  /** The milliseconds between its starts. */
  waited: number;
  sentSize: number;
  isBeingSent: boolean;
}

/** A folder with a log and its provenance. The upload removes it. */
interface Parcel {
  readonly folder: string;
  readonly source: Source;
  readonly ended: Provenance["ended"];
}

/**
 * Puts a job's logs in the default store. A finished cell's goes in the commit of its manifest, and the others
 * in commits of their own. A log that cannot be stored fails nothing.
 */
export class JobLogs {
  private unpassed: { cell: string; location: string; hasFailed: boolean }[] = [];
  /** By log file. */
  private readonly sources = new Map<string, Source>();
  private readonly running = new Set<Source>();
  private owed: Parcel[] = [];
  private readonly withManifests: Parcel[] = [];
  private readonly packages = new Packages();
  private readonly closing = new AbortController();
  private readonly givingUp = new AbortController();
  private gpus: ReturnType<typeof describeGpus> | undefined;
  private sending: Promise<void> | undefined;
  private problem: unknown = null;

  constructor(
    private readonly assignment: Assignment,
    private readonly context: StoreContext,
  ) {}

  /** Of the cells that failed, and then of those that were stopped: a report has room for only the first. */
  get links(): NonNullable<JobOutcome["logs"]> {
    return this.unpassed
      .toSorted((a, b) => Number(b.hasFailed) - Number(a.hasFailed))
      .map(({ cell, location }) => ({ cell, location }));
  }

  /** Call it before the first step of a cell, or with null of the setup. Call what it returns after the last. */
  follow(cell: LocalCell | null, options: Source["options"]): (end: ProcessEnd) => Promise<void> {
    const from = fileSize(options.logFile);
    const { title = SETUP, parameters = {} } = cell ?? {};
    const now = Date.now();
    const source = (cell && this.sources.get(options.logFile)) ?? {
      ...{ title, parameters, options, from, sentSize: from, isBeingSent: false },
      ...{ startedAt: now, starts: 0, endedAt: now, waited: 0 },
    };
    this.sources.set(options.logFile, source);
    source.options = options;
    source.waited += now - source.endedAt;
    if (++source.starts > 1) {
      this.owed = this.owed.filter((parcel) => parcel.source !== source);
      this.unpassed = this.unpassed.filter((link) => link.cell !== title);
    }
    // Which of the setup's exports are secrets is known only at its end.
    if (cell) this.running.add(source);
    this.sending ??= this.sendRegularly();
    if (options.gpus.length > 0 && !options.describeMachine) this.gpus ??= describeGpus();
    if (cell) this.packages.askAhead(options.cwd, options.env);
    if (cell) rmSync(logsBeside(cell), { recursive: true, force: true });
    return async ({ how }) => {
      this.running.delete(source);
      source.endedAt = Date.now();
      // An earlier copy that is on its way must not arrive after this one.
      const beside = cell && how === "done" && !source.isBeingSent ? logsBeside(cell) : null;
      const parcel = await this.pack(source, ENDINGS[how], beside).catch((error: unknown) => {
        this.problem = error;
      });
      if (parcel) (beside ? this.withManifests : this.owed).push(parcel);
    };
  }

  /** Sends what is left. Resolves to a warning, if some log is not in the store. */
  async close(isCancelled: boolean): Promise<string[]> {
    const timer = setTimeout(
      () => this.givingUp.abort(),
      LAST_UPLOAD[isCancelled ? "cancelled" : "otherwise"],
    );
    this.closing.abort();
    await this.sending;
    this.owed.push(...this.withManifests.splice(0).filter(({ folder }) => existsSync(folder)));
    await this.send().catch((error: unknown) => {
      this.problem = this.givingUp.signal.aborted ? "The store took too long." : error;
    });
    clearTimeout(timer);
    if (this.problem === null) return [];
    const why = this.problem instanceof Error ? this.problem.message : String(this.problem);
    return [`Some logs could not be stored, and are only on the runner. ${shorten(why, 300)}`];
  }

  private async sendRegularly(): Promise<void> {
    const { signal } = this.closing;
    const startedAt = performance.now();
    const wait = (): Promise<boolean> =>
      sleep(this.pauseAfter(performance.now() - startedAt), true, { signal, ref: false }).catch(() => false);
    // What fails is tried again in the next round.
    while (await wait()) await this.send().catch(() => {});
  }

  private pauseAfter(age: number): number {
    const [store] = Object.values(this.context.stores);
    const isFolder = store !== undefined && traitsOf(store).isPlainFolder;
    const { shortest, longest } = LOG_PAUSES[isFolder ? "folder" : "other"];
    const pause = Math.min(longest, Math.max(shortest, age / 10));
    // The machines of a stage share the store's quota of commits.
    return isFolder
      ? Number(process.env.EPM_PROGRESS_SECONDS) * 1_000 || pause
      : pause * this.assignment.job.machines;
  }

  private async send(): Promise<void> {
    const ended = [...this.owed];
    const grown = [...this.running]
      .map((source) => ({ source, size: fileSize(source.options.logFile) }))
      .filter(({ source, size }) => size !== source.sentSize);
    if (ended.length + grown.length === 0) return;
    try {
      for (const { source } of [...ended, ...grown]) source.isBeingSent = true;
      const parcels = [...ended];
      for (const { source } of grown) parcels.push(await this.pack(source, null, null));
      const locations = await new Store(this.context, this.givingUp.signal).keepLogs(
        parcels.map(({ folder }) => folder),
      );
      const settled = this.owed.filter((parcel) => ended.includes(parcel));
      this.owed = this.owed.filter((parcel) => !ended.includes(parcel));
      for (const { source, size } of grown) source.sentSize = size;
      for (const {
        source: { title },
        ended: how,
      } of settled)
        if (how !== "passed")
          this.unpassed.push({
            cell: title,
            location: locations[logFilesOf(title).log] ?? "",
            hasFailed: how === "failed",
          });
    } finally {
      for (const { source } of [...ended, ...grown]) source.isBeingSent = false;
    }
  }

  private async pack(source: Source, ended: Provenance["ended"], place: string | null): Promise<Parcel> {
    const { assignment } = this;
    const { job, spec } = assignment;
    const { title, parameters, options, from, startedAt } = source;
    // Made anew, since the setup may have exported secrets.
    const hide = maskerFor(assignment);
    const seconds = (Date.now() - startedAt - source.waited) / 1_000;
    const { text, written, isCut } = copyOfLog(options.logFile, from, hide, ended === null);
    const remote = options.describeMachine?.();
    const machine = options.gpus.length > 0 ? (remote ?? (await this.gpus)) : undefined;
    const steps = title === SETUP ? [] : Object.entries(options.steps);
    const provenance: Provenance = {
      ...{
        format: 1,
        cell: title,
        job: job.id,
        commit: job.commit,
        setup: spec.setup ? hide(spec.setup) : null,
      },
      steps: Object.fromEntries(steps.map(([name, command]) => [name, hide(command)])),
      ...{ parameters, ended, startedAt: new Date(startedAt).toISOString(), seconds },
      skipped: [...(options.skipped ?? [])],
      host: remote?.host || hostOf(assignment).name,
      gpus: options.gpus.map((index) => ({ index, name: machine?.names.get(index) ?? null })),
      driver: machine?.driver ?? null,
      ...(ended && title !== SETUP
        ? await this.packages.of(options.cwd, options.env)
        : { python: null, packages: null }),
      log: { sha256: hash("sha256", text), written, cut: isCut },
    };
    const names = logFilesOf(title);
    const folder =
      place ??
      join(jobFolder(assignment), "to-store", ended ? `ended-${source.starts}` : "running", names.log);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, names.log), text);
    writeFileSync(join(folder, names.provenance), JSON.stringify(provenance, null, 1));
    return { folder, source, ended };
  }
}
