import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { Assignment } from "../assignment.ts";
import { failureOf } from "../failures.ts";
import { USUAL_SOURCES, withCurrentMetrics } from "../results/manifest-metrics.ts";
import type { EarlierCells } from "../reuse/earlier-cells.ts";
import { hasOtherCode } from "../reuse/step-keys.ts";
import type { PrunedCell } from "../search/pruned-cells.ts";
import { amendAttempt, outputsAtHand, trainedAt } from "../supervisor/attempts.ts";
import type { FinishedCell, LocalCell } from "../supervisor/local-cells.ts";
import { type Manifest, Store, type StoreContext } from "./store.ts";
import { Uploader } from "./uploader.ts";

/** The cells whose files are in the store, and what the check of each found. */
export class UploadedCells {
  private readonly store: Store;

  constructor(
    private readonly context: StoreContext,
    private readonly stop: AbortSignal,
    private readonly cells: FinishedCell[],
    private readonly pruned: Map<number, PrunedCell>,
  ) {
    this.store = new Store(context, stop);
  }

  get failure(): JobFailure | null {
    const bad = this.cells.filter(({ findings }) => findings.length > 0).map(({ cell }) => cell);
    const named = { cells: bad.map(({ title }) => title), indexes: bad.map(({ index }) => index) };
    return bad.length > 0 ? failureOf("the upload check", { stopped: "upload", ...named }) : null;
  }

  /** Enters one stage's cells that an earlier job delivered, that a kept commit made, and that still verify. Returns the others. */
  async keep(assignment: Assignment, cells: readonly LocalCell[]): Promise<LocalCell[]> {
    const earlier = assignment.keepFrom.filter((job) => job !== this.context.job);
    const found = await this.store.finished(
      earlier,
      cells.map(({ folder }) => folder),
    );
    const made = new Map(
      found.filter(({ commit }) => assignment.keptCommits.includes(commit)).map((one) => [one.folder, one]),
    );
    const own = cells.flatMap((cell) => {
      const manifest = made.get(cell.folder);
      return manifest && !hasOtherCode(manifest.done, cell.toDo, assignment)
        ? [[cell, manifest] as const]
        : [];
    });
    return this.enter(cells, new Map(own));
  }

  /** The same for cells that another commit or issue made in the same way. */
  async reuse(earlier: EarlierCells, cells: readonly LocalCell[]): Promise<LocalCell[]> {
    return this.enter(cells, await earlier.finished(cells));
  }

  private async enter(cells: readonly LocalCell[], found: Map<LocalCell, Manifest>): Promise<LocalCell[]> {
    const current = await withCurrentMetrics(
      [...found.values()],
      cells[0]?.sources ?? USUAL_SOURCES,
      this.store,
    );
    const manifests = new Map(current.map((manifest) => [manifest.folder, manifest]));
    return cells.filter((cell) => {
      const manifest = manifests.get(found.get(cell)?.folder ?? "");
      if (manifest)
        this.cells.push({ cell, manifest, isKept: true, findings: [], verifiedAt: performance.now() });
      return !manifest;
    });
  }

  /** Uploads the cells that were trained on this machine and never reached the store. Returns the others. */
  async recover(cells: readonly LocalCell[]): Promise<LocalCell[]> {
    for (const commit of new Set(cells.flatMap((cell) => trainedAt(cell)?.commit ?? []))) {
      const uploader = new Uploader(new Store({ ...this.context, commit }, this.stop), 0);
      const own = cells.filter((cell) => trainedAt(cell)?.commit === commit);
      uploader.add(...own.map((cell) => ({ ...cell, trainedBy: trainedAt(cell)?.job })));
      await uploader.flush();
      await this.verify(uploader.uploaded.filter(({ cell }) => trainedAt(cell)));
    }
    return cells.filter((cell) => !trainedAt(cell));
  }

  async receive(uploader: Uploader): Promise<void> {
    await uploader.flush();
    for (const { cell, manifest } of uploader.uploaded)
      if (manifest.pruned && manifest.findings.length === 0)
        this.pruned.set(cell.index, { cell, verdict: manifest.pruned, manifest });
    await this.verify(uploader.uploaded.filter(({ manifest }) => !manifest.pruned));
  }

  /** A check from before the last step may be days old, and the step may have had the store in reach. */
  async verifySince(time: number): Promise<void> {
    await this.verify(
      this.cells.filter(({ verifiedAt, findings }) => verifiedAt < time && findings.length === 0),
    );
  }

  private async verify(
    delivered: readonly { cell: LocalCell; manifest: Manifest; isKept?: boolean }[],
  ): Promise<void> {
    const outputs = outputsAtHand(delivered.map(({ cell }) => cell));
    const checks = await this.store.verify(
      delivered.map(({ manifest }) => manifest),
      outputs,
    );
    const all = new Map(this.cells.map((one) => [one.cell.index, one]));
    for (const [place, { cell, isKept = false }] of delivered.entries())
      all.set(cell.index, {
        cell,
        isKept,
        verifiedAt: performance.now(),
        ...(checks[place] as (typeof checks)[number]),
      });
    this.cells.splice(0, this.cells.length, ...all.values());
  }

  /** Removes the local copies of verified files. Call it only when every cell has passed. */
  async release(): Promise<void> {
    const outputs = outputsAtHand(this.cells.map(({ cell }) => cell));
    const here = this.cells.filter(({ cell }) => cell.folder in outputs);
    for (const { cell } of here) amendAttempt(cell, { isTrained: false });
    await this.store.release(
      here.map(({ manifest }) => manifest),
      outputs,
    );
  }
}
