import { LogMetrics } from "../../metrics/log-metrics.ts";
import { isSeed } from "../../results/arms.ts";
import { armsOf } from "../../statistics/arms.ts";
import { baselinesOf } from "../../statistics/baselines.ts";
import { CannotCompare, COMPARISON_FIELDS } from "../../statistics/comparison.ts";
import { type Problem, shorten } from "../../text/problems.ts";
import { problemAt, suggested } from "../../text/validate.ts";
import type { Path } from "../../text/yaml.ts";
import { type PlannedQuestion, plannedCells, questionOf } from "../question.ts";
import { choicesOf, type RunSpec } from "../run-spec.ts";
import { comparisonField, stagesOf } from "../stages.ts";

type Mistake = readonly [path: Path, message: string, fix: string];

/** A question that the cells cannot answer, or a pattern that reads no metric, would show only after the run. */
export function comparisonMistakes(spec: RunSpec, lineOf: (path: Path) => number): Problem[] {
  return choicesOf(spec).flatMap(({ variant, spec: choice }) => {
    const question = questionOf(choice);
    const found = [
      ...patternMistakes(choice),
      ...(question ? [...armMistakes(choice, question), ...ruleMistakes(choice, question)] : []),
    ];
    return found.map(([path, message, fix]) =>
      problemAt(lineOf, variant === null ? path : ["variants", variant], message, fix),
    );
  });
}

function patternMistakes(spec: RunSpec): Mistake[] {
  return stagesOf(spec).flatMap(({ metrics }, index) =>
    metrics.logs.flatMap((source) => {
      const read = LogMetrics.of(source);
      const path = spec.stages?.[index]?.metrics ? ["stages", index, "metrics"] : ["metrics"];
      return read.ok ? [] : read.problems.map(({ message, fix }): Mistake => [path, message, fix]);
    }),
  );
}

function armMistakes(spec: RunSpec, question: PlannedQuestion): Mistake[] {
  const { baseline, baselineStage, baselineIssue, paired, unit } = question;
  const at = ["compare", "baseline"];
  const stages = stagesOf(spec).map(({ name }) => name);
  if (baselineIssue !== null && !(Number.isInteger(baselineIssue) && baselineIssue > 0))
    return [[at, "This is no issue's number.", "Write it as in `baseline: { issue: 81, method: sgd }`."]];
  if (baselineIssue === null && baselineStage !== null && !stages.includes(baselineStage))
    return [[at, "There is no such stage.", `Use ${suggested(baselineStage, stages)}.`]];
  const cells = plannedCells(spec, question).map((parameters) => ({ parameters, value: 0 }));
  if (paired && !unit && !cells.every(({ parameters }) => Object.keys(parameters).some(isSeed)))
    return [[["compare", "paired"], "Some cell has no seed to pair by.", "Add a parameter named `seed`."]];
  if (baselineIssue !== null) return [];
  try {
    const { arms } = armsOf(cells);
    if (arms.length < 2) {
      const fix =
        "Give `cells` a parameter other than the seed, or name a baseline in another stage or issue.";
      return [[["compare"], "There is only one arm, and nothing to compare it with.", fix]];
    }
    if (baseline) baselinesOf(arms, baseline);
    return [];
  } catch (error) {
    if (!(error instanceof CannotCompare)) throw error;
    const fix = stagesOf(spec).find(({ name }) => name === question.stage)?.from
      ? "The winners are not known yet, so list the baseline beside them, as in `from: { also: [{ lr: 3e-4 }] }`."
      : "Give parameters that pick out the baseline's cells.";
    return [[at, shorten(error.message, 500), fix]];
  }
}

function ruleMistakes(spec: RunSpec, question: PlannedQuestion): Mistake[] {
  const stages = stagesOf(spec);
  const needed = [question.stage, question.baselineIssue === null && question.baselineStage];
  const knownAfter = stages.findLastIndex(({ name }) => needed.includes(name));
  const lists = [
    { path: ["criteria"], rules: spec.criteria ?? {}, isEarly: false },
    ...stages.flatMap((stage, index) => {
      const place = spec.stages ? ["stages", index] : [];
      return [
        { path: [...place, "require"], rules: stage.require, isEarly: index < knownAfter },
        { path: [...place, "if"], rules: stage.if, isEarly: index <= knownAfter },
      ];
    }),
  ];
  return lists.flatMap(({ path, rules, isEarly }) =>
    Object.keys(rules).flatMap((key): Mistake[] => {
      const field = comparisonField(spec, key);
      if (field === null) return [];
      if (!(COMPARISON_FIELDS as readonly string[]).includes(field))
        return [
          [[...path, key], "A comparison has no such figure.", `Use ${suggested(field, COMPARISON_FIELDS)}.`],
        ];
      const fix = `Move it to after the stage \`${stages[knownAfter]?.name}\`, or name the compared stage, as in \`metric: STAGE.accuracy\`.`;
      return isEarly ? [[[...path, key], "The comparison is not known yet here.", fix]] : [];
    }),
  );
}
