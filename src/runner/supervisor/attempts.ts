import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LocalCell } from "./local-cells.ts";

/** The last attempt at a cell on this machine. */
interface Attempt {
  readonly commit: string;
  readonly job: string;
  /** Its steps have all passed and its files are here, so a failed upload costs no training. */
  readonly isTrained: boolean;
  /** The id under which it was found to lack a declared file. */
  readonly lacksFilesAs?: string;
  /** The stamp of the last `results.json` that was written by a step that passed. */
  readonly passedResults?: string | undefined;
}

export function lastAttempt({ output }: LocalCell): Attempt | null {
  try {
    return JSON.parse(readFileSync(`${output}.attempt.json`, "utf8"));
  } catch {
    return null;
  }
}

function note(cell: LocalCell, attempt: Attempt): void {
  try {
    writeFileSync(`${cell.output}.attempt.json`, JSON.stringify(attempt));
  } catch {
    // On a full disk the upload is still worth trying.
  }
}

export function amendAttempt(cell: LocalCell, change: Partial<Attempt>): void {
  const last = lastAttempt(cell);
  if (last) note(cell, { ...last, ...change });
}

/** A new plan must not upload, or resume from, what other code left. Nothing is deleted. */
export function setAsideOtherCode(cell: LocalCell, keptCommits: readonly string[], job: string): void {
  const last = lastAttempt(cell);
  if (!last || keptCommits.includes(last.commit)) return;
  for (const suffix of ["", ".log", ".progress.jsonl", ".attempt.json"])
    if (existsSync(cell.output + suffix))
      renameSync(cell.output + suffix, `${cell.output}.before-${job}${suffix}`);
}

/** One job's go at a cell, in the output folder that earlier ones left. */
export class CellAttempt {
  /** The other commit whose checkpoints it may resume from. */
  readonly follows: string | null;
  private readonly results: string;
  private seen: string | undefined;
  /** The stamp of a `results.json` that was left by a step that did not pass. */
  private readonly doubtful: string | undefined;

  /** Checkpoints stay for the new attempt. Another commit's numbers go, or they could pass for this one's. */
  constructor(
    private readonly cell: LocalCell,
    private readonly job: { readonly id: string; readonly commit: string },
  ) {
    mkdirSync(cell.output, { recursive: true });
    this.results = join(cell.output, "results.json");
    const last = lastAttempt(cell);
    if (last?.commit !== job.commit) this.setResultsAside();
    this.follows = last && last.commit !== job.commit ? last.commit : null;
    this.seen = this.stamp();
    const passedResults = last?.isTrained ? this.seen : last?.passedResults;
    this.doubtful = this.seen === passedResults ? undefined : this.seen;
    note(cell, { commit: job.commit, job: job.id, isTrained: false, passedResults });
  }

  noteStepPassed(): void {
    const now = this.stamp();
    if (now !== this.seen) amendAttempt(this.cell, { passedResults: now });
    this.seen = now;
  }

  /** If the results are still those of a step that did not pass, moves them away and returns where to. */
  rejectStaleResults(): string | null {
    return this.doubtful !== undefined && this.stamp() === this.doubtful ? this.setResultsAside() : null;
  }

  private stamp(): string | undefined {
    const stats = statSync(this.results, { throwIfNoEntry: false });
    return stats && `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  }

  private setResultsAside(): string {
    const place = `${this.cell.output}.results-before-${this.job.id}.json`;
    if (existsSync(this.results)) renameSync(this.results, place);
    return place;
  }
}

/** The attempt whose files are here and can be uploaded, or null. */
export function trainedAt(cell: LocalCell): Attempt | null {
  const last = lastAttempt(cell);
  return last?.isTrained && last.lacksFilesAs !== cell.folder ? last : null;
}

/** The output folders that can repair a bad copy, by the cell's id. */
export function outputsAtHand(cells: readonly LocalCell[]): Record<string, string> {
  return Object.fromEntries(cells.filter(trainedAt).map(({ folder, output }) => [folder, output]));
}
