import { codeOf, hasStep } from "../reuse/step-keys.ts";
import type { Manifest } from "../stores/store.ts";
import { Uploader } from "../stores/uploader.ts";
import { lastAttempt } from "../supervisor/attempts.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import type { SupervisorContext } from "../supervisor/supervisor-context.ts";
import type { StagePruning } from "./stage-pruning.ts";
import type { Verdict } from "./verdicts.ts";

export interface PrunedCell {
  readonly cell: LocalCell;
  readonly verdict: Verdict;
  /** It holds the verdict and the cell's curves. Absent until it is stored, and if its curves are gone. */
  readonly manifest?: Manifest;
}

/** Enters the cells that an earlier job pruned and that this one would not run either. Returns the others. */
export async function keepPruned(
  { earlierCells, store, work, uploadedCells, assignment }: SupervisorContext,
  pruning: StagePruning,
  cells: readonly LocalCell[],
): Promise<LocalCell[]> {
  const stored: Required<PrunedCell>[] = [];
  const uploader = new Uploader(store, 0);
  const unsent: LocalCell[] = [];
  for (const cell of cells) {
    const manifest = earlierCells.like(cell).find(({ pruned, done, commit }) => {
      if (!pruned) return false;
      const isKept = assignment.keptCommits.includes(commit) && done?.settings === cell.toDo?.settings;
      // Only a stage's own jobs could run a cell again.
      if (isKept && !assignment.job.stages.includes(cell.stage)) return true;
      const isAfterFix = isKept && codeOf(cell.toDo?.steps ?? []).startsWith(pruned.code);
      return pruning.upholds(cell, pruned) && (isAfterFix || hasStep(cell.toDo, pruned.key));
    });
    const last = lastAttempt(cell);
    if (manifest?.pruned) stored.push({ cell, verdict: manifest.pruned, manifest });
    else if (last?.pruned && hasStep(cell.toDo, last.pruned.key) && pruning.upholds(cell, last.pruned)) {
      work.pruned.set(cell.index, { cell, verdict: last.pruned });
      unsent.push(cell);
    } else continue;
    pruning.remember(cell, (manifest ?? last)?.curve, "pruned");
  }
  const checks = await store.verify(
    stored.map(({ manifest }) => manifest),
    {},
  );
  for (const [place, { cell, verdict }] of stored.entries()) {
    const { manifest, findings } = checks[place] as (typeof checks)[number];
    work.pruned.set(cell.index, { cell, verdict, ...(findings.length === 0 && { manifest }) });
  }
  uploader.add(...unsent);
  await uploadedCells.receive(uploader);
  return cells.filter(({ index }) => !work.pruned.has(index));
}
