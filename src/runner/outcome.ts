import { readdirSync } from "node:fs";
import { describeStore, storesFor } from "../config/stores.ts";
import type { RunResults } from "../protocol/results/run-results.ts";
import { encodeTable, hashOfTable } from "../protocol/results/table.ts";
import { type CellCost, cellKeys, costKey, MOST_LISTED } from "../protocol/runs/finished-cells.ts";
import {
  type JobFailure,
  type JobOutcome,
  jobOutcomeSchema,
  type Verification,
} from "../protocol/runs/job-outcome.ts";
import { formatPicks, type Picks } from "../protocol/search/winners.ts";
import { cellsOf, legsOf, stagesOf } from "../protocol/spec/stages.ts";
import { pack, unpack } from "../protocol/text/packed.ts";
import { within } from "../protocol/text/within.ts";
import { type Assignment, hostOf, issueFolder, outputsFolder } from "./assignment.ts";
import { maskerFor } from "./process/secrets.ts";
import { headerOf, tableOf, tabulate } from "./results/run-table.ts";
import type { PrunedCell } from "./search/pruned-cells.ts";
import type { Input } from "./stores/earlier-outputs.ts";
import { trainedAt } from "./supervisor/attempts.ts";
import { lostHours } from "./supervisor/earlier-jobs.ts";
import { type FinishedCell, hasSameCode } from "./supervisor/local-cells.ts";

export interface Work {
  gpuHours: number;
  extension: number | null;
  inputs: readonly Input[];
  readonly finished: FinishedCell[];
  /** By their indexes. */
  readonly pruned: Map<number, PrunedCell>;
  picks: Picks;
  readonly skipped: { name: string; reason: string }[];
  dropped: ReadonlyMap<number, string>;
  readonly warnings: string[];
  /** How each cell ended that this job started and did not finish, by its index. */
  endings: ReadonlyMap<number, "failed" | "stopped">;
  /** What the marker is to hide, once the table is in the store. */
  results: RunResults | null;
  failure: JobFailure | null;
  /** Every cell that is this job's to account for has finished or was given up. */
  isComplete: boolean;
  hasCheckpoints: boolean;
  /** Cells whose steps passed, and that the job was stopped before checking. */
  unverified: number;
  staged: JobOutcome["staged"];
  logs?: JobOutcome["logs"];
  cancelled: boolean;
}

export function noWork(): Work {
  return {
    gpuHours: 0,
    extension: null,
    inputs: [],
    finished: [],
    pruned: new Map(),
    picks: {},
    skipped: [],
    dropped: new Map(),
    warnings: [],
    endings: new Map(),
    results: null,
    failure: null,
    isComplete: false,
    hasCheckpoints: false,
    unverified: 0,
    staged: null,
    cancelled: false,
  };
}

// The outcome travels in an environment variable, and Linux allows one 128 KB.
const LIST_BYTES = 12_000;
const LOG_LINK_BYTES = 4_000;
const MOST_INDEXES = 300;

/** Only the job that ends the run sums it up. Any other hides the table so far, if that is small, for `epm results`. */
function resultsOf(assignment: Assignment, work: Work): RunResults {
  if (work.results) return work.results;
  const endsRun = work.isComplete && !work.failure && partOf(assignment) === null;
  if (endsRun) return tabulate(assignment, work).hidden;
  const text = encodeTable(tableOf(assignment, work));
  const isSmall = text.length < 400_000 && pack(text).length <= LIST_BYTES;
  const none = { groupCount: 0, cells: [], groups: [], criteria: [], notRunCount: 0, notRun: [], inputs: [] };
  return {
    ...headerOf(assignment, work),
    ...none,
    cellCount: work.finished.length,
    ...(isSmall && { table: { sha256: hashOfTable(text), text } }),
  };
}

export function summarize(assignment: Assignment, work: Work): JobOutcome {
  const { spec, stores } = assignment;
  const hide = maskerFor(assignment);
  const failed = [...work.endings].flatMap(([index, how]) => (how === "failed" ? index : []));
  const { failure } = work;
  return {
    host: hostOf(assignment),
    lostHours: lostHours(assignment),
    left: leftOnHost(work),
    isUntouched: assignment.job.pod !== null && !hasOutputs(assignment),
    workFolder: issueFolder(assignment),
    stores: Object.values(storesFor(spec, stores)).map(describeStore),
    cellCount: cellsOf(spec, work.picks).length,
    pruned: work.pruned.size,
    picks: formatPicks(work.picks),
    unverified: work.unverified,
    part: partOf(assignment),
    results: resultsOf(assignment, work),
    failed: failed.slice(0, MOST_INDEXES),
    finished: finishedKeys(assignment, work),
    costs: costsOf(assignment, work),
    staged: work.staged,
    logs: work.logs && within(LOG_LINK_BYTES, work.logs),
    cancelled: work.cancelled,
    warnings: within(4_000, work.warnings.map(hide)),
    failure: failure && {
      ...failure,
      summary: hide(failure.summary),
      problems: within(LIST_BYTES, failure.problems.map(hide)),
      errors: failure.errors && within(6_000, failure.errors),
      log: hide(failure.log),
      cells: within(2_000, failure.cells),
      indexes: failure.indexes.length > MOST_INDEXES ? [] : failure.indexes,
    },
    verification: work.isComplete || work.finished.length > 0 ? summarizeCheck(work.finished, hide) : null,
  };
}

/** Cells that the job was stopped before checking may be kept too, so then there is no list. */
function finishedKeys(
  { spec, run, job }: Assignment,
  { finished, pruned, unverified }: Work,
): string[] | undefined {
  if (finished.length + pruned.size > MOST_LISTED || unverified > 0) return undefined;
  const made = [
    ...finished.flatMap((one) =>
      one.findings.length > 0
        ? []
        : { index: one.cell.index, commit: hasSameCode(one) ? job.commit : one.manifest.commit },
    ),
    ...[...pruned.keys()].map((index) => ({ index, commit: job.commit })),
  ];
  return [...new Set(made.map(({ commit }) => commit))].flatMap((commit) => {
    const keys = cellKeys(spec, run, commit);
    return made.flatMap(
      (cell) =>
        (cell.commit === commit && keys[cell.index]?.[pruned.has(cell.index) ? "pruned" : "finished"]) || [],
    );
  });
}

/** What a cell of each stage took on average. Pruned ones count, as they would in the next run. */
function costsOf({ spec }: Assignment, { finished, pruned }: Work): Record<string, CellCost> {
  const costs = stagesOf(spec).flatMap((stage) => {
    const taken = [
      ...finished.flatMap(
        ({ cell, manifest }) => (cell.stage === stage.name && manifest.done?.steps.at(-1)) || [],
      ),
      ...[...pruned.values()].flatMap(({ cell, verdict }) => (cell.stage === stage.name ? verdict : [])),
    ];
    const mean = (of: keyof CellCost): number => taken.reduce((sum, one) => sum + one[of], 0) / taken.length;
    return taken.length > 0
      ? [[costKey(stage), { seconds: mean("seconds"), gpuSeconds: mean("gpuSeconds") }] as const]
      : [];
  });
  return Object.fromEntries(costs);
}

function partOf({ spec, job }: Assignment): string | null {
  if (job.leg === legsOf(spec).length - 1) return null;
  const machine = job.machines > 1 ? `machine ${job.machine + 1} of ${job.machines}` : "";
  return [spec.stages && job.stages.join(", "), machine].filter(Boolean).join(", ");
}

/** Every attempt at a cell leaves a folder. What cannot be read may hold one. */
function hasOutputs(assignment: Assignment): boolean {
  try {
    return readdirSync(outputsFolder(assignment)).length > 0;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOENT";
  }
}

function leftOnHost({ finished, hasCheckpoints, unverified, failure }: Work): JobOutcome["left"] {
  if (finished.some(({ cell, findings }) => findings.length > 0 && trainedAt(cell))) return "files";
  // After a fault of the machine, another machine is worth more than the checkpoint.
  return (hasCheckpoints || unverified > 0) && failure?.class !== "infra" ? "checkpoints" : null;
}

function summarizeCheck(cells: readonly FinishedCell[], hide: (text: string) => string): Verification {
  const findings = cells.flatMap(({ cell, findings }) =>
    findings.map((found) => ({ ...found, detail: hide(found.detail), cell: cell.title })),
  );
  const files = cells.flatMap(({ manifest }) =>
    manifest.files.map(({ path, size, sha256, location }) => ({
      path: `${manifest.job}/${manifest.folder}/${path}`,
      size,
      sha256,
      url: /^https?:\/\/[^\s<>]+$/.test(location) ? location : null,
    })),
  );
  const indexes = cells.flatMap(({ cell, findings }) => (findings.length > 0 ? cell.index : []));
  return {
    fileCount: files.length,
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    findingCount: findings.length,
    findings: within(LIST_BYTES, findings),
    indexes: indexes.length > MOST_INDEXES ? [] : indexes,
    files: findings.length > 0 ? [] : within(LIST_BYTES, files),
  };
}

/** Packed, because Actions drops a job output that seems to contain a secret. */
export function encodeOutcome(outcome: JobOutcome): string {
  return pack(outcome);
}

export function decodeOutcome(text: string): JobOutcome {
  return jobOutcomeSchema.parse(unpack(text));
}
