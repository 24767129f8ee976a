import { groupBy } from "../../protocol/statistics/arms.ts";
import { compareRows } from "../../protocol/statistics/compare-rows.ts";
import {
  armName,
  type Comparison,
  type Parameters,
  type Question,
} from "../../protocol/statistics/comparison.ts";
import { type Rows, readRows } from "../../protocol/statistics/rows.ts";
import { answerOf, figuresOf, TEST_NAMES, verdictOf } from "../../protocol/statistics/wording.ts";
import { printable } from "../input.ts";
import { readNamed } from "../named-files.ts";
import { paint, problemLine, UsageError } from "../output.ts";

interface Options extends Pick<Question, "metric" | "goal" | "paired" | "margin" | "unit"> {
  readonly by?: readonly string[];
  readonly baseline?: readonly string[];
  readonly json?: boolean;
}

export async function compare(sources: readonly string[], options: Options): Promise<void> {
  const { metric, goal, paired, margin, unit } = options;
  const by = options.by?.flatMap((names) => names.split(",")).map((name) => name.trim());
  const baseline = options.baseline && selectorOf(options.baseline);
  const repeated = sources.find((source, index) => sources.indexOf(source) < index);
  if (repeated) throw new UsageError(`${printable(repeated)} is given twice. Give each source once.`);

  const read: Rows[] = [];
  for (const source of sources) read.push(await readSource(source));
  const rows = read.flatMap((one) => one.rows);
  const compared = compareRows(rows, { metric, goal, paired, margin, unit, by, baseline });
  if (!compared.ok) throw new Error(printable(compared.problem));
  const comparison = {
    ...compared.value,
    notes: [...compared.value.notes, ...read.flatMap(({ notes }) => notes)],
  };
  console.log(options.json ? JSON.stringify(comparison) : comparisonLines(comparison).join("\n"));
}

/** A comma starts a new pair only before `NAME=`, so that a value may hold one. */
function selectorOf(texts: readonly string[]): Parameters {
  const pairs = texts.flatMap((text) => text.split(/,(?=[^,=]+=)/));
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (!name) throw new UsageError("Give --baseline a parameter and its value, as in method=sgd.");
      return [name.trim(), value.trim()];
    }),
  );
}

async function readSource(source: string): Promise<Rows> {
  const read = readRows(source, await readNamed(source, "json"));
  if (!read.ok) throw new Error(read.problems.map((problem) => problemLine(source, problem)).join(" "));
  return { ...read.value, notes: read.value.notes.map((note) => `${source}: ${note}`) };
}

export function comparisonLines(comparison: Comparison): string[] {
  const { arms, test, goal, notes } = comparison;
  const header = ["arm", "n", "mean ± sd", "difference", "95% interval", "adjusted p", "verdict"];
  const body = arms.map((arm) => {
    const { mean, difference, interval, pAdjusted } = figuresOf(arm);
    const n = arm.missing > 0 ? `${arm.n} of ${arm.n + arm.missing}` : String(arm.n);
    return [printable(armName(arm.parameters)), n, mean, difference, interval, pAdjusted, verdictOf(arm)];
  });
  const widths = header.map((name, at) =>
    body.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), name.length),
  );
  const line = (row: readonly string[]): string =>
    row
      .map((text, at) => text.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd();
  const reasons = [
    ...groupBy(
      arms.filter(({ reason }) => reason),
      ({ reason = "" }) => reason,
    ),
  ].map(
    ([reason, [first, ...more]]) =>
      `${armName(first?.parameters ?? {})}${more.length > 0 ? ` and ${more.length} more` : ""}: ${reason}`,
  );
  const method = [
    `${goal === "max" ? "Higher" : "Lower"} is better.`,
    `The test is ${TEST_NAMES[test]}, with Holm's correction. The intervals are not corrected.`,
    ...(arms.some(({ verdict }) => verdict === "baseline")
      ? []
      : ["Differences are from the leading arm, and its own is from the runner-up."]),
  ];
  const footer = [...reasons, ...notes, ...method].map(printable);
  return [printable(answerOf(comparison)), "", paint("bold", line(header)), ...body.map(line), "", ...footer];
}
