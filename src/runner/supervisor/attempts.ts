import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { mayHoldRows } from "../../protocol/metrics/examples.ts";
import type { Assignment } from "../assignment.ts";
import { fileSize } from "../process/growing-file.ts";
import { metricFiles, outputFiles, RESULTS_FILE } from "../results/cell-metrics.ts";
import { USUAL_SOURCES } from "../results/manifest-metrics.ts";
import { hasOtherCode, hasStep } from "../reuse/step-keys.ts";
import type { StepsDone } from "../reuse/step-records.ts";
import type { JudgedCurve, Verdict } from "../search/verdicts.ts";
import type { LocalCell } from "./local-cells.ts";

/** The last attempt at a cell on this machine. */
interface Attempt {
  readonly commit: string;
  readonly job: string;
  /** Its steps have all passed and its files are here, so a failed upload costs no training. */
  readonly isTrained: boolean;
  /** The id under which it was found to lack a declared file. */
  readonly lacksFilesAs?: string;
  /** The stamp of each file of metrics, as a step that passed wrote it. */
  readonly passed?: Stamps;
  /** Files of metrics that it found there, from a step that did not pass or from other code, and did not write. */
  readonly stale?: readonly string[];
  /** Where it starts in the cell's log. */
  readonly logFrom?: number;
  readonly done?: StepsDone;
  readonly curve?: JudgedCurve;
  readonly pruned?: Verdict;
}

type Stamps = Readonly<Record<string, string>>;

export const ATTEMPT_SUFFIX = ".attempt.json";

export function lastAttempt({ output }: Pick<LocalCell, "output">): Attempt | null {
  try {
    return JSON.parse(readFileSync(output + ATTEMPT_SUFFIX, "utf8"));
  } catch {
    return null;
  }
}

export function noteAttempt(cell: LocalCell, attempt: Attempt): void {
  try {
    writeFileSync(cell.output + ATTEMPT_SUFFIX, JSON.stringify(attempt));
  } catch {
    // On a full disk the upload is still worth trying.
  }
}

export function amendAttempt(cell: LocalCell, change: Partial<Attempt>): void {
  const last = lastAttempt(cell);
  if (last) noteAttempt(cell, { ...last, ...change });
}

const BESIDE_OUTPUT = ["", ".log", ".progress.jsonl", ".steps", ATTEMPT_SUFFIX];

/** A link stays at the old name, since a checkpoint may hold its own absolute path. */
export function moveFormerOutput({ output, formerOutput }: LocalCell): void {
  if (existsSync(output) || !lstatSync(formerOutput, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const suffix of BESIDE_OUTPUT.toReversed())
    if (existsSync(formerOutput + suffix)) renameSync(formerOutput + suffix, output + suffix);
  symlinkSync(basename(output), formerOutput);
}

/** A new plan must not upload, or resume from, what other code left. Nor must a step that a fix has made to start again. */
export function setAsideOtherCode(cell: LocalCell, assignment: Assignment): void {
  const last = lastAttempt(cell);
  if (!last) return;
  const isPrunedAsOther = last.pruned !== undefined && !hasStep(cell.toDo, last.pruned.key);
  if (
    !assignment.keptCommits.includes(last.commit) ||
    hasOtherCode(last.done, cell.toDo, assignment) ||
    isPrunedAsOther
  )
    setAside(cell, assignment.job.id);
}

/** Nothing is deleted. */
export function setAside(cell: LocalCell, job: string): void {
  for (const suffix of BESIDE_OUTPUT)
    if (existsSync(cell.output + suffix))
      renameSync(cell.output + suffix, `${cell.output}.before-${job}${suffix}`);
}

/** One job's go at a cell, in the output folder that earlier ones left. */
export class CellAttempt {
  /** The other commit whose checkpoints it may resume from. */
  readonly follows: string | null;
  private seen: Stamps;
  private passed: Stamps;
  /** What no step of this commit has written and then passed. */
  private doubtful: Stamps;

  /** Checkpoints stay for the new attempt. Another commit's `results.json` goes, or a step could take it for its own. */
  constructor(
    private readonly cell: LocalCell,
    private readonly job: { readonly id: string; readonly commit: string },
  ) {
    mkdirSync(cell.output, { recursive: true });
    const last = lastAttempt(cell);
    const isSameCode = last?.commit === job.commit;
    if (!isSameCode) this.setResultsAside();
    this.follows = last && !isSameCode ? last.commit : null;
    this.seen = this.stamps();
    this.passed = (isSameCode && (last.isTrained ? this.seen : last.passed)) || {};
    this.doubtful = changed(this.seen, this.passed);
    const logFrom = fileSize(`${cell.output}.log`);
    const carried = { done: last?.done, curve: last?.curve };
    noteAttempt(cell, {
      commit: job.commit,
      job: job.id,
      isTrained: false,
      passed: this.passed,
      logFrom,
      ...carried,
    });
  }

  /** These files are as a step that passed left them, in whichever attempt. */
  noteBroughtBack(paths: readonly string[]): void {
    const isBack = new Set(paths);
    this.seen = this.stamps();
    this.passed = {
      ...this.passed,
      ...Object.fromEntries(Object.entries(this.seen).filter(([path]) => isBack.has(path))),
    };
    this.doubtful = Object.fromEntries(Object.entries(this.doubtful).filter(([path]) => !isBack.has(path)));
    amendAttempt(this.cell, { passed: this.passed });
  }

  /** The files of metrics that must not be read. */
  stale(): string[] {
    const paths = Object.keys(this.doubtful);
    const now = paths.length > 0 ? this.stamps() : {};
    return paths.filter((path) => now[path] === this.doubtful[path]);
  }

  noteStepPassed(): void {
    const now = this.stamps();
    this.passed = { ...this.passed, ...changed(now, this.seen) };
    this.seen = now;
    amendAttempt(this.cell, { passed: this.passed });
  }

  /** Notes which files of metrics must not be read. A `results.json` among them is moved away: this returns where to. */
  rejectStaleResults(): string | null {
    const stale = this.stale();
    amendAttempt(this.cell, { stale });
    return stale.includes(RESULTS_FILE) ? this.setResultsAside() : null;
  }

  private stamps(): Stamps {
    const { output, sources = USUAL_SOURCES } = this.cell;
    const paths = outputFiles(output);
    // A later `metrics` may name any file that could hold rows.
    const files = [...metricFiles(sources, paths), ...paths.filter(mayHoldRows)];
    return Object.fromEntries(
      files.map((path) => {
        const stats = statSync(join(output, path), { throwIfNoEntry: false });
        return [path, `${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`];
      }),
    );
  }

  private setResultsAside(): string {
    const [results, place] = [
      join(this.cell.output, RESULTS_FILE),
      `${this.cell.output}.results-before-${this.job.id}.json`,
    ];
    if (existsSync(results)) renameSync(results, place);
    return place;
  }
}

function changed(now: Stamps, before: Stamps): Stamps {
  return Object.fromEntries(Object.entries(now).filter(([path, stamp]) => before[path] !== stamp));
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
