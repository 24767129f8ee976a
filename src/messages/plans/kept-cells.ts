import type { Issue } from "../../pipeline/history/timeline.ts";
import type { Policy } from "../../pipeline/policy.ts";
import {
  type CellSource,
  type ExpectedCell,
  expectedCells,
  ownCells,
  sourcesOfCells,
} from "../../pipeline/runs/expected-cells.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import { isRepeat, issuesToReuse, keptCommits } from "../../pipeline/runs/kept-cells.ts";
import type { State } from "../../pipeline/state/state.ts";
import { liveJob } from "../../pipeline/state/state-queries.ts";
import { type CellCost, costKey } from "../../protocol/runs/finished-cells.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { namesCode, stagesOf } from "../../protocol/spec/stages.ts";
import { groupBy } from "../../protocol/text/group-by.ts";
import { code } from "../text/escape.ts";
import { bullets, count, duration, hours, Links, paragraphs, share, someNames } from "../text/format.ts";

/** For a plan: what it will not have to run, why it must run the rest, and what that is likely to take. */
export function describeKept(
  issue: Issue,
  state: State,
  policy: Policy,
  { variant, spec }: { readonly variant: string | null; readonly spec: RunSpec },
  commit: string | null,
): string | null {
  const others = issuesToReuse(state, spec);
  if (state.keepFrom.length + others.length === 0) return null;
  const sources = sourcesOfCells(issue, state, spec, policy, commit);
  const { cells, isUnsure } = expectedCells(sources, spec, commit ? [commit] : []);
  const kept = cells.filter(({ fate }) => fate === "kept");
  const fresh = cells.filter(({ fate }) => fate !== "kept");
  const lead = `**Cells kept${variant ? ` by \`${variant}\`` : ""}:**`;
  const barren = others.filter((other) => !sources.some(({ number }) => number === other));
  const runsAgain = isRepeat(state, spec, commit);
  const isAfresh = state.run.series > 0 || runsAgain;
  const remarks = [
    ...others.flatMap((other) => {
      const reused = kept.filter(({ from }) => from === other).length;
      return reused > 0 ? `${count(reused, "cell")} will be reused from #${other}.` : [];
    }),
    ...barren.map((other) =>
      isAfresh
        ? `This issue was started afresh, so it reuses nothing from #${other}.`
        : `#${other} has no verified results to reuse.`,
    ),
    ...(runsAgain ? [] : whyNew(fresh, spec)),
    likelyCost(fresh, spec, sources),
  ];
  return paragraphs(
    `${lead} ${tallyOf(kept, cells, isUnsure, runsAgain)}`,
    bullets(remarks.filter((remark) => remark !== null)),
  );
}

function tallyOf(
  kept: readonly ExpectedCell[],
  all: readonly ExpectedCell[],
  isUnsure: boolean,
  runsAgain: boolean,
): string {
  if (kept.length > 0) {
    const names = someNames(kept.map(({ title }) => title));
    return `${isUnsure ? "at least " : ""}${kept.length} of ${count(all.length, "cell")}, if their files still verify and the commit stays the same: ${names}.`;
  }
  if (isUnsure)
    return "those that an earlier job finished at this commit, with the same commands and parameters. That job did not list them.";
  if (runsAgain) return "none. This spec has finished once, so it runs again.";
  if (all.some(({ fate }) => fate === "maybe")) return "that depends on what has changed in the code.";
  return all.some(({ fate }) => fate === "other-code")
    ? "none. The earlier cells were made by other code."
    : "none. No finished cell has these commands and parameters.";
}

function whyNew(cells: readonly ExpectedCell[], spec: RunSpec): string[] {
  return [...groupBy(cells, ({ stage, fate }) => `${stage} ${fate}`).values()].map((group) => {
    const [{ stage, fate, after = "" }] = group;
    const subject = `${count(group.length, "cell")}${spec.stages ? ` of ${code(stage)}` : ""}`;
    if (fate === "maybe")
      return `${subject} finished at another commit. A step is done again only if its \`code\` has changed since.`;
    const reasons = {
      "other-code": "another commit made the finished ones, and no step names its `code`.",
      reads: `the stage reads ${code(after)}, which has new cells. If it does not need that stage, leave it out of \`reads\`.`,
      from: `the winners of ${code(after)} may change. A winner's cells are kept if they have finished.`,
    };
    return `New: ${subject}, since ${reasons[fate as keyof typeof reasons] ?? "none has finished with these parameters, commands and inputs."}`;
  });
}

function likelyCost(
  cells: readonly ExpectedCell[],
  spec: RunSpec,
  sources: readonly CellSource[],
): string | null {
  const known = new Map(sources.toReversed().flatMap(({ costs }) => costs));
  const costs = new Map(stagesOf(spec).map((stage) => [stage.name, known.get(costKey(stage))]));
  const timed = cells.flatMap(({ stage }) => costs.get(stage) ?? []);
  if (timed.length === 0) return null;
  const sum = (of: keyof CellCost): number => timed.reduce((so, cost) => so + cost[of], 0);
  const subject =
    timed.length < cells.length
      ? share(timed.length, cells.length, "cells to run")
      : `the ${count(cells.length, "cell")} to run`;
  const most = cells.some(({ fate }) => fate === "maybe") ? "at most " : "";
  return `By earlier runs, ${subject} should take ${most}about ${hours(sum("gpuSeconds") / 3_600)} GPU-hours, or ${duration(sum("seconds"))} one after another.`;
}

/** For the answer to a fix: that cells of the code before it stay in the results, and how to avoid that. */
export function describeKeptAfterFix(issue: Issue, state: State, fix: string): string | null {
  const spec = approvedSpec(state);
  const older = keptCommits(state).filter((commit) => commit !== fix);
  if (!spec || older.length === 0) return null;
  const { cells, isUnsure } = expectedCells([ownCells(issue, state)], spec, older);
  const kept = cells.filter(({ fate }) => fate === "kept");
  if (kept.length === 0 && !isUnsure) return null;
  const links = new Links(issue.url);
  const made = older.map((commit) => links.commit(commit)).join(" or ");
  const which = isUnsure ? "Any cells" : `The ${count(kept.length, "cell")}`;
  const unless = stagesOf(spec).some(namesCode) ? "unless the fix changes a step's `code`, " : "";
  const how = liveJob(state) ? "`abort`, and then `retry all`" : "`retry all`";
  return `**${which} that finished at ${made} will be kept,** ${unless}and the results will name each commit. If the change affects their numbers, say ${how} to run them again.`;
}
