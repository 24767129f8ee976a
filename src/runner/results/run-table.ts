import { uniquelyNamed } from "../../protocol/metrics/values.ts";
import type { RunHeader, RunResults } from "../../protocol/results/run-results.ts";
import { encodeTable, MOST_VALUES, type ResultsTable, type Row } from "../../protocol/results/table.ts";
import { markerResults } from "../../protocol/results/write-results.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { cellsOf, type PlannedCell, stagesOf, subjectOf } from "../../protocol/spec/stages.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
import { digest } from "../../protocol/text/digest.ts";
import { within } from "../../protocol/text/within.ts";
import type { Assignment } from "../assignment.ts";
import { failureOf } from "../failures.ts";
import type { Work } from "../outcome.ts";
import { maskerFor } from "../process/secrets.ts";
import { type FinishedCell, hasSameCode } from "../supervisor/local-cells.ts";
import { suggestMetrics } from "./cell-metrics.ts";

/** A run's table, with its text and what its marker hides. */
export interface Tabled {
  readonly header: RunHeader;
  readonly table: ResultsTable;
  readonly text: string;
  readonly hidden: RunResults;
}

const NOT_RUN = "It has not run.";

export function tabulate(assignment: Assignment, work: Work, table = tableOf(assignment, work)): Tabled {
  const header = headerOf(assignment, work);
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
    inputs: inputsOf(work),
    published: null,
  };
}

function inputsOf({ inputs }: Work): RunHeader["inputs"] {
  return inputs.map(({ url, manifests }) => ({ url, jobs: [...new Set(manifests.map(({ job }) => job))] }));
}

export function rowOf({ cell, manifest }: FinishedCell): Row {
  const { title: name, stage, parameters } = cell;
  const { commit, metrics, metric_notes: notes = [] } = manifest;
  return { name, stage, parameters, commit, state: "finished", metrics, ...(notes.length > 0 && { notes }) };
}

/** Without the comparison and the curves, which need the store. */
export function tableOf(assignment: Assignment, work: Work): ResultsTable {
  const { job, spec } = assignment;
  const hide = remembering(maskerFor(assignment));
  const finished = new Map(work.finished.map((one) => [one.cell.index, one]));
  const cells = cellsOf(spec, work.picks).map((cell): Row => {
    const done = finished.get(cell.index);
    const row = done ? finishedRow(done, assignment, hide) : unfinishedRow(cell, assignment, work, hide);
    return spec.stages ? row : { ...row, stage: null };
  });
  const stages = stagesOf(spec);
  const names = stages.map(({ name }) => name);
  const gated = stages.flatMap((stage) =>
    Object.keys({ ...stage.require, ...stage.if }).map((key) =>
      spec.stages && subjectOf(key, names).stage === null ? `${stage.name}.${key}` : key,
    ),
  );
  const sought = stages.flatMap(({ name, prune, from }) => [
    ...(prune ? [{ ...prune, stage: name }] : []),
    ...(from
      ? [from.stage, name].map((stage) => ({
          ...from,
          stage,
          metric: subjectOf(from.metric, [from.stage]).metric,
        }))
      : []),
  ]);
  const confirming = stages.flatMap(({ name, from }) => (from ? [[name, from.stage]] : []));
  gated.push(...sought.map(({ stage, metric }) => (spec.stages ? `${stage}.${metric}` : metric)));
  const madeBy = new Map(inputsOf(work).map(({ url, jobs }) => [url, jobs]));
  const origin = {
    inputs: (spec.needs ?? []).map((url) => [url, ...(madeBy.get(url) ?? [])].join(" ")).sort(),
    commands: Object.fromEntries(
      stages.map(({ name, steps }) => [
        spec.stages ? name : "",
        digest([spec.setup ?? null, Object.values(steps)]).slice(0, 12),
      ]),
    ),
  };
  const warnings = within(4_000, work.warnings.map(hide));
  return {
    format: 2,
    commit: job.commit,
    criteria: spec.criteria ?? {},
    gated,
    ...(sought.length > 0 && { goals: Object.fromEntries(sought.map(({ metric, goal }) => [metric, goal])) }),
    ...(confirming.length > 0 && { from: Object.fromEntries(confirming) }),
    mentioned: mentionedIn(spec, cells),
    origin,
    ...(warnings.length > 0 && { warnings }),
    cells,
  };
}

/** A name counts if it stands whole in a command, or in `metrics`. */
function mentionedIn(spec: RunSpec, cells: readonly Row[]): string[] {
  const text = stagesOf(spec).flatMap(({ steps, metrics }) => [
    ...Object.values(steps),
    ...metrics.logs,
    ...Object.keys(metrics.best),
  ]);
  const words = new Set(text.join(" ").match(/\w[\w./@-]*/g));
  const names = new Set<string>();
  for (const { metrics } of cells) for (const name in metrics) if (words.has(name)) names.add(name);
  return [...names];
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

/** Who made the cell, where that is not this run. */
function originOf(done: FinishedCell, { job, issue, jobsBeforeApproval = [] }: Assignment): Partial<Row> {
  const { manifest } = done;
  const isReused = manifest.issue !== issue;
  // After the first leg, other jobs of this approval are part of the same run.
  const isEarlier = manifest.job !== job.id && (job.leg === 0 || jobsBeforeApproval.includes(manifest.job));
  const kept = isReused || manifest.commit !== job.commit || isEarlier;
  const steps = manifest.done?.steps ?? [];
  const keptSteps = steps.flatMap((step, at) =>
    step.job === manifest.job
      ? []
      : {
          name: step.name,
          commit: step.commit,
          ...(step.issue !== issue && { issue: step.issue }),
          gpuSeconds: toMilliseconds(step.gpuSeconds - (steps[at - 1]?.gpuSeconds ?? 0)),
        },
  );
  return {
    ...(kept && { kept }),
    ...(isReused && { reusedFrom: manifest.issue }),
    ...(manifest.commit !== job.commit && hasSameCode(done) && { sameCode: true }),
    ...(steps.length > 0 && { gpuSeconds: toMilliseconds(steps.at(-1)?.gpuSeconds ?? 0) }),
    ...(keptSteps.length > 0 && { keptSteps }),
  };
}

function finishedRow(done: FinishedCell, assignment: Assignment, hide: Mask): Row {
  const { manifest } = done;
  const entries = Object.entries(manifest.metrics);
  const suggestion = entries.length === 0 && suggestMetrics(manifest.files.map(({ path }) => path));
  const notes = [...(manifest.metric_notes ?? []), ...(suggestion ? [suggestion] : [])].map(hide);
  const row = { ...rowOf(done), ...originOf(done, assignment), ...(notes.length > 0 && { notes }) };
  const isPlain = (part: string | number): boolean => typeof part === "number" || hide(part) === part;
  if (entries.every((entry) => entry.every(isPlain))) return row;
  // Two names may be alike once their secrets are masked.
  const { named } = uniquelyNamed(
    entries.map(([name, value]) => [hide(name), typeof value === "string" ? hide(value) : value] as const),
  );
  return { ...row, metrics: Object.fromEntries(named) };
}

function toMilliseconds(seconds: number): number {
  return Math.round(seconds * 1_000) / 1_000;
}

function unfinishedRow(cell: PlannedCell, assignment: Assignment, work: Work, hide: Mask): Row {
  const { index, title: name, stage, parameters } = cell;
  const blank = { name, stage, parameters, commit: null, metrics: {} };
  const skipped = work.skipped.find((one) => one.name === stage);
  if (skipped) return { ...blank, state: "skipped", reason: hide(skipped.reason) };
  const stopped = work.pruned.get(index);
  if (stopped) {
    const { metric, step, value, total, gpuSeconds } = stopped.verdict;
    const from = stopped.manifest?.issue ?? assignment.issue;
    return {
      ...blank,
      state: "pruned",
      reason: `\`${metric}\` was ${typeof value === "number" ? rounded(value) : value} at step ${step}${total ? ` of ${total}` : ""}.`,
      pruned: { metric, step, value, ...(total && { total }) },
      gpuSeconds: toMilliseconds(gpuSeconds),
      ...(from !== assignment.issue && { reusedFrom: from }),
    };
  }
  const reason = work.dropped.get(index);
  if (reason === undefined) {
    const ending = work.endings.get(index);
    return ending === "failed"
      ? { ...blank, state: "failed", reason: "A step failed." }
      : { ...blank, state: "skipped", reason: ending ? "It was stopped." : NOT_RUN };
  }
  const isOnlyJob = assignment.keepFrom.every((id) => id === assignment.job.id) && assignment.job.leg === 0;
  const earlier = assignment.failedBefore?.includes(index) ? ("failed" as const) : undefined;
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
      `The cells report ${found} values, and a run may have ${most}. Their files are in the store. Write fewer as metrics, and the rest to another file.`,
    ],
  });
}
