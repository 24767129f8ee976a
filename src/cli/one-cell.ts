import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import { folderStore } from "../config/stores/index.ts";
import { packagePath } from "../install/package-root.ts";
import { lockData } from "../local/data-lock.ts";
import { count } from "../messages/text/format.ts";
import { jobSchema, runSchema } from "../pipeline/state/run-state.ts";
import type { MetricValue } from "../protocol/metrics/values.ts";
import type { RunSpec } from "../protocol/spec/run-spec.ts";
import { type PlannedCell, type Stage, stagesOf } from "../protocol/spec/stages.ts";
import { type Assignment, checkoutFolder, issueFolder, outputsFolder } from "../runner/assignment.ts";
import type { Provenance } from "../runner/logs/provenance.ts";
import { maskerFor } from "../runner/process/secrets.ts";
import { outputFiles, suggestMetrics } from "../runner/results/cell-metrics.ts";
import type { Input } from "../runner/stores/earlier-outputs.ts";
import { readLogs } from "../runner/stores/stored-run.ts";
import { type FinishedCell, placeCell } from "../runner/supervisor/local-cells.ts";
import { checkPaths } from "../runner/supervisor/preflight.ts";
import { runCells } from "../runner/supervisor/run-cells.ts";
import { SupervisorContext } from "../runner/supervisor/supervisor-context.ts";
import { printable } from "./input.ts";
import { paint } from "./output.ts";
import { aligned } from "./tables.ts";

export interface OneCell {
  /** Its folder under the work folder, which is emptied first. */
  readonly place: string;
  readonly issue: number;
  readonly commit: string;
  readonly spec: RunSpec;
  readonly cell: PlannedCell;
  readonly config: Config;
  /** What the cell can read: other issues' outputs, and the earlier stages'. */
  readonly inputs: readonly Input[];
  readonly earlier: readonly FinishedCell[];
  /** Keeps standard output free for JSON. */
  readonly json?: boolean | undefined;
  checkOut(folder: string): Promise<unknown>;
}

export interface CellReport {
  readonly cell: string;
  /** Its steps passed, and it wrote all that the spec declares. */
  readonly ok: boolean;
  readonly failure: string | null;
  readonly metrics: Readonly<Record<string, MetricValue>>;
  readonly missing: readonly { readonly path: string; readonly detail: string }[];
  readonly files: readonly string[];
  readonly notes: readonly string[];
  readonly outputDir: string;
}

const JOB = "here";
const METRICS_SHOWN = 40;

/**
 * Runs one cell on this machine with a job's own code, from its setup to the check of its files. The
 * stores are a folder that is removed afterwards, so nothing is uploaded.
 */
export async function runOneCell(
  order: OneCell,
): Promise<{ report: CellReport; finished: FinishedCell | null; provenance: Provenance | undefined }> {
  const stage = stagesOf(order.spec).find(({ name }) => name === order.cell.stage) as Stage;
  const assignment = assignmentFor(order, stage);
  const lockFolder = join(issueFolder(assignment), "..");
  await mkdir(lockFolder, { recursive: true });
  const unlock = lockData(lockFolder, "Wait for it to end");
  // As under `epm local`, so that a laptop can try a cell that asks for a GPU.
  process.env.EPM_PRETEND_GPU ??= "1";

  await rm(issueFolder(assignment), { recursive: true, force: true });
  await mkdir(outputsFolder(assignment), { recursive: true });
  const context = new SupervisorContext(
    assignment,
    packagePath("action/python"),
    new AbortController().signal,
  );
  const stop = (): void => {
    if (context.watch.halted === "cancelled") for (const task of context.watch.running) task.kill();
    else console.error("epm: Stopping, with time to checkpoint. Press Ctrl-C again to stop at once.");
    context.watch.halt("cancelled");
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  const { write } = process.stdout;
  if (order.json) process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    await order.checkOut(checkoutFolder(assignment));
    const cell = placeCell(assignment, stage, order.cell, []);
    const notes = await run(context, stage, cell, order);
    const finished = context.work.finished.find((one) => one.cell.title === cell.title) ?? null;
    await context.logs.close(false);
    const [log] = await readLogs(context.store, [JOB], [cell.title]);
    return { report: reportOf(context, cell, finished, notes), finished, provenance: log?.provenance };
  } finally {
    process.stdout.write = write;
    await context.watch.close();
    await context.earlier.remove();
    await rm(storeFolderOf(assignment), { recursive: true, force: true });
    unlock();
  }
}

async function run(
  context: SupervisorContext,
  stage: Stage,
  cell: FinishedCell["cell"],
  { spec, inputs, earlier }: OneCell,
): Promise<string[]> {
  const { assignment, work, watch } = context;
  work.inputs = inputs;
  // Below the cell's own index, so that none is taken for it.
  work.finished.push(...earlier.map((one, at) => ({ ...one, cell: { ...one.cell, index: -1 - at } })));
  const gpus = stage.gpusPerCell > 0 ? await watch.gpus.look() : [];
  const gpusPerCell = Math.min(stage.gpusPerCell, gpus.length);
  const real = gpus.some(({ uuid }) => uuid === "none") ? 0 : gpusPerCell;
  if (gpus.filter(({ isOccupied }) => !isOccupied).length < gpusPerCell)
    console.error("epm: The cell waits until enough GPUs are free.");
  if (spec.setup || context.passes(checkPaths(assignment)))
    await runCells(context, { ...stage, gpusPerCell }, [cell], 0);
  return [
    ...(real < stage.gpusPerCell
      ? [`A job gives the cell ${count(stage.gpusPerCell, "GPU")}, and here it had ${real}.`]
      : []),
    ...(stage.nodesPerCell > 1
      ? [`A job runs the cell on ${stage.nodesPerCell} nodes, and here it had one.`]
      : []),
    ...assignment.secrets.flatMap((name) =>
      process.env[name] ? [] : `The pool's secret ${name} is not set here.`,
    ),
  ];
}

function storeFolderOf(whose: Pick<Assignment, "repository" | "issue">): string {
  return join(issueFolder(whose), "store");
}

function assignmentFor({ place, issue, commit, spec, config }: OneCell, stage: Stage): Assignment {
  const pool = stage.runner ?? Object.keys(config.runners)[0] ?? "";
  const secrets = config.runners[pool]?.secrets ?? [];
  const store = folderStore(storeFolderOf({ repository: place, issue }));
  const names = [...Object.keys(config.stores), ...stage.delivers.flatMap(({ store }) => store ?? [])];
  // Whoever runs it is watching, so it has no budget and no time limit.
  const allowance = { hours: Number.MAX_SAFE_INTEGER, extension: 0, sharedBy: 1 };
  return {
    repository: place,
    issue,
    job: jobSchema.parse({
      ...{ id: JOB, wantedAt: Date.now(), commit, gpus: stage.gpusPerCell, stages: [stage.name], pool },
      ...{ allowance, timeoutMinutes: Number.MAX_SAFE_INTEGER },
    }),
    spec,
    claimedAt: Date.now(),
    gpuHours: { used: 0, planned: spec.gpu_hours },
    keepFrom: [],
    keptCommits: [commit],
    run: runSchema.parse({}),
    stores: Object.fromEntries(names.map((name) => [name, store])),
    secrets,
    otherSecrets: Object.values(config.runners).flatMap((one) =>
      one.secrets.filter((name) => !secrets.includes(name)),
    ),
    minFreeGb: 0,
  };
}

function reportOf(
  { assignment, work, watch }: SupervisorContext,
  cell: FinishedCell["cell"],
  finished: FinishedCell | null,
  notes: readonly string[],
): CellReport {
  const hide = maskerFor(assignment);
  const { metrics = {}, metric_notes = [], files = [] } = finished?.manifest ?? {};
  const missing = finished?.findings.map(({ path, detail }) => ({ path, detail })) ?? [];
  const failure = work.failure
    ? hide([`${work.failure.summary}.`, ...work.failure.problems].join(" "))
    : finished
      ? null
      : `the cell was stopped (${watch.halted}).`;
  const hint = finished && Object.keys(metrics).length === 0 && suggestMetrics(outputFiles(cell.output));
  return {
    cell: cell.title,
    ok: failure === null && missing.length === 0,
    failure,
    metrics,
    missing,
    files: files.map(({ path }) => path).filter((path) => !path.startsWith(".epm-")),
    notes: [...notes, ...metric_notes, ...(hint ? [hint] : []), ...work.warnings].map(hide),
    outputDir: cell.output,
  };
}

export function metricLines({ metrics, failure }: CellReport): string[] {
  const rows = Object.entries(metrics).map(([name, value]) => [name, String(value)]);
  if (rows.length === 0)
    return failure
      ? []
      : [
          "No metrics were read. Write them to $EPM_OUTPUT_DIR/results.json, or name their file in `metrics`.",
        ];
  const more =
    rows.length > METRICS_SHOWN ? [`and ${rows.length - METRICS_SHOWN} more, which --json has`] : [];
  return [...aligned(["metric", "value"], rows.slice(0, METRICS_SHOWN)), ...more];
}

export function problemLines({ failure, missing, notes }: CellReport): string[] {
  return [
    ...notes.map((note) => printable(`Note: ${note}`)),
    ...missing.map(({ path, detail }) => paint("red", printable(`Missing deliverable ${path}: ${detail}.`))),
    ...(failure ? [paint("red", printable(`Failed: ${failure}`))] : []),
  ];
}
