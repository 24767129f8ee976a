import type { Assignment } from "../assignment.ts";
import type { Manifest, Store } from "../stores/store.ts";
import type { LocalCell } from "../supervisor/local-cells.ts";
import { hasOtherCode, NO_RESTARTS } from "./step-keys.ts";

/** What this issue's earlier jobs delivered, at any commit, and what the issues that it reuses have sealed. */
export class EarlierCells {
  private readonly byName = new Map<string, Manifest[]>();

  constructor(
    private readonly assignment: Assignment,
    private readonly store: Store,
  ) {}

  /** Call it once, before the other methods. */
  async load(): Promise<Manifest[]> {
    const { earlierJobs = [], reuse = [], job } = this.assignment;
    const jobs = earlierJobs.filter((id) => id !== job.id).toReversed();
    const manifests = await this.store.earlier(jobs, reuse);
    for (const manifest of manifests) {
      const name = nameOf(manifest);
      this.byName.set(name, [...(this.byName.get(name) ?? []), manifest]);
    }
    return manifests;
  }

  /** Those with this cell's stage and parameters, from since it was last started afresh: the newest of this issue first. */
  like(cell: LocalCell): Manifest[] {
    return (this.byName.get(nameOf(cell)) ?? []).filter(({ issue, done }) =>
      issue === this.assignment.issue
        ? done?.restarts === cell.toDo?.restarts
        : cell.toDo?.restarts === NO_RESTARTS,
    );
  }

  /** Whether the same commands made it, from the same files, with code that counts as the same. */
  isSame(cell: LocalCell, { done, commit, folder }: Pick<Manifest, "done" | "commit" | "folder">): boolean {
    const { toDo } = cell;
    const isKeptCommit = this.assignment.keptCommits.includes(commit);
    // Release 0.1.0 recorded no steps.
    if (!done || !toDo) return isKeptCommit && folder === cell.folder;
    if (done.settings !== toDo.settings) return false;
    return isKeptCommit
      ? !hasOtherCode(done, toDo, this.assignment)
      : done.steps.at(-1)?.key === toDo.steps.at(-1)?.key;
  }

  /** For each cell, the first identical one whose files still verify. */
  async finished(cells: readonly LocalCell[]): Promise<Map<LocalCell, Manifest>> {
    const found = new Map<LocalCell, Manifest>();
    let open = cells.map((cell) => ({
      cell,
      candidates: this.like(cell).filter(
        (one) => !one.pruned && one.findings.length === 0 && this.isSame(cell, one),
      ),
    }));
    for (;;) {
      open = open.filter(({ cell, candidates }) => !found.has(cell) && candidates.length > 0);
      if (open.length === 0) return found;
      const checks = await this.store.verify(
        open.map(({ candidates }) => candidates.shift() as Manifest),
        {},
      );
      for (const [place, { manifest, findings }] of checks.entries()) {
        const { cell } = open[place] as (typeof open)[number];
        if (findings.length === 0) found.set(cell, manifest);
        else if (findings.every(({ answer }) => answer === "unchecked"))
          throw new Error(
            `Could not check whether the cell ${cell.title} is already in the store. ${findings[0]?.detail}`,
          );
      }
    }
  }
}

function nameOf({ stage, parameters }: Pick<Manifest, "stage" | "parameters">): string {
  return JSON.stringify([stage, Object.entries(parameters).sort()]);
}
