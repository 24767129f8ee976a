import {
  type Comparisons,
  cellsOf,
  comparisonField,
  type PlannedCell,
  type Stage,
  stagesOf,
} from "../../protocol/spec/stages.ts";
import { failureOf } from "../failures.ts";
import { tableOf } from "../results/run-table.ts";
import { stepKeysFor } from "../reuse/step-keys.ts";
import { takeOverSteps } from "../reuse/take-over-steps.ts";
import { pickWinners } from "../search/pick-winners.ts";
import { keepPruned } from "../search/pruned-cells.ts";
import { StagePruning } from "../search/stage-pruning.ts";
import { moveFormerOutput, setAsideOtherCode } from "./attempts.ts";
import { awaitEarlierJobs } from "./earlier-jobs.ts";
import { type Judged, missedRequirement, reasonToSkip } from "./gates.ts";
import { digestOfFiles, type LocalCell, placeCell } from "./local-cells.ts";
import { runCells } from "./run-cells.ts";
import type { SupervisorContext } from "./supervisor-context.ts";
import { WARNINGS } from "./warnings.ts";

/** An earlier job's stage is only looked up. This job's own is run, as far as it is unfinished. */
export async function takeStage(context: SupervisorContext, stage: Stage): Promise<void> {
  const { assignment, work, uploadedCells, watch } = context;
  const { spec, job, run } = assignment;
  const skip = reasonToSkip(stage, await judgedBy(stage.if, context));
  if (skip?.isUnknown) {
    context.fail(
      failureOf(`the "if" of the stage ${stage.name} cannot be decided`, {
        class: "code",
        problems: [skip.text],
        stage: skip.stage,
      }),
    );
    return;
  }
  if (skip) {
    work.skipped.push({ name: stage.name, reason: skip.text });
    return;
  }
  if (!takeWinners(context, stage)) return;
  const isOwn = job.stages.includes(stage.name);
  const all = cellsOf(spec, watch.picks).filter((cell) => cell.stage === stage.name);
  const cells = placeCells(
    context,
    stage,
    all.filter((_, place) => !isOwn || place % job.machines === job.machine),
  );
  const pruning = stage.prune && new StagePruning(spec, stage, stage.prune, all, cells.length);
  const untrained = await withoutDone(context, stage, cells, pruning);
  if (isOwn) await runCells(context, stage, untrained, cells.length - untrained.length, pruning);
  else if (untrained.length > 0) {
    const titles = untrained.map(({ title }) => title);
    context.fail(
      failureOf(`finished cells of ${stage.name} are no longer in the store`, {
        stopped: "cells-lost",
        class: "infra",
        cells: titles,
      }),
    );
  }
  const seesAllCells = !isOwn || job.machines === 1;
  const pruned = cells.filter(({ index }) => work.pruned.has(index));
  if (seesAllCells && !work.failure && pruned.length > 0 && pruned.length === cells.length)
    context.fail(
      failureOf(`every cell of ${stage.name} was pruned`, {
        class: "code",
        problems: [`None is left to give a result. See why \`${stage.prune?.metric}\` is not finite.`],
      }),
    );
  const isJudged =
    seesAllCells && !work.failure && !uploadedCells.failure && !run.waived.includes(stage.name);
  if (isJudged && !context.cancelled.aborted)
    context.fail(missedRequirement(stage, await judgedBy(stage.require, context)));
}

/** False if the stage cannot run, for want of winners. */
function takeWinners(context: SupervisorContext, { name, from }: Stage): boolean {
  if (!from) return true;
  const { assignment, work, watch } = context;
  if (work.skipped.some((skipped) => skipped.name === from.stage)) {
    work.skipped.push({ name, reason: `It takes its arms from \`${from.stage}\`, which did not run.` });
    return false;
  }
  const table = tableOf(assignment, context.tally());
  const { indexes, remark } = pickWinners(table, cellsOf(assignment.spec, watch.picks), from);
  if (indexes.length === 0) {
    const summary = `the "from" of the stage ${name} finds no winner`;
    context.fail(failureOf(summary, { class: "code", problems: [remark ?? ""], stage: from.stage }));
    return false;
  }
  if (remark) work.warnings.push(remark);
  watch.notePicks({ [name]: indexes });
  return true;
}

function placeCells(
  { assignment, work }: SupervisorContext,
  stage: Stage,
  cells: readonly PlannedCell[],
): LocalCell[] {
  const read = work.finished.flatMap(({ cell, manifest }) =>
    stage.reads.includes(cell.stage) ? manifest : [],
  );
  const upstream = [...work.inputs.flatMap(({ manifests }) => manifests), ...read];
  const keys = stepKeysFor(
    assignment,
    stage,
    digestOfFiles(upstream, ({ stage, name }) => `${stage}/${name}`),
    read,
  );
  if (keys.vague.length > 0) work.warnings.push(WARNINGS.vague(keys.vague));
  return cells.map((cell) => ({
    ...placeCell(assignment, stage, cell, upstream),
    toDo: keys.of(cell.parameters),
  }));
}

/** Finds what need not be paid for again, in the store and on this machine. Returns the cells that have steps to run. */
async function withoutDone(
  context: SupervisorContext,
  stage: Stage,
  cells: readonly LocalCell[],
  pruning: StagePruning | null,
): Promise<LocalCell[]> {
  const { assignment, work, uploadedCells, watch } = context;
  for (const cell of cells) moveFormerOutput(cell);
  await awaitEarlierJobs(assignment, cells, context.cancelled);
  for (const cell of cells) setAsideOtherCode(cell, assignment);
  let open = await uploadedCells.reuse(context.earlierCells, await uploadedCells.keep(assignment, cells));
  if (pruning) open = await keepPruned(context, pruning, open);
  open = open.filter(({ index }) => !watch.dropped.has(index));
  await takeOverSteps(context, stage, open);
  open = await uploadedCells.recover(open);
  for (const { cell, manifest } of work.finished)
    if (cell.stage === stage.name) pruning?.remember(cell, manifest.curve, "finished");
  for (const cell of open) pruning?.rememberSteps(cell);
  return open;
}

async function judgedBy(rules: Comparisons, context: SupervisorContext): Promise<Judged> {
  const { spec } = context.assignment;
  const needsComparison = Object.keys(rules).some((key) => comparisonField(spec, key) !== null);
  return {
    finished: context.work.finished,
    stages: stagesOf(spec).map(({ name }) => name),
    comparison: needsComparison ? (await context.table()).comparison : undefined,
  };
}
