import { uniquelyNamed } from "../../protocol/metrics/values.ts";
import type { RunHeader, RunResults } from "../../protocol/results/run-results.ts";
import { encodeTable, MOST_VALUES, type ResultsTable, type Row } from "../../protocol/results/table.ts";
import { markerResults } from "../../protocol/results/write-results.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import { cellsOf, type PlannedCell, stagesOf, subjectOf } from "../../protocol/spec/stages.ts";
import { within } from "../../protocol/text/within.ts";
import type { Assignment } from "../assignment.ts";
import { failureOf } from "../failures.ts";
import type { Work } from "../outcome.ts";
import { maskerFor } from "../process/secrets.ts";
import type { FinishedCell } from "../supervisor/local-cells.ts";

/** A run's table, with its text and what its marker hides. */
export interface Tabled {
  readonly header: RunHeader;
  readonly table: ResultsTable;
  readonly text: string;
  readonly hidden: RunResults;
}

export function tabulate(assignment: Assignment, work: Work): Tabled {
  const header = headerOf(assignment, work);
  const table = tableOf(assignment, work);
  const text = encodeTable(table);
  const hidden = markerResults({ ...header, inputs: within(1_000, header.inputs) }, table, text);
  return { header, table, text, hidden };
}

export function headerOf({ job, gpuHours, run }: Assignment, work: Work): RunHeader {
  return {
    commit: job.commit,
    gpuHours: {
      job: work.gpuHours,
      used: gpuHours.used + work.gpuHours,
      approved: gpuHours.planned + (work.extension ?? run.extension),
    },
    inputs: work.inputs.map(({ url, manifests }) => ({
      url,
      jobs: [...new Set(manifests.map((manifest) => manifest.job))],
    })),
    published: null,
  };
}

export function rowOf({ cell, manifest }: FinishedCell): Row {
  const { title: name, stage, parameters } = cell;
  const { commit, metrics, metric_notes: notes = [] } = manifest;
  return { name, stage, parameters, commit, state: "finished", metrics, ...(notes.length > 0 && { notes }) };
}

function tableOf(assignment: Assignment, work: Work): ResultsTable {
  const { job, spec } = assignment;
  const hide = remembering(maskerFor(assignment));
  const finished = new Map(work.finished.map((one) => [one.cell.index, one]));
  const cells = cellsOf(spec).map((cell): Row => {
    const done = finished.get(cell.index);
    const row = done ? finishedRow(done, job, hide) : unfinishedRow(cell, assignment, work, hide);
    return spec.stages ? row : { ...row, stage: null };
  });
  const stages = stagesOf(spec);
  const names = stages.map(({ name }) => name);
  const gated = stages.flatMap((stage) =>
    Object.keys({ ...stage.require, ...stage.if }).map((key) =>
      spec.stages && subjectOf(key, names).stage === null ? `${stage.name}.${key}` : key,
    ),
  );
  return { format: 2, commit: job.commit, criteria: spec.criteria ?? {}, gated, cells };
}

type Mask = (text: string) => string;

/** Every cell of a sweep has the same names. */
function remembering(hide: Mask): Mask {
  const known = new Map<string, string>();
  return (text) => {
    if (!known.has(text)) known.set(text, hide(text));
    return known.get(text) as string;
  };
}

function finishedRow(done: FinishedCell, job: Assignment["job"], hide: Mask): Row {
  const { manifest } = done;
  const kept = manifest.commit !== job.commit || (manifest.job !== job.id && job.leg === 0);
  const notes = (manifest.metric_notes ?? []).map(hide);
  const row = { ...rowOf(done), ...(kept && { kept }), ...(notes.length > 0 && { notes }) };
  const entries = Object.entries(manifest.metrics);
  const isPlain = (part: string | number): boolean => typeof part === "number" || hide(part) === part;
  if (entries.every((entry) => entry.every(isPlain))) return row;
  // Two names may be alike once their secrets are masked.
  const { named } = uniquelyNamed(
    entries.map(([name, value]) => [hide(name), typeof value === "string" ? hide(value) : value] as const),
  );
  return { ...row, metrics: Object.fromEntries(named) };
}

function unfinishedRow(cell: PlannedCell, assignment: Assignment, work: Work, hide: Mask): Row {
  const { index, title: name, stage, parameters } = cell;
  const blank = { name, stage, parameters, commit: null, metrics: {} };
  const skipped = work.skipped.find((one) => one.name === stage);
  if (skipped) return { ...blank, state: "skipped", reason: hide(skipped.reason) };
  const reason = work.dropped.get(index);
  if (reason === undefined) return { ...blank, state: "failed", reason: "It did not finish." };
  const isOnlyJob = assignment.keepFrom.every((id) => id === assignment.job.id) && assignment.job.leg === 0;
  const earlier = assignment.failedBefore?.includes(index) ? "failed" : undefined;
  const before = earlier ?? work.endings.get(index) ?? (isOnlyJob ? "not-started" : undefined);
  return { ...blank, state: "dropped", reason, ...(before && { before }) };
}

export function tooManyValues(finished: readonly FinishedCell[]): JobFailure | null {
  const values = finished.reduce((sum, { manifest }) => sum + Object.keys(manifest.metrics).length, 0);
  if (values <= MOST_VALUES) return null;
  const [found, most] = [values, MOST_VALUES].map((amount) => amount.toLocaleString("en-US"));
  return failureOf("the table of results", {
    class: "code",
    problems: [
      `The cells report ${found} values, and a run may have ${most}. Their files are in the store. Write fewer to \`results.json\`, and the rest to another file.`,
    ],
  });
}
