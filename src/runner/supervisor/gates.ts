import { isMet, judge, judgeComparison } from "../../protocol/results/judge.ts";
import { answerView } from "../../protocol/results/summarize.ts";
import { type ResultsTable, valueIn } from "../../protocol/results/table.ts";
import type { JobFailure } from "../../protocol/runs/job-outcome.ts";
import { type Comparisons, type Stage, subjectOf } from "../../protocol/spec/stages.ts";
import { answerSentence, postHocSentence } from "../../protocol/statistics/answer.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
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

/** What rules are held to. */
export interface Judged {
  readonly finished: readonly FinishedCell[];
  readonly stages: readonly string[];
  readonly comparison: ResultsTable["comparison"];
}

/** A rule holds when every cell that finished meets it, and there is one. */
function missesOf(rules: Comparisons, own: string, { finished, stages, comparison }: Judged): Miss[] {
  return Object.entries(rules).flatMap(([key, rule]) => {
    const compared = judgeComparison(key, rule, comparison);
    if (compared && comparison) {
      const answer = answerSentence(answerView(comparison), (name) => `\`${name}\``);
      const seen = `${compared.figure === null ? "there is no such figure" : `it is ${rounded(compared.figure ?? 0)}`}. ${answer}`;
      const text = [
        `\`${key} ${rule}\` is not met: ${seen}`,
        comparison.problem,
        postHocSentence(comparison.postHoc),
      ]
        .filter(Boolean)
        .join(" ");
      return isMet(compared)
        ? []
        : { text, stage: comparison.stage ?? own, lacksValue: compared.missing > 0 };
    }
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

export function missedRequirement(stage: Stage, judged: Judged): JobFailure | null {
  const problems = missesOf(stage.require, stage.name, judged).map(({ text }) => text);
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
  judged: Judged,
): { text: string; stage: string; isUnknown: boolean } | null {
  const misses = missesOf(stage.if, stage.name, judged);
  const miss = misses.find(({ lacksValue }) => !lacksValue) ?? misses[0];
  return miss ? { text: miss.text, stage: miss.stage, isUnknown: miss.lacksValue } : null;
}
