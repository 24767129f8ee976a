import type { Issue } from "../../pipeline/history/timeline.ts";
import { planAt } from "../../pipeline/history/whole-markers.ts";
import type { State } from "../../pipeline/state/state.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { type Difference, diffSpecs } from "../../protocol/spec/spec-diff.ts";
import { code } from "../text/escape.ts";
import { count, hours, Links, paragraphs, table } from "../text/format.ts";

const MOST_ROWS = 15;

export function differenceTable(differences: readonly Difference[], before: string, after: string): string {
  const shown = (value: string | null): string => (value === null ? "—" : code(value, 120));
  const rows = differences
    .slice(0, MOST_ROWS)
    .map(({ key, from, to }) => [code(key, 80), shown(from), shown(to)]);
  const rest = differences.length - rows.length;
  return paragraphs(table(["Key", before, after], rows), rest > 0 && `And ${count(rest, "more key")}.`);
}

/** What a plan changes from the one before it, and what that costs. Null for a first plan. */
export function describeChanges(
  issue: Issue,
  previous: State["lastPlan"],
  spec: RunSpec | null,
  gpuHours: number | null,
): string | null {
  if (!previous) return null;
  const before = findSpec(planAt(issue, previous.comment)?.text ?? "");
  const differences =
    before?.ok && spec ? diffSpecs(before.value.spec, spec).filter(({ key }) => key !== "gpu_hours") : null;
  return paragraphs(
    `**Changes from ${new Links(issue.url).comment(previous.comment, "the last plan")}:** ${costChange(previous.gpuHours, gpuHours)}`,
    differences &&
      (differences.length > 0
        ? differenceTable(differences, "Before", "Now")
        : "No other key of the spec has changed."),
  );
}

function costChange(before: number | null, now: number | null): string {
  if (before === null || now === null) return "the costs cannot be compared.";
  if (before === now) return "the cost is the same.";
  return `the cost goes from ${hours(before)} to ${hours(now)} GPU-hours (${now > before ? "+" : "−"}${hours(Math.abs(now - before))}).`;
}
