import type { Issue } from "../../pipeline/history/timeline.ts";
import type { Policy } from "../../pipeline/policy.ts";
import { plannedPostHoc } from "../../pipeline/results/looks.ts";
import type { State } from "../../pipeline/state/state.ts";
import { plannedCells, questionOf } from "../../protocol/spec/question.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { postHocSentence, TEST_NAMES } from "../../protocol/statistics/answer.ts";
import { armsOf } from "../../protocol/statistics/arms.ts";
import { armName, testOf } from "../../protocol/statistics/comparison.ts";
import { tooFewSeeds } from "../../protocol/statistics/power.ts";
import { code } from "../text/escape.ts";
import { count, paragraphs, sentences } from "../text/format.ts";
import { describeKept } from "./kept-cells.ts";
import { launcherWarnings } from "./launcher-warnings.ts";
import { describeSearch } from "./search.ts";

interface Choice {
  readonly variant: string | null;
  readonly spec: RunSpec;
}

/** What an approver must know of one variant besides its cost: its question, and the cells that it keeps. */
export function describeChoice(
  issue: Issue,
  state: State,
  policy: Policy,
  choice: Choice,
  commit: string | null,
): string {
  return paragraphs(
    describeQuestion(state, choice, commit),
    describeSearch(choice.spec),
    describeKept(issue, state, policy, choice, commit),
    ...launcherWarnings(choice.spec),
  );
}

function describeQuestion(state: State, { variant, spec }: Choice, commit: string | null): string | null {
  const question = questionOf(spec);
  if (!question) return null;
  const { metric, goal, baseline, margin, unit, stage, baselineIssue } = question;
  const { arms } = armsOf(plannedCells(spec, question).map((parameters) => ({ parameters, value: 0 })));
  const seeds = arms.reduce((fewest, { values }) => Math.min(fewest, values.size), Infinity);
  const where = spec.stages ? ` of the stage ${code(stage)}` : "";
  const asked = baseline
    ? `Does any arm${where} have ${goal === "max" ? "higher" : "lower"} ${code(metric)} than the baseline ${code(armName(baseline))}?`
    : `Which of the ${count(arms.length, "arm")}${where} has the ${goal === "max" ? "highest" : "lowest"} ${code(metric)}?`;
  const test = TEST_NAMES[testOf(question)];
  const described = sentences(
    `**Question${variant ? ` of \`${variant}\`` : ""}:** ${asked}`,
    `It is answered by ${test}${unit ? `, told apart by ${code(unit)}` : ""}, with Holm's correction and an error rate of 5%.`,
    margin !== undefined && `An arm within ${margin} counts as the same.`,
  );
  const warning = tooFewSeeds({ seeds, arms: arms.length + Number(baselineIssue !== null) }, question);
  return paragraphs(
    described,
    warning && `**Warning: too few seeds.** ${warning}`,
    postHocSentence(plannedPostHoc(state, spec, commit)),
  );
}
