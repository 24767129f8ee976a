import { opening } from "../../messages/results/answer-lines.ts";
import { hours } from "../../messages/text/format.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import type { Ranking } from "../../protocol/results/summary.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { flatten, wholesOf } from "../../protocol/spec/spec-diff.ts";
import { withSpread } from "../../protocol/statistics/rounding.ts";
import { digest } from "../../protocol/text/digest.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Compared } from "../pages/compare-tables.ts";
import { intervalList } from "../pages/intervals.ts";
import { titleOf } from "../pages/parts.ts";
import type { Site } from "../site.ts";
import type { IssueView } from "./issue-view.ts";
import { shownStatus } from "./summary.ts";
import { hoursOf } from "./usage.ts";

/** The one that runs, or else the one that was filed. */
export function specOfTask({ folded, issue, result }: IssueView): RunSpec | null {
  const filed = result || folded.state.plan?.spec ? null : findSpec(issue.body);
  return folded.state.plan?.spec ?? (filed?.ok ? filed.value.spec : null);
}

export function comparedOf(site: Site, task: IssueView): Compared {
  const { issue, state, policy } = task.folded;
  const spec = specOfTask(task);
  const summary = jobResults(issue, state, policy.facts)?.summary();
  const commits =
    summary?.commits.shown.map(({ commit }) => commit) ??
    [state.cleared?.commit ?? state.plan?.commit ?? []].flat();
  const keys = [...(spec ? flatten(spec) : [])].map(
    ([key, values]) => [key, values.join(", "), String(values.toSorted())] as const,
  );
  const wholes = Object.entries(spec ? wholesOf(spec) : {}).map(
    ([key, value]) => [key, shorten(value, 300), digest(value)] as const,
  );
  const code = task.basis === "records" ? commits.map((commit) => commit.slice(0, 7)).join(", ") : "";
  return {
    ...{ number: issue.number, title: titleOf(task), href: site.paths.task(issue.number) },
    spec: [...keys, ["commit", code, code]],
    wholes,
    facts: [
      ["Status", shownStatus(task)],
      ["GPU-hours used", state.jobs.length > 0 ? hours(hoursOf(task).used) : ""],
      ["Cells finished", summary ? summary.finished.toLocaleString("en-US") : ""],
      ...(summary?.rankings ?? []).flatMap(leaderOf),
    ],
    answer: summary
      ? `${site.markdown(task, opening(summary))}${summary.answer ? (intervalList(summary.answer) ?? "") : ""}`
      : "",
  };
}

function leaderOf({ metric, goal, extremes }: Ranking): [string, string][] {
  const end = goal === "max" ? "highest" : "lowest";
  const arm = extremes?.[end];
  return arm
    ? [
        [
          `${metric}, ${end} mean`,
          `${withSpread(arm)} (${arm.arm}${arm.ties > 0 ? ` and ${arm.ties} more` : ""}, n = ${arm.n})`,
        ],
      ]
    : [];
}
