import { type CellCost, cellKeys, costsIn, finishedKeysIn } from "../../protocol/runs/finished-cells.ts";
import { RANK } from "../../protocol/search/winners.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { cellsOf, namesCode, type PlannedCell, stagesOf } from "../../protocol/spec/stages.ts";
import { readHistory } from "../history/history.ts";
import { commentsByActions, type Issue } from "../history/timeline.ts";
import { markerAt } from "../history/whole-markers.ts";
import type { Policy } from "../policy.ts";
import type { State } from "../state/state.ts";
import { isRepeat, issuesToReuse, keptCommits } from "./kept-cells.ts";

// A plan can only expect, from what jobs have reported. The next job looks in the store for itself.

/** What one issue's jobs have listed. */
export interface CellSource {
  readonly number: number;
  readonly run: State["run"];
  /** `keys` is null for a job that listed none. */
  readonly jobs: readonly { readonly commit: string; readonly keys: readonly string[] | null }[];
  /** The newest last. */
  readonly costs: readonly (readonly [string, CellCost])[];
}

export interface ExpectedCell extends PlannedCell {
  /** With `maybe`, it rests on the `code` of its steps. With `reads` and `from`, the stage `after` changes. */
  readonly fate: "kept" | "maybe" | "other-code" | "reads" | "from" | "new";
  readonly after?: string;
  /** The issue that has it. */
  readonly from?: number;
}

export function ownCells(issue: Issue, state: State): CellSource {
  return sourceOf(issue, state, state.keepFrom);
}

/** The issue itself, and then those that it reuses and that have passed. */
export function sourcesOfCells(
  issue: Issue,
  state: State,
  spec: RunSpec,
  { facts, app }: Policy,
  commit: string | null,
): CellSource[] {
  if (isRepeat(state, spec, commit)) return [sourceOf(issue, state, [])];
  const others = (state.run.series > 0 ? [] : issuesToReuse(state, spec)).flatMap((number) => {
    const other = facts.issue(number);
    const theirs = other && readHistory(other, app).record?.state;
    if (!other || !theirs) return [];
    // Only its last passing run is sealed.
    const sealing = theirs.jobs.findLast(({ id }) => reportsOf(other).get(id)?.isResults);
    if (!sealing) return [];
    const source = sourceOf(other, theirs, [sealing.id]);
    // It lists the cells that it kept from before a fix under the commits that made them.
    const older = keptCommits(theirs).map((commit) => ({ commit, keys: [] }));
    return { ...source, jobs: [...source.jobs, ...older] };
  });
  return [ownCells(issue, state), ...others];
}

function sourceOf(issue: Issue, { jobs, run }: State, ids: readonly string[]): CellSource {
  const reports = reportsOf(issue);
  return {
    number: issue.number,
    run,
    jobs: jobs
      .filter(({ id }) => ids.includes(id))
      .map(({ id, commit }) => ({ commit, keys: reports.get(id)?.keys ?? null })),
    costs: [...reports.values()].flatMap(({ costs }) => costs),
  };
}

interface Report {
  readonly keys: string[] | null;
  readonly costs: [string, CellCost][];
  readonly isResults: boolean;
}

const reportsOfIssues = new WeakMap<Issue, Map<string, Report>>();

function reportsOf(issue: Issue): Map<string, Report> {
  const known = reportsOfIssues.get(issue);
  if (known) return known;
  const reports = new Map<string, Report>();
  for (const comment of commentsByActions(issue)) {
    const marker = markerAt(issue, comment, "results", "failure", "step-completed", "preflight")?.marker;
    if (!marker) continue;
    const keys = marker.kind === "preflight" ? [] : finishedKeysIn(marker.body);
    reports.set(marker.attributes.job ?? "", {
      keys,
      costs: costsIn(marker.body),
      isResults: marker.kind === "results",
    });
  }
  reportsOfIssues.set(issue, reports);
  return reports;
}

/** What becomes of each cell of `spec`, if it runs at one of `commits`. With `isUnsure`, more may be kept. */
export function expectedCells(
  sources: readonly CellSource[],
  spec: RunSpec,
  commits: readonly string[],
): { cells: ExpectedCell[]; isUnsure: boolean } {
  const made = sources.flatMap(({ number, run, jobs }) => {
    const finished = new Set(jobs.flatMap(({ keys }) => keys ?? []));
    return [...new Set(jobs.map(({ commit }) => commit))].map((commit) => ({
      number,
      isSameCommit: commits.includes(commit),
      has: cellKeys(spec, run, commit).map(
        (keys) => finished.has(keys.finished) || finished.has(keys.pruned),
      ),
    }));
  });
  const all = cellsOf(spec);
  const cells: ExpectedCell[] = [];
  const hasRun = made.length > 0;
  const stages = stagesOf(spec);
  for (const stage of stages) {
    const isIn = (fates: readonly string[]) => (name: string) =>
      cells.some((cell) => cell.stage === name && fates.includes(cell.fate));
    const changing = new Set(
      stages.map(({ name }) => name).filter(isIn(["other-code", "reads", "from", "new"])),
    );
    const open = new Set(stages.map(({ name }) => name).filter(isIn(["maybe"])));
    for (const cell of all.filter((one) => one.stage === stage.name)) {
      const source = RANK in cell.parameters ? stage.from?.stage : undefined;
      const needed = source ? [...stage.reads, source] : stage.reads;
      const [changed, isOpen] = [
        needed.find((name) => changing.has(name)),
        needed.some((name) => open.has(name)),
      ];
      const having = made.filter(({ has }) => has[cell.index]);
      const same = having.find(({ isSameCommit }) => isSameCommit);
      if (having.length > 0 && !same && !namesCode(stage)) cells.push({ ...cell, fate: "other-code" });
      else if (changed && hasRun)
        cells.push({ ...cell, fate: !stage.reads.includes(changed) ? "from" : "reads", after: changed });
      else if (same && !isOpen) cells.push({ ...cell, fate: "kept", from: same.number });
      else cells.push({ ...cell, fate: having.length > 0 ? "maybe" : "new" });
    }
  }
  const isUnsure = sources.some(({ jobs }) =>
    jobs.some(({ commit, keys }) => keys === null && commits.includes(commit)),
  );
  return { cells, isUnsure };
}
