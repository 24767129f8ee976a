import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Stage } from "../../protocol/spec/stages.ts";
import { fileSize } from "../process/growing-file.ts";
import { amendAttempt, type CellAttempt, lastAttempt } from "../supervisor/attempts.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { isByProduct, type Listing, listTree, readable } from "../work-folders/file-tree.ts";
import { type Folders, folderHolding, hasContent, placeFiles, removeLinks, saveFiles } from "./step-files.ts";
import type { StepsToDo } from "./step-keys.ts";
import type { StepRecord } from "./step-records.ts";

/** Adds bytes `start` to `end` of one file to the end of another, or of the same. */
export async function appendPart(
  from: string,
  [start, end]: readonly [number, number],
  to: string,
): Promise<void> {
  if (end > start)
    await pipeline(createReadStream(from, { start, end: end - 1 }), createWriteStream(to, { flags: "a" }));
}

/** Metrics are read from the last attempt's part of the log, so what the steps that are done printed goes there again. */
export function hasLog(base: string, { log }: StepRecord, stage: Stage): boolean {
  return stage.metrics.logs.length === 0 || fileSize(`${base}.log`) >= log[1];
}

/** Lets one attempt at a cell go on from its first step that is not done, and notes each step that passes. */
export class CellSteps {
  readonly skipped = new Set<string>();
  /** Whether the output folder holds nothing but what the steps that are done left. */
  isRestored = false;
  private records: StepRecord[] = [];
  private seen = new Map<string, string>();
  private atStart: ReadonlyMap<string, string> = new Map();
  private logFrom = 0;
  private before = { seconds: 0, gpuSeconds: 0 };
  private readonly folders: Folders;

  constructor(
    private readonly cell: LocalCell,
    private readonly toDo: StepsToDo,
    private readonly stage: Stage,
    private readonly attempt: CellAttempt,
    private readonly doer: Pick<StepRecord, "issue" | "job" | "commit">,
    cwd: string,
  ) {
    this.folders = { output: cell.output, work: cwd };
  }

  /** Brings back what the steps that are done left. `stamps` are the working folder's, if known. */
  async resume(stamps?: ReadonlyMap<string, string>): Promise<void> {
    const { cell, stage, folders } = this;
    const { output } = cell;
    this.atStart = stamps ? new Map(stamps) : stampsOf(await listTree(folders.work));
    this.logFrom = fileSize(`${output}.log`);
    const earlier = lastAttempt(cell)?.done?.steps ?? [];
    // Had the last step done its work, the cell would not be running.
    const last = earlier.findLastIndex(
      (record, at) =>
        at < this.toDo.steps.length - 1 &&
        record.key === this.toDo.steps[at]?.key &&
        hasLog(output, record, stage) &&
        record.files?.every((file) => !hasContent(file) || folderHolding(output, at, file)),
    );
    this.records = earlier.slice(0, last + 1);
    const record = this.records.at(-1);
    if (record?.files) {
      await placeFiles(
        record.files,
        ({ place }) => folders[place],
        (file) => folderHolding(output, last, file),
      );
      if (stage.metrics.logs.length > 0) await appendPart(`${output}.log`, record.log, `${output}.log`);
      this.attempt.noteBroughtBack(
        record.files.flatMap(({ place, path }) => (place === "output" ? readable(path) : [])),
      );
      this.before = record;
      const known = new Set(record.files.flatMap(({ place, path }) => (place === "output" ? path : [])));
      this.isRestored = [...(await listTree(output)).keys()].every((path) => known.has(path));
    }
    this.seen = stampsIn(
      record ? await this.listings() : { output: await listTree(output), work: new Map() },
    );
    this.note();
    // A step that left no file did its work where epm cannot see, as an install does. Its `code` vouches for it.
    for (const [at, { name, code }] of this.toDo.steps.slice(0, last + 1).entries())
      if (code || !this.records[at]?.isEmpty) this.skipped.add(name);
  }

  /** `used` is this attempt's time so far. */
  async notePassed(name: string, used: { seconds: number; gpuSeconds: number }): Promise<void> {
    const index = this.toDo.steps.findIndex((step) => step.name === name);
    const step = this.toDo.steps[index];
    if (!step || (index < this.records.length && (await this.standsAfter(index)))) return;
    const { output } = this.cell;
    const isLast = index === this.toDo.steps.length - 1;
    let files: StepRecord["files"];
    let [isEmpty, hasWorkFiles] = [false, true];
    try {
      const listings = await this.listings();
      const now = stampsIn(listings);
      isEmpty = [...now].every(([path, stamp]) => this.seen.get(path) === stamp);
      hasWorkFiles = [...listings.work.values()].some(({ kind }) => kind !== "folder");
      this.seen = now;
      files = await saveFiles(this.folders, listings, { index, isLast });
    } catch {
      // On a full disk the cell goes on. Another attempt would only do this step again.
    }
    this.records.push({
      ...step,
      ...this.doer,
      seconds: this.before.seconds + used.seconds,
      gpuSeconds: this.before.gpuSeconds + used.gpuSeconds,
      isEmpty,
      hasWorkFiles,
      ...(files && { files }),
      log: [this.logFrom, fileSize(`${output}.log`)],
      progress: fileSize(`${output}.progress.jsonl`),
    });
    this.note();
    if (isLast) removeLinks(output);
  }

  /** A step that ran again may have undone the later ones, as a clean-up does. Then they are not done. */
  private async standsAfter(index: number): Promise<boolean> {
    const now = stampsIn(await this.listings());
    const stands = [...this.seen].every(([path, stamp]) => now.get(path) === stamp);
    if (stands) this.records[index] = { ...(this.records[index] as StepRecord), ...this.doer };
    else {
      for (const { name } of this.toDo.steps.slice(index)) this.skipped.delete(name);
      this.records.length = index;
      this.before = this.records.at(-1) ?? { seconds: 0, gpuSeconds: 0 };
    }
    return stands;
  }

  private note(): void {
    amendAttempt(this.cell, { done: { ...this.toDo, steps: this.records } });
  }

  private async listings(): Promise<{ output: Listing; work: Listing }> {
    const stale = new Set(this.attempt.stale());
    const [output, work] = [await listTree(this.folders.output), await listTree(this.folders.work)];
    return {
      output: new Map([...output].filter(([path]) => !stale.has(readable(path)))),
      work: new Map(
        [...work].filter(([path, { stamp }]) => !isByProduct(path) && this.atStart.get(path) !== stamp),
      ),
    };
  }
}

function stampsOf(listing: Listing, prefix = ""): Map<string, string> {
  return new Map([...listing].map(([path, { stamp }]) => [prefix + path, stamp]));
}

function stampsIn({ output, work }: { output: Listing; work: Listing }): Map<string, string> {
  return new Map([...stampsOf(output, "output/"), ...stampsOf(work, "work/")]);
}
