import { isSeed } from "./arms.ts";
import { distinctLabels, metricLabels } from "./labels.ts";
import type { RunResults } from "./run-results.ts";
import { criteriaView, someOf } from "./summarize.ts";
import type { Summary } from "./summary.ts";
import type { ResultsTable, Row } from "./table.ts";

// Opens results that pin no table, as release 0.1.0 wrote them.

const MOST_METRICS = 100;
const MAY_BE_CUT = `Release 0.1.0 read only the first ${MOST_METRICS} values of results.json, so some may be missing here.`;
const DROPPED = "Dropped: ";
const COLUMNS = 3;

/** Null if any cell was cut from `results`. */
export function tableOfReleased(results: RunResults): ResultsTable | null {
  if (results.cells.length < results.cellCount || results.notRun.length < results.notRunCount) return null;
  const finished = results.cells.map(({ name, stage, parameters, commit, kept, metrics }): Row => {
    const own = Object.entries(parameters).filter(([key, value]) => key !== "stage" || value !== stage);
    return {
      ...{ name, stage: stage ?? null, parameters: Object.fromEntries(own), commit, kept, metrics },
      state: "finished",
      ...(Object.keys(metrics).length === MOST_METRICS && { notes: [MAY_BE_CUT] }),
    };
  });
  return {
    format: 2,
    commit: results.commit,
    criteria: Object.fromEntries(results.criteria.map(({ metric, rule }) => [metric, rule])),
    gated: [],
    cells: [...finished, ...unfinishedRows(results)],
  };
}

/** Only their names were kept, as in `train/lr=0.1,seed=2`, so their parameters are read from those. */
function unfinishedRows({ notRun, cells }: RunResults): Row[] {
  const hasStages = cells.some(({ stage }) => stage !== undefined);
  const keys = new Set(cells.flatMap(({ parameters }) => Object.keys(parameters)));
  return notRun.map(({ name, reason }): Row => {
    const blank = { name, commit: null, metrics: {} };
    if (!reason.startsWith(DROPPED))
      return { ...blank, stage: name, parameters: {}, state: "skipped", reason };
    const [stage = ""] = name.split("/");
    const parameters: Record<string, string> = {};
    let last = "";
    for (const piece of (hasStages ? name.slice(stage.length + 1) : name).split(",")) {
      const [key = ""] = piece.split("=");
      if (piece.includes("=") && (last === "" || keys.has(key) || isSeed(key))) {
        parameters[key] = piece.slice(key.length + 1);
        last = key;
      } else if (last !== "") parameters[last] += `,${piece}`;
    }
    return {
      ...blank,
      stage: hasStages ? stage : null,
      parameters,
      state: "dropped",
      reason: reason.slice(DROPPED.length),
    };
  });
}

/** What can be said of a cut marker alone. Each mean in it is true, but others are missing, so none is ranked. */
export function summaryOfCut(results: RunResults): Summary {
  const { groups, groupCount, cellCount } = results;
  const names = [...new Set(groups.flatMap(({ metrics }) => Object.keys(metrics)))];
  const judged = results.criteria.map(({ metric }) => metric).filter((metric) => names.includes(metric));
  const metrics = [...new Set([...judged, ...names])].slice(0, COLUMNS);
  const label = distinctLabels(
    groups.map(({ name }) => name),
    140,
  );
  const shown = groups.map((group) => ({
    label: label(group.name),
    seeds: group.seeds,
    values: metrics.map((metric) => (Object.hasOwn(group.metrics, metric) && group.metrics[metric]) || null),
  }));
  const columns = metrics.map(metricLabels(names));
  const bars = shown.flatMap(({ label: arm, seeds, values: [mean] }) =>
    mean ? { ...mean, arm, seeds } : [],
  );
  const unfinished = unfinishedRows(results).map(({ name, state, reason }) => ({ name, state, reason }));
  return {
    finished: cellCount,
    commits: someOf([]),
    criteria: criteriaView(results.criteria),
    incomplete: someOf([]),
    fewestSeeds: null,
    rankings: [],
    chart:
      columns[0] === undefined ? null : { metric: columns[0], shown: bars.slice(0, 12), count: groupCount },
    stages: [
      {
        name: null,
        metricCount: names.length,
        arms: { columns, shown, count: groupCount, hasSeeds: true },
        cells: { columns: [], shown: [], count: cellCount },
      },
    ],
    unfinished: { shown: unfinished, count: results.notRunCount },
    notes: someOf([]),
    isCut: true,
  };
}
