import { mayHoldRows, valuesByExample } from "../../protocol/metrics/examples.ts";
import { listed, quoted } from "../../protocol/metrics/values.ts";
import {
  baselineCells,
  type ComparedCell,
  compareCells,
  notCompared,
} from "../../protocol/results/compare-cells.ts";
import { searchedStages } from "../../protocol/results/searched-stages.ts";
import { isFinished, type ResultsTable, type Row, tableSchema } from "../../protocol/results/table.ts";
import {
  lookOf,
  type PlannedQuestion,
  plannedCells,
  postHocOf,
  questionOf,
} from "../../protocol/spec/question.ts";
import { armsOf } from "../../protocol/statistics/arms.ts";
import { baselinesOf } from "../../protocol/statistics/baselines.ts";
import { CannotCompare } from "../../protocol/statistics/comparison.ts";
import type { Assignment } from "../assignment.ts";
import type { Work } from "../outcome.ts";
import type { Manifest, Store } from "../stores/store.ts";
import { readExamplesIn } from "./cell-metrics.ts";
import { readablePaths, USUAL_SOURCES, withCurrentMetrics } from "./manifest-metrics.ts";

type Origin = ResultsTable["origin"];

interface StoredCell extends Row {
  readonly manifest: Manifest | undefined;
}

/** Answers the spec's `compare` from the run's table, and from the store what the table lacks. */
export class RunComparison {
  private readonly question: PlannedQuestion | null;
  private otherIssue: { cells: StoredCell[]; origin: Origin } | null = null;

  constructor(
    private readonly assignment: Assignment,
    private readonly store: Store,
  ) {
    this.question = questionOf(assignment.spec);
  }

  /** Finds a baseline in another issue before a GPU is taken. Returns what is wrong with it. */
  async findBaseline(): Promise<string[]> {
    const { question, assignment } = this;
    const issue = question?.baselineIssue ?? null;
    if (!question || issue === null) return [];
    const sealed = await this.store.sealed(issue, null);
    if (sealed.length === 0)
      return [`The baseline is in issue ${issue}, which has no verified results in this store.`];
    const text = await this.store.sealedTable(issue);
    const table = text === null ? null : tableSchema.parse(JSON.parse(text));
    const manifests = table ? sealed : await withCurrentMetrics(sealed, USUAL_SOURCES, this.store);
    const byName = new Map(manifests.map((one) => [`${one.stage} ${JSON.stringify(one.parameters)}`, one]));
    const searched = table && question.baselineStage === null ? searchedStages(table, question.metric) : null;
    const rows = table?.cells.filter(({ stage }) => !searched?.has(stage)) ?? manifests.map(rowOfManifest);
    const all = rows.map((cell) => ({
      ...cell,
      manifest: byName.get(`${cell.stage ?? "main"} ${JSON.stringify(cell.parameters)}`),
    }));
    try {
      const cells = baselineCells(all, question);
      const planned = [
        ...plannedCells(assignment.spec, question),
        ...cells.map(({ parameters }) => parameters),
      ];
      baselinesOf(
        armsOf(planned.map((parameters) => ({ parameters, value: 0 }))).arms,
        question.baseline ?? {},
      );
      this.otherIssue = { cells, origin: table?.origin };
      const { problem } = compareCells(cells, {
        ...question,
        baseline: undefined,
        unit: undefined,
        paired: false,
      });
      return problem === undefined || question.unit ? [] : [`In issue ${issue}: ${problem}`];
    } catch (error) {
      if (error instanceof CannotCompare) return [`In issue ${issue}: ${error.message}`];
      throw error;
    }
  }

  async of(table: ResultsTable, { finished }: Work): Promise<ResultsTable["comparison"]> {
    const { question } = this;
    if (!question) return undefined;
    const { spec, run, job } = this.assignment;
    const manifests = new Map(finished.map(({ cell, manifest }) => [cell.title, manifest]));
    const all = table.cells.map((cell) => ({ ...cell, manifest: manifests.get(cell.name) }));
    const stage = spec.stages ? question.stage : null;
    const own = all.filter((cell) => cell.stage === stage);
    const baseline =
      this.otherIssue?.cells ?? (question.baselineStage === null ? [] : baselineCells(all, question));
    const comparison = own.some(isFinished)
      ? compareCells(await this.withExamples([...own, ...baseline], question), question)
      : notCompared(question, "No cell of the compared stage finished.");
    const origins = [table.origin, this.otherIssue ? this.otherIssue.origin : table.origin] as const;
    return {
      ...comparison,
      stage,
      notes: [...differences(own, baseline, ...origins), ...comparison.notes],
      postHoc: postHocOf(run.firstLook, lookOf(spec, run, job.commit)),
    };
  }

  private async withExamples(
    cells: readonly StoredCell[],
    { unit, metric }: PlannedQuestion,
  ): Promise<ComparedCell[]> {
    if (unit === undefined) return [...cells];
    const tablesOf = (manifest: Manifest): string[] => readablePaths(manifest).filter(mayHoldRows);
    const examples = await this.store.inCopies(
      cells.flatMap(({ manifest }) => manifest ?? []),
      tablesOf,
      async (folder, manifest) => {
        const found = new Map<string, ComparedCell["examples"]>();
        for (const path of tablesOf(manifest)) {
          const rows = await readExamplesIn(folder, path, unit);
          if (rows?.some((row) => row.has(metric))) found.set(path, valuesByExample(rows, unit, metric));
        }
        if (found.size > 1) return `several files of examples, ${listed([...found.keys()])}`;
        return (
          [...found.values()][0] ?? `no readable file with the columns ${quoted(unit)} and ${quoted(metric)}`
        );
      },
    );
    return cells.map((cell) => ({ ...cell, examples: cell.manifest && examples.get(cell.manifest) }));
  }
}

function rowOfManifest({ name, stage, parameters, commit, metrics }: Manifest): Row {
  return { name, stage: stage === "main" ? null : stage, parameters, commit, state: "finished", metrics };
}

/** What else than its parameters sets a baseline from another stage or issue apart. */
function differences(own: readonly Row[], baseline: readonly Row[], ours: Origin, theirs: Origin): string[] {
  if (baseline.length === 0) return [];
  const commits = (cells: readonly Row[]): string =>
    [...new Set(cells.flatMap(({ commit }) => commit?.slice(0, 7) ?? []))].sort().join(", ");
  const commands = (cells: readonly Row[], origin: Origin): string =>
    [...new Set(cells.map(({ stage }) => origin?.commands[stage ?? ""]))].join();
  const code =
    commits(own) === commits(baseline)
      ? "The baseline's commit is the same."
      : `The baseline's code differs: it ran at ${commits(baseline)}, and the other arms at ${commits(own)}.`;
  if (!theirs)
    return [
      code,
      "An earlier release stored it, so epm cannot tell whether its commands or data differ, or whether it dropped seeds.",
    ];
  const [before, now] = [theirs.inputs, ours?.inputs ?? []].map((inputs) => listed(inputs) || "none");
  return [
    code,
    ...(commands(own, ours) === commands(baseline, theirs) ? [] : ["The baseline's commands differ."]),
    theirs.inputs.join() === ours?.inputs.join()
      ? "Its declared inputs are the same. epm cannot see a change in data outside the repository and its stores."
      : `The baseline's data differ: its inputs were ${before}, and these are ${now}.`,
  ];
}
