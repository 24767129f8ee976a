import { isMet, type Judgement } from "../../protocol/results/judge.ts";
import type { Mean, StageView, Summary } from "../../protocol/results/summary.ts";
import { rounded, withSpread } from "../../protocol/statistics/rounding.ts";
import { code, sentence, text } from "../text/escape.ts";
import { bullets, count, type Links, paragraphs, share, table } from "../text/format.ts";
import { noteLines } from "./result-lines.ts";

/** A missing value is a dash, and never a zero. */
const MISSING = "—";
const DROPPED_AFTER = { failed: "FAILED", stopped: "STOPPED", "not-started": "NOT RUN" } as const;

export function meanCell(mean: Mean | null, seeds: number): string {
  if (!mean) return MISSING;
  return withSpread(mean) + (mean.n < seeds ? ` (n = ${mean.n})` : "");
}

/** Null if a table of that many rows and columns leaves nothing out. */
export function leftOut(rows: [number, number], noun: string, columns: [number, number]): string | null {
  const parts = [
    rows[0] < rows[1] && `the first ${share(...rows, noun)}`,
    columns[0] < columns[1] && share(...columns, "metrics"),
  ].filter(Boolean);
  return parts.length > 0 ? `This shows ${parts.join(", and ")}.` : null;
}

export function cellTable({ cells, metricCount }: StageView, links: Links, most = Infinity): string {
  const rows = cells.shown
    .slice(0, most)
    .map(({ label, keptFrom, reusedFrom, values }) => [
      code(label) +
        (reusedFrom
          ? ` (reused from #${reusedFrom})`
          : keptFrom
            ? ` (kept from ${links.commit(keptFrom)})`
            : ""),
      ...values.map((value) => (typeof value === "number" ? rounded(value) : text(value ?? MISSING))),
    ]);
  return paragraphs(
    rows.length > 0 && table(["Cell", ...cells.columns.map((name) => text(name))], rows),
    cells.count > 0 && metricCount === 0 && "No metrics were found.",
    leftOut([rows.length, cells.count], "cells", [cells.columns.length, metricCount]),
  );
}

/** Null unless some cells differ only in their seed. */
export function seedTable({ arms, metricCount }: StageView, most = Infinity): string | null {
  if (!arms.hasSeeds || arms.columns.length === 0) return null;
  const rows = arms.shown
    .slice(0, most)
    .map(({ label, seeds, values }) => [
      `${code(label)}, ${count(seeds, "seed")}`,
      ...values.map((mean) => meanCell(mean, seeds)),
    ]);
  return paragraphs(
    table(["Mean ± standard deviation", ...arms.columns.map((name) => text(name))], rows),
    leftOut([rows.length, arms.count], "arms", [arms.columns.length, metricCount]),
  );
}

export function unfinishedTable({ unfinished }: Summary): string | null {
  if (unfinished.count === 0) return null;
  const rows = unfinished.shown.map(({ name, state, reason = "", before }) => {
    if (state === "dropped")
      return [
        code(name),
        `**${before ? DROPPED_AFTER[before] : "NOT FINISHED"}**`,
        `Dropped: ${sentence(reason)}`,
      ];
    return [code(name), `**${state === "skipped" ? "NOT RUN" : state.toUpperCase()}**`, sentence(reason)];
  });
  return paragraphs(
    table(["Cell or stage", "Outcome", "Why"], rows),
    rows.length < unfinished.count && `And ${unfinished.count - rows.length} more.`,
  );
}

export function outcomeOf(criterion: Judgement): string {
  if (criterion.of === 0) return "not judged";
  return isMet(criterion) ? "met" : "not met";
}

export function criteriaTable({ criteria }: Summary): string | null {
  const rows = criteria.shown.map((criterion) => {
    const { metric, rule, met, missing, of, unfinished = 0, nearest } = criterion;
    const facts =
      criterion.figure !== undefined
        ? [
            criterion.figure === null
              ? "the comparison has no such figure"
              : `the comparison, where it is ${rounded(criterion.figure)}`,
          ]
        : [
            `${met} of ${count(of, "cell")}`,
            missing > 0 && `${missing} without a value`,
            nearest !== undefined && `the nearest metric is ${code(nearest)}`,
            unfinished > 0 && `${unfinished} more did not finish`,
          ];
    const outcome = isMet(criterion) ? "met" : `**${outcomeOf(criterion)}**`;
    return [code(`${metric} ${rule}`), outcome, facts.filter(Boolean).join("; ")];
  });
  if (criteria.count === 0) return null;
  return paragraphs(
    table(["Criterion", "Outcome", "Met in"], rows),
    rows.length < criteria.count &&
      `This shows ${share(rows.length, criteria.count, "criteria")}. In all, ${criteria.met} are met.`,
  );
}

/** Stages measure different things, so each has tables of its own. */
export function resultTables(summary: Summary, links: Links): string {
  const stages = summary.stages.flatMap((stage) => [
    stage.name !== null && `### ${code(stage.name)}`,
    seedTable(stage),
    cellTable(stage, links),
  ]);
  return paragraphs(criteriaTable(summary), ...stages, unfinishedTable(summary), bullets(noteLines(summary)));
}
