import { type Answer, answerOf } from "../statistics/answer.ts";
import { groupBy } from "../text/group-by.ts";
import { shorten } from "../text/problems.ts";
import { within } from "../text/within.ts";
import { armsOf } from "./arms.ts";
import { byInterest, columnsOf, goalOf, isTelling } from "./columns.ts";
import { isMet, type Judgement, judgeCriteria } from "./judge.ts";
import { metricLabels, parameterLabels, rowLabels } from "./labels.ts";
import { armMeans, barsOf, bestFirst, lossFinder, rank } from "./rankings.ts";
import { savingsOf } from "./savings.ts";
import { searchedStages } from "./searched-stages.ts";
import { type Labels, type StageData, viewsOf } from "./stage-view.ts";
import type { Summary } from "./summary.ts";
import { isFinished, isPruned, type ResultsTable, type Row } from "./table.ts";

const MOST_RANKED = 6;
const LIST_BYTES = { short: 1_500, usual: 4_000, arms: 12_000 };

export function someOf<Item>(
  items: readonly Item[],
  room = LIST_BYTES.usual,
): { shown: Item[]; count: number } {
  return { shown: within(room, items), count: items.length };
}

/** The one place where a run is summed up. It takes only the whole table. */
export function summarize(table: ResultsTable): Summary {
  const arms = armsOf(table);
  const finished = table.cells.filter(isFinished);
  const stages = stagesOfTable(table, arms);
  const labels = {
    arm: rowLabels(arms),
    cell: rowLabels(table.cells),
    metric: metricLabels(stages.flatMap(({ columns }) => columns.map(({ metric }) => metric))),
  };
  const incomplete = stages.flatMap((stage) => {
    const lossOf = lossFinder(stage.columns, stage.cells.length);
    return stage.arms.flatMap((arm) => {
      const loss = lossOf(arm);
      return loss ? { ...loss, arm: labels.arm(arm), metric: labels.metric(loss.metric) } : [];
    });
  });
  const commits = [...groupBy(finished, ({ commit }) => commit)].flatMap(([commit, cells]) =>
    commit === null ? [] : { commit, cells },
  );
  const hasSameCode = finished.some(({ sameCode }) => sameCode);
  const noted = finished.flatMap((cell) => (cell.notes ?? []).map((text) => ({ text, cell })));
  const notes = [...groupBy(noted, ({ text }) => text)].map(([text, own]) => ({
    text: shorten(text, 600),
    cell: labels.cell(own[0].cell),
    cells: own.length,
  }));
  return {
    finished: finished.length,
    ...(table.comparison && { answer: answerView(table.comparison) }),
    ...(table.curves && { overlay: table.curves.overlay }),
    ...(table.warnings && { warnings: table.warnings }),
    commits: someOf(
      commits.map(({ commit, cells }) => ({
        commit,
        cells: cells.length,
        ...(cells.every(({ sameCode }) => (commit === table.commit ? hasSameCode : sameCode)) && {
          sameCode: true,
        }),
      })),
    ),
    ...savingsOf(table),
    criteria: criteriaView(judgeCriteria(table)),
    incomplete: someOf(incomplete, LIST_BYTES.short),
    ...rankingsOf(table, stages, labels),
    stages: viewsOf(stages, labels),
    unfinished: someOf(unfinishedOf(table, labels)),
    notes: someOf(notes),
  };
}

/** Each stage's arms are ranked by the metric that it leads with. */
export function stagesOfTable(table: ResultsTable, all = armsOf(table)): StageData[] {
  return [...new Set(all.map(({ stage }) => stage))].map((name) => {
    const columns = columnsOf(table, name);
    const arms = all.filter(({ stage }) => stage === name);
    const [lead] = columns.filter(({ finite }) => finite > 0).sort(byInterest);
    return {
      name,
      arms: lead ? bestFirst(arms, lead.metric, goalOf(table, lead.metric)) : arms,
      cells: table.cells.filter((cell) => cell.stage === name && isFinished(cell)),
      columns,
    };
  });
}

export function answerView({ stage: _, ...comparison }: NonNullable<ResultsTable["comparison"]>): Answer {
  const answer = answerOf(comparison, parameterLabels(comparison.arms));
  const notes = answer.notes.map((note) => shorten(note, 600));
  return {
    ...answer,
    metric: shorten(answer.metric, 100),
    notes: within(LIST_BYTES.usual, notes),
    arms: within(
      LIST_BYTES.arms,
      answer.arms.map((arm) => (arm.reason ? { ...arm, reason: shorten(arm.reason, 300) } : arm)),
    ),
  };
}

export function criteriaView(criteria: readonly Judgement[]): Summary["criteria"] {
  const short = criteria.map((one) => (one.nearest ? { ...one, nearest: shorten(one.nearest, 200) } : one));
  return { ...someOf(short), met: criteria.filter(isMet).length };
}

function rankingsOf(
  table: ResultsTable,
  stages: readonly StageData[],
  labels: Labels,
): Pick<Summary, "rankings" | "chart" | "fewestSeeds"> {
  // The last stage is where a staged run sums itself up.
  const columns = stages.toReversed().flatMap((stage) => stage.columns.filter(({ finite }) => finite > 0));
  const searched = searchedStages(table);
  const ofSearch = new Set(stages.flatMap(({ name, columns }) => (searched.has(name) ? columns : [])));
  const telling = columns
    .sort((a, b) => Number(ofSearch.has(a)) - Number(ofSearch.has(b)) || byInterest(a, b))
    .filter((column, at) => at === 0 || isTelling(column));
  const metrics = [...new Set(telling.map(({ metric }) => metric))].slice(0, MOST_RANKED);
  const measured = metrics.map((metric) => {
    const confirmed = searchedStages(table, metric);
    const reporting = stages.filter(
      ({ name, columns }) => !confirmed.has(name) && columns.some((column) => column.metric === metric),
    );
    const arms = reporting.flatMap((stage) => stage.arms);
    return {
      metric: labels.metric(metric),
      goal: goalOf(table, metric),
      arms: arms.length,
      means: armMeans(arms, metric, labels.arm),
    };
  });
  const [first] = measured;
  const sizes = measured.flatMap(({ means }) => means.flatMap(({ n, seeds }) => (n === seeds ? n : [])));
  return {
    rankings: measured.map(({ means, ...ranking }) => ({ ...ranking, ...rank(means) })),
    chart: first ? { metric: first.metric, shown: barsOf(first.means), count: first.arms } : null,
    fewestSeeds: sizes.length > 0 ? sizes.reduce((fewest, n) => Math.min(fewest, n)) : null,
  };
}

function unfinishedOf(table: ResultsTable, labels: Labels): Summary["unfinished"]["shown"] {
  const nameOf = (cell: Row): string => (cell.state === "skipped" && cell.stage) || labels.cell(cell);
  // The pruned come last, so that they crowd out none that is missing.
  const cells = table.cells
    .filter((cell) => !isFinished(cell))
    .sort((a, b) => Number(isPruned(a)) - Number(isPruned(b)));
  return [...groupBy(cells, nameOf)].map(([name, [{ state, reason = "", before }]]) => ({
    name,
    state,
    reason: shorten(reason, 1_000),
    ...(before && { before }),
  }));
}
