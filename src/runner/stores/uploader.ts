import { setTimeout as sleep } from "node:timers/promises";
import { amendAttempt, lastAttempt } from "../supervisor/attempts.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import type { CellUpload, Manifest, Store } from "./store.ts";

const CELLS_PER_BATCH = 200;
const FILES_OF_A_STEP = 1_000;
const CELLS_THAT_SHOW_A_TYPO = 3;

/** The cell did not write what it should have, so sending its files again would not help. */
function isCellsFault({ findings }: Manifest): boolean {
  return findings.some(({ detail }) => !detail.startsWith("could not be uploaded"));
}

function asAttempted(cell: LocalCell): CellUpload {
  const { stale, logFrom, done, curve, pruned } = lastAttempt(cell) ?? {};
  const steps = (done?.steps ?? []).map(({ files, ...step }) =>
    files && files.length <= FILES_OF_A_STEP ? { ...step, files } : step,
  );
  // Under a name of its own, a pruned cell can never be taken for a finished one.
  const folder = pruned ? `${cell.folder}-pruned` : cell.folder;
  return { ...cell, folder, stale, logFrom, done: done && { ...done, steps }, curve, pruned };
}

/** Uploads cells beside the next ones' training. Those that end during a batch go together in the next. */
export class Uploader {
  readonly uploaded: { cell: LocalCell; manifest: Manifest }[] = [];
  private readonly queue: LocalCell[] = [];
  private readonly hurry = new AbortController();
  private working: Promise<void> | null = null;
  private error: unknown = null;
  private added = 0;
  private seconds = 0;
  private lastBatchAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly store: Store,
    private readonly spacing: number,
  ) {}

  add(...cells: readonly LocalCell[]): void {
    this.queue.push(...cells);
    this.added += cells.length;
    if (!this.error && cells.length > 0) this.working ??= this.work();
  }

  async flush(): Promise<void> {
    this.hurry.abort();
    await this.working;
    if (this.error) throw this.error;
  }

  get waiting(): number {
    return this.added - this.uploaded.length;
  }

  get faulty(): number {
    return this.uploaded.filter(({ manifest }) => manifest.findings.length > 0).length;
  }

  /** No cell so far has written what it should, so the fault is the spec's or the code's. */
  get isHopeless(): boolean {
    const finished = this.uploaded.filter(({ manifest }) => !manifest.pruned);
    return (
      finished.length >= CELLS_THAT_SHOW_A_TYPO && finished.every(({ manifest }) => isCellsFault(manifest))
    );
  }

  get secondsPerCell(): number | null {
    return this.uploaded.length > 0 ? this.seconds / this.uploaded.length : null;
  }

  get bytesPerSecond(): number | null {
    const sizes = this.uploaded.flatMap(({ manifest }) => manifest.files.map(({ size }) => size));
    return this.seconds > 0 ? sizes.reduce((sum, size) => sum + size, 0) / this.seconds : null;
  }

  private async work(): Promise<void> {
    try {
      while (this.queue.length > 0) {
        const wait = Math.max(0, this.lastBatchAt + this.spacing - performance.now());
        await sleep(wait, null, { signal: this.hurry.signal }).catch(() => {});
        await this.send(this.queue.splice(0, CELLS_PER_BATCH));
      }
    } catch (error) {
      this.error = error;
    }
    this.working = null;
  }

  private async send(cells: readonly LocalCell[]): Promise<void> {
    this.lastBatchAt = performance.now();
    const manifests = await this.store.upload(cells.map(asAttempted));
    this.seconds += (performance.now() - this.lastBatchAt) / 1_000;
    for (const [index, manifest] of manifests.entries()) {
      const cell = cells[index] as LocalCell;
      if (isCellsFault(manifest)) amendAttempt(cell, { lacksFilesAs: cell.folder });
      this.uploaded.push({ cell, manifest });
    }
  }
}
