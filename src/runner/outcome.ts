import { readdirSync } from "node:fs";
import { hostname } from "node:os";
import { describeStore, storesFor } from "../config/stores.ts";
import { within } from "../messages/text/format.ts";
import { groupOverSeeds, judgeCriteria, type RunResults } from "../protocol/results/run-results.ts";
import {
  type JobFailure,
  type JobOutcome,
  jobOutcomeSchema,
  type Verification,
} from "../protocol/runs/job-outcome.ts";
import { cellsOf, legsOf } from "../protocol/spec/stages.ts";
import { pack, unpack } from "../protocol/text/packed.ts";
import { type Assignment, issueFolder, outputsFolder } from "./assignment.ts";
import { maskerFor } from "./process/secrets.ts";
import type { Input } from "./stores/earlier-outputs.ts";
import { trainedAt } from "./supervisor/attempts.ts";
import type { FinishedCell } from "./supervisor/local-cells.ts";

export interface Work {
  gpuHours: number;
  extension: number | null;
  inputs: readonly Input[];
  readonly finished: FinishedCell[];
  readonly skipped: { name: string; reason: string }[];
  dropped: ReadonlyMap<number, string>;
  readonly warnings: string[];
  failure: JobFailure | null;
  /** Every cell that is this job's to account for has finished or was given up. */
  isComplete: boolean;
  hasCheckpoints: boolean;
  /** Cells whose steps passed, and that the job was stopped before checking. */
  unverified: number;
  staged: JobOutcome["staged"];
  cancelled: boolean;
}

export function noWork(): Work {
  return {
    gpuHours: 0,
    extension: null,
    inputs: [],
    finished: [],
    skipped: [],
    dropped: new Map(),
    warnings: [],
    failure: null,
    isComplete: false,
    hasCheckpoints: false,
    unverified: 0,
    staged: null,
    cancelled: false,
  };
}

// The outcome travels in an environment variable, and Linux allows one 128 KB.
const CELLS_BYTES = 28_000;
const LIST_BYTES = 12_000;
const MOST_INDEXES = 300;

/** Every number of the cells that finished, and every cell that did not run. */
export function wholeResults(assignment: Assignment, work: Work): RunResults {
  const { job, spec, gpuHours, run } = assignment;
  const hide = maskerFor(assignment);
  const stageField = ({ stage }: { stage: string }): { stage?: string } => (spec.stages ? { stage } : {});
  const cells = work.finished
    .toSorted((a, b) => a.cell.index - b.cell.index)
    .map(({ cell, manifest }) => ({
      name: cell.title,
      ...stageField(cell),
      parameters: { ...stageField(cell), ...cell.parameters },
      commit: manifest.commit,
      kept: manifest.commit !== job.commit || (manifest.job !== job.id && job.leg === 0),
      metrics: Object.fromEntries(
        Object.entries(manifest.metrics).map(([key, value]) => [
          hide(key),
          typeof value === "string" ? hide(value) : value,
        ]),
      ),
    }));
  const finished = new Set(work.finished.map(({ cell }) => cell.index));
  const absent = cellsOf(spec).filter(({ index }) => !finished.has(index));
  const dropped = absent.flatMap(({ index, title, stage }) => {
    const reason = work.skipped.some(({ name }) => name === stage) ? undefined : work.dropped.get(index);
    return reason === undefined ? [] : { name: title, reason: `Dropped: ${reason}` };
  });
  const notRun = [...work.skipped.map(({ name, reason }) => ({ name, reason: hide(reason) })), ...dropped];
  const groups = groupOverSeeds(cells);
  const judged = [...cells, ...absent.map((cell) => ({ ...stageField(cell), metrics: {} }))];
  return {
    commit: job.commit,
    gpuHours: {
      job: work.gpuHours,
      used: gpuHours.used + work.gpuHours,
      approved: gpuHours.planned + (work.extension ?? run.extension),
    },
    cellCount: cells.length,
    groupCount: groups.length,
    cells,
    groups,
    criteria: judgeCriteria(
      spec.criteria ?? {},
      judged,
      spec.stages?.map(({ name }) => name),
    ),
    notRunCount: notRun.length,
    notRun,
    inputs: work.inputs.map(({ url, manifests }) => ({
      url,
      jobs: [...new Set(manifests.map(({ job }) => job))],
    })),
    published: null,
  };
}

export function summarize(assignment: Assignment, work: Work): JobOutcome {
  const { spec, stores } = assignment;
  const hide = maskerFor(assignment);
  const results = wholeResults(assignment, work);
  const { failure } = work;
  return {
    host: { name: assignment.job.pod?.name || hostname(), label: process.env.EPM_RUNNER_LABEL || null },
    left: leftOnHost(work),
    isUntouched: assignment.job.pod !== null && !hasOutputs(assignment),
    workFolder: issueFolder(assignment),
    stores: Object.values(storesFor(spec, stores)).map(describeStore),
    cellCount: cellsOf(spec).length,
    unverified: work.unverified,
    part: partOf(assignment),
    results: {
      ...results,
      cells: fairShare(CELLS_BYTES, results.cells),
      groups: fairShare(LIST_BYTES, results.groups),
      notRun: within(4_000, results.notRun),
      inputs: within(1_000, results.inputs),
    },
    staged: work.staged,
    cancelled: work.cancelled,
    warnings: within(4_000, work.warnings.map(hide)),
    failure: failure && {
      ...failure,
      summary: hide(failure.summary),
      problems: within(LIST_BYTES, failure.problems.map(hide)),
      log: hide(failure.log),
      cells: within(2_000, failure.cells),
      indexes: failure.indexes.length > MOST_INDEXES ? [] : failure.indexes,
    },
    verification: work.isComplete || work.finished.length > 0 ? summarizeCheck(work.finished, hide) : null,
  };
}

/** A large sweep must not crowd out the report that follows it, so the smaller stages choose first. */
function fairShare<Row extends { readonly stage?: string }>(budget: number, rows: readonly Row[]): Row[] {
  const stages = [...new Set(rows.map(({ stage }) => stage))].map((name) =>
    rows.filter(({ stage }) => stage === name),
  );
  const chosen = new Set(within(budget, stages.sort((a, b) => a.length - b.length).flat()));
  return rows.filter((row) => chosen.has(row));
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
