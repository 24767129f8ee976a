import { within } from "../messages/format.ts";
import { countCells } from "../protocol/cells.ts";
import { type JobOutcome, jobOutcomeSchema, type Verification } from "../protocol/job-outcome.ts";
import { type Assignment, storeFolder, workFolder } from "./assignment.ts";
import { mask, secretValues } from "./step-environment.ts";
import type { Delivery, Finding } from "./store.ts";

export interface FinishedCell extends Delivery {
  readonly name: string;
}

export interface Work {
  gpuHours: number;
  readonly finished: FinishedCell[];
  failure: JobOutcome["failure"];
  findings: Finding[][] | null;
  cancelled: boolean;
}

export function noWork(): Work {
  return { gpuHours: 0, finished: [], failure: null, findings: null, cancelled: false };
}

// The outcome travels in an environment variable, and Linux allows one 128 KB.
const CELLS_BYTES = 36_000;
const LIST_BYTES = 14_000;
const METRICS_A_CELL = 13;

export function summarize(assignment: Assignment, work: Work): JobOutcome {
  const { job, spec } = assignment;
  const secrets = secretValues(assignment);
  const hide = (text: string): string => mask(text, secrets);
  const cells = work.finished.map(({ name, manifest, metrics }) => ({
    name,
    commit: manifest.commit,
    kept: manifest.job !== job.id,
    metrics: Object.fromEntries(
      Object.entries(metrics)
        .slice(0, METRICS_A_CELL)
        .map(([key, value]) => [hide(key), hide(value)]),
    ),
  }));
  const { failure } = work;
  return {
    commit: job.commit,
    gpuHours: work.gpuHours,
    workFolder: workFolder(assignment),
    storeFolder: storeFolder(assignment),
    cellCount: countCells(spec.cells),
    finishedCount: cells.length,
    cells: within(CELLS_BYTES, cells),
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

/** In base64, because Actions drops a job output that seems to contain a secret. */
export function encodeOutcome(outcome: JobOutcome): string {
  return Buffer.from(JSON.stringify(outcome)).toString("base64");
}

export function decodeOutcome(text: string): JobOutcome {
  return jobOutcomeSchema.parse(JSON.parse(Buffer.from(text, "base64").toString()));
}
