import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { searchedStages } from "../../protocol/results/searched-stages.ts";
import type { Parameters } from "../../protocol/spec/cells.ts";
import { answerOf } from "../../protocol/statistics/answer.ts";
import { compareRows } from "../../protocol/statistics/compare-rows.ts";
import type { Comparison, Question } from "../../protocol/statistics/comparison.ts";
import { type Rows, readRows, rowOf } from "../../protocol/statistics/rows.ts";
import { printable } from "../input.ts";
import { type IssueResults, readIssueResults } from "../issue-results.ts";
import { readNamed, validIn } from "../named-files.ts";
import { UsageError } from "../output.ts";
import { issueIn, type RemoteOptions } from "../remote.ts";
import { answerLines } from "../tables.ts";

interface Source extends Rows {
  readonly issue?: IssueResults;
}

interface Options extends RemoteOptions, Pick<Question, "metric" | "goal" | "paired" | "margin" | "unit"> {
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

  const read: Source[] = [];
  for (const source of sources) read.push(await readSource(source, options));
  const question = { metric, goal, paired, margin, unit, by, baseline };
  const comparison = registered(read, question) ?? compareSources(read, question);
  console.log(options.json ? JSON.stringify(comparison) : answerLines(answerOf(comparison)).join("\n"));
}

/** The run's own comparison, if this is the question that was approved for it. */
function registered([first, ...others]: readonly Source[], asked: Question): Comparison | undefined {
  const { question, table } = first?.issue ?? {};
  if (!question || others.length > 0 || asked.by || table?.comparison?.problem !== undefined)
    return undefined;
  const essence = ({ metric, goal, paired = false, margin, unit, baseline }: Question): unknown[] => [
    metric,
    goal,
    paired,
    margin,
    unit,
    baseline,
  ];
  return isDeepStrictEqual(essence(question), essence(asked)) ? table?.comparison : undefined;
}

function compareSources(sources: readonly Source[], question: Question): Comparison {
  const compared = compareRows(
    sources.flatMap(({ rows }) => rows),
    question,
  );
  if (!compared.ok) throw new Error(printable(compared.problem));
  return {
    ...compared.value,
    notes: [...compared.value.notes, ...sources.flatMap(({ notes }) => notes)],
    postHoc: sources.some(({ issue }) => issue) ? ["chosen"] : [],
  };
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

async function readSource(source: string, options: Options): Promise<Source> {
  if (issueIn(source) && !existsSync(source)) {
    const issue = await readIssueResults(source, options);
    const notes = issue.complete ? [] : [`The run of ${source} has not ended with verified files.`];
    const namesStage = [options.by, options.baseline]
      .flat()
      .some((text) => /(?:^|,) *stage\b/.test(text ?? ""));
    const searched = namesStage ? new Set() : searchedStages(issue.table, options.metric);
    for (const stage of searched)
      notes.push(
        `The stage ${stage} is left out, since a later one ran its winners again. Name stage in --by to see it.`,
      );
    const cells = issue.table.cells.filter(({ stage }) => !searched.has(stage));
    return { issue, rows: cells.map((cell) => rowOf(source, cell)), notes };
  }
  const read = validIn(source, readRows(source, await readNamed(source, "json")));
  return { ...read, notes: read.notes.map((note) => `${source}: ${note}`) };
}
