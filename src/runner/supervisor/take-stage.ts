import {
  type Comparisons,
  cellsOf,
  comparisonField,
  type Stage,
  stagesOf,
} from "../../protocol/spec/stages.ts";
import { failureOf } from "../failures.ts";
import { moveFormerOutput, setAsideOtherCode } from "./attempts.ts";
import { awaitEarlierJobs } from "./earlier-jobs.ts";
import { type Judged, missedRequirement, reasonToSkip } from "./gates.ts";
import { placeCell } from "./local-cells.ts";
import { runCells } from "./run-cells.ts";
import type { SupervisorContext } from "./supervisor-context.ts";

/** An earlier job's stage is only looked up. This job's own is run, as far as it is unfinished. */
export async function takeStage(context: SupervisorContext, stage: Stage): Promise<void> {
  const { assignment, work, uploadedCells, watch } = context;
  const { spec, job, keepFrom, keptCommits, run } = assignment;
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
  const isOwn = job.stages.includes(stage.name);
  const upstream = [
    ...work.inputs.flatMap(({ manifests }) => manifests),
    ...work.finished.map(({ manifest }) => manifest),
  ];
  const cells = cellsOf(spec)
    .filter((cell) => cell.stage === stage.name)
    .filter((_, place) => !isOwn || place % job.machines === job.machine)
    .map((cell) => placeCell(assignment, stage, cell, upstream));
  for (const cell of cells) moveFormerOutput(cell);
  await awaitEarlierJobs(assignment, cells, context.cancelled);
  for (const cell of cells) setAsideOtherCode(cell, keptCommits, job.id);
  const lacking = (await uploadedCells.keep(keepFrom, keptCommits, cells)).filter(
    ({ index }) => !watch.dropped.has(index),
  );
  const untrained = await uploadedCells.recover(lacking);
  if (isOwn) await runCells(context, stage, untrained, cells.length - untrained.length);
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
  const isJudged =
    seesAllCells && !work.failure && !uploadedCells.failure && !run.waived.includes(stage.name);
  if (isJudged && !context.cancelled.aborted)
    context.fail(missedRequirement(stage, await judgedBy(stage.require, context)));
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
