import { isMet, judge } from "../../protocol/results/judge.ts";
import { valueIn } from "../../protocol/results/table.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import { type Comparisons, type Stage, subjectOf } from "../../protocol/spec/stages.ts";
import { failureOf } from "../failures.ts";
import { rowOf } from "../results/run-table.ts";
import type { FinishedCell } from "./local-cells.ts";

const VALUES_SHOWN = 6;

interface Miss {
  readonly text: string;
  readonly stage: string;
  /** Cells ran, and not all of them gave a number. */
  readonly lacksValue: boolean;
}

/** A comparison holds when every cell that finished meets it, and there is one. */
function missesOf(
  rules: Comparisons,
  own: string,
  finished: readonly FinishedCell[],
  stages: readonly string[],
): Miss[] {
  return Object.entries(rules).flatMap(([key, rule]) => {
    const subject = subjectOf(key, stages);
    const cells = finished.filter(({ cell }) => cell.stage === (subject.stage ?? own)).map(rowOf);
    const judged = judge(subject.metric, rule, cells);
    if (isMet(judged)) return [];
    const values = cells
      .slice(0, VALUES_SHOWN)
      .map((cell) => `\`${cell.name}\` gave ${valueIn(cell, subject.metric) ?? "no value"}`);
    const note = cells.find((cell) => valueIn(cell, subject.metric) === undefined)?.notes?.[0];
    const hint = judged.nearest === undefined ? note : `The nearest metric is \`${judged.nearest}\`.`;
    const seen =
      judged.of === 0
        ? "no cell of that stage ran"
        : `it holds in ${judged.met} of ${judged.of}; ${values.join(", ")}`;
    return {
      text: `\`${key} ${rule}\` is not met: ${seen}.${hint ? ` ${hint}` : ""}`,
      stage: subject.stage ?? own,
      lacksValue: judged.missing > 0,
    };
  });
}

export function missedRequirement(
  stage: Stage,
  finished: readonly FinishedCell[],
  stages: readonly string[],
): JobFailure | null {
  const problems = missesOf(stage.require, stage.name, finished, stages).map(({ text }) => text);
  if (problems.length === 0) return null;
  return failureOf(`the stage ${stage.name} missed what it requires`, {
    stopped: "require",
    stage: stage.name,
    problems,
  });
}

/** Null if the stage is to run. A missing value is never taken for a no: `isUnknown` then says so. */
export function reasonToSkip(
  stage: Stage,
  finished: readonly FinishedCell[],
  stages: readonly string[],
): { text: string; stage: string; isUnknown: boolean } | null {
  const misses = missesOf(stage.if, stage.name, finished, stages);
  const miss = misses.find(({ lacksValue }) => !lacksValue) ?? misses[0];
  return miss ? { text: miss.text, stage: miss.stage, isUnknown: miss.lacksValue } : null;
}
