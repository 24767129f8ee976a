import { within } from "../messages/format.ts";
import { countCells, type Parameters } from "../protocol/cells.ts";
import { type JobOutcome, jobOutcomeSchema, type Verification } from "../protocol/job-outcome.ts";
import { pack, unpack } from "../protocol/packed.ts";
import { groupOverSeeds, judgeCriteria, type RunResults } from "../protocol/run-results.ts";
import { type Assignment, storeFolder, workFolder } from "./assignment.ts";
import { mask, secretValues } from "./step-environment.ts";
import type { Delivery, Finding } from "./store.ts";

export interface FinishedCell extends Delivery {
  readonly name: string;
  readonly parameters: Parameters;
}

export interface Work {
  gpuHours: number;
  readonly finished: FinishedCell[];
  failure: JobOutcome["failure"];
  findings: Finding[][] | null;
  staged: JobOutcome["staged"];
  cancelled: boolean;
}

export function noWork(): Work {
  return { gpuHours: 0, finished: [], failure: null, findings: null, staged: null, cancelled: false };
}

// The outcome travels in an environment variable, and Linux allows one 128 KB.
const CELLS_BYTES = 28_000;
const LIST_BYTES = 12_000;

/** Every number of the cells that finished. */
export function wholeResults(assignment: Assignment, work: Work): RunResults {
  const { job, spec, gpuHours } = assignment;
  const secrets = secretValues(assignment);
  const hide = (text: string): string => mask(text, secrets);
  const cells = work.finished.map(({ name, parameters, manifest, metrics }) => ({
    name,
    parameters,
    commit: manifest.commit,
    kept: manifest.job !== job.id,
    metrics: Object.fromEntries(
      Object.entries(metrics).map(([key, value]) => [
        hide(key),
        typeof value === "string" ? hide(value) : value,
      ]),
    ),
  }));
  const groups = groupOverSeeds(cells);
  return {
    commit: job.commit,
    gpuHours: { job: work.gpuHours, used: gpuHours.used + work.gpuHours, approved: gpuHours.approved },
    cellCount: cells.length,
    groupCount: groups.length,
    cells,
    groups,
    criteria: judgeCriteria(spec.criteria ?? {}, cells),
    published: null,
  };
}

export function summarize(assignment: Assignment, work: Work): JobOutcome {
  const hide = (text: string): string => mask(text, secretValues(assignment));
  const results = wholeResults(assignment, work);
  const { failure } = work;
  return {
    workFolder: workFolder(assignment),
    storeFolder: storeFolder(assignment),
    cellCount: countCells(assignment.spec.cells),
    results: {
      ...results,
      cells: within(CELLS_BYTES, results.cells),
      groups: within(LIST_BYTES, results.groups),
    },
    staged: work.staged,
    cancelled: work.cancelled,
    failure: failure && {
      ...failure,
      summary: hide(failure.summary),
      log: hide(failure.log),
      cells: within(2_000, failure.cells),
    },
    verification: work.findings && summarizeCheck(work.finished, work.findings),
  };
}

function summarizeCheck(cells: readonly FinishedCell[], byCell: readonly Finding[][]): Verification {
  const findings = cells.flatMap(({ name }, index) =>
    (byCell[index] ?? []).map((found) => ({ ...found, cell: name })),
  );
  const files = cells.flatMap(({ manifest }) =>
    manifest.files.map((file) => ({ ...file, path: `${manifest.job}/${manifest.folder}/${file.path}` })),
  );
  return {
    fileCount: files.length,
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    findingCount: findings.length,
    findings: within(LIST_BYTES, findings),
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
