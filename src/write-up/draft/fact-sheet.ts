import { UNTESTED } from "../../messages/results/answer-lines.ts";
import { curvePlot } from "../../messages/results/plots.ts";
import { atCommits, mixedCodeWarning, warningOf } from "../../messages/results/result-lines.ts";
import { code, fence, logFence } from "../../messages/text/escape.ts";
import { bullets, count, hours, Links, paragraphs, within } from "../../messages/text/format.ts";
import { filled } from "../../protocol/references/syntax.ts";
import type { Summary } from "../../protocol/results/summary.ts";
import { commandsOf } from "../../protocol/spec/stages.ts";
import { methodSentence, postHocSentence } from "../../protocol/statistics/answer.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { tableValue } from "../fill.ts";
import type { RunFacts } from "../types.ts";
import { answerLine, chart, criterionLine, type Say, takeaway } from "./numbers.ts";
import { titleOf } from "./title.ts";

const NOTHING_KNOWN = "No mean of this run could be read.";

/** The clean result that needs no author. Null if no cell has a finite number, which the results comment says. */
export function factSheet(facts: RunFacts): string | null {
  const { issue, results, comments } = facts;
  const summary = results.summary();
  if (!summary.chart && !summary.isCut) return null;

  const links = new Links(issue.url);
  const { published } = results;
  const linkTo = (path: string): string => links.rawFile(published?.commit ?? "", path);
  const figures = within(3000, (published?.figures ?? []).map(linkTo));
  const say: Say = typeof results.table() === "string" ? (_, shown) => shown : filled;
  const tableOf = (body: string, which: Parameters<typeof tableValue>[1]): string | null => {
    const value = tableValue(summary, which);
    return value && say(body, value).trim();
  };
  const { answer, overlay } = summary;
  const commits = summary.commits.shown.map(({ commit }) => commit);

  return `${paragraphs(
    titleOf(summary),
    "## TL;DR",
    warningOf(summary),
    answer && postHocSentence(answer.postHoc),
    mixedCodeWarning(results, summary),
    "### Background",
    `This is what was measured for #${issue.number}, ${code(issue.title)}. The motivation is in that issue.`,
    "### Methodology",
    `The run for #${issue.number} had ${count(summary.finished, "cell")}${atCommits(summary, links)}${summary.savings?.pruned ? `, besides ${count(summary.savings.pruned.cells, "pruned cell")}` : ""}. ` +
      "Cells that differ only in their seed form an arm, shown as its mean ± sample standard deviation.",
    "### Results",
    figures[0] ? `![The run's first figure](${figures[0]})` : drawing(summary),
    overlay && curvePlot(overlay),
    "**Main takeaways:**",
    takeaways(summary, say),
    "**Confidence: LOW** because these numbers were computed mechanically and no person has interpreted them.",
    "### Next steps",
    bullets(["Work out what the numbers mean, and how much confidence they deserve."]),
    "## Source issues",
    bullets([`Source: #${issue.number}`, ...(facts.parent === null ? [] : [`Follows #${facts.parent}`])]),
    ...facts.supersedes.slice(0, 100).map((number) => `Supersedes: #${number}`),
    "## Setup",
    setup(facts),
    "## Sample outputs",
    sample(summary),
    "## Headline numbers",
    Boolean(answer?.arms.length) && tableOf("table", "comparison"),
    ...summary.stages.map(({ name }) =>
      tableOf(name === null ? "table all" : `table stage=${name}`, { stage: name }),
    ),
    "Caveats:",
    bullets(caveats(summary)),
    "## Artifacts",
    bullets([
      `Code: ${(commits.length > 0 ? commits : [results.commit]).map((sha) => links.commit(sha)).join(", ")}`,
      ...(published ? within(1500, [`[All results](${linkTo(published.results)})`]) : []),
      ...figures.map((url, index) => `[Figure ${index + 1}](${url})`),
      ...(comments.plan ? [links.comment(comments.plan, "Plan")] : []),
      ...(comments.results ? [links.comment(comments.results, "Results")] : []),
      ...(comments.verification ? [links.comment(comments.verification, "Verified files")] : []),
    ]),
  )}\n`;
}

/** The draft's lines that rest on the summary alone. */
export function ownWriteUp(summary: Summary): string {
  const tables = [
    ...(summary.answer ? ["comparison" as const] : []),
    ...summary.stages.map(({ name }) => ({ stage: name })),
  ];
  return paragraphs(
    titleOf(summary),
    warningOf(summary),
    drawing(summary),
    summary.overlay && curvePlot(summary.overlay),
    takeaways(summary, (_, shown) => shown),
    ...tables.map((which) => tableValue(summary, which)),
    bullets(caveats(summary)),
  );
}

function takeaways({ answer, rankings, criteria }: Summary, say: Say): string {
  return bullets([
    ...(answer ? [answerLine(answer, say)] : []),
    ...rankings.slice(answer?.arms.length ? 1 : 0).map((ranking) => takeaway(ranking, say)),
    ...criteria.shown.map(criterionLine),
  ]);
}

function drawing(summary: Summary): string {
  return summary.chart?.shown.length
    ? chart(summary.chart)
    : fence(`flowchart LR\n  A[${NOTHING_KNOWN}]`, "mermaid");
}

function setup({ issue, spec, results, hasEarlierHours }: RunFacts): string {
  const commands = commandsOf(spec).join("\n");
  const { used, approved } = results.gpuHours;
  return paragraphs(
    `GPU-hours for #${issue.number}: ${hours(used)} used, ${hours(approved)} approved.${hasEarlierHours ? " That leaves out what its earlier plans used, which is on its status card." : ""}`,
    logFence(shorten(commands, 1200)),
  );
}

function sample({ stages }: Summary): string {
  const { columns = [], shown: [cell] = [] } =
    stages.find(({ cells }) => cells.shown.length > 0)?.cells ?? {};
  if (!cell) return "No cell's own values were kept here.";
  const values = cell.values.flatMap((value, at) =>
    value === null ? [] : `${columns[at]}: ${typeof value === "number" ? rounded(value) : value}`,
  );
  return paragraphs(`From what the first cell, ${code(cell.label)}, reported:`, logFence(values.join("\n")));
}

function caveats({
  fewestSeeds,
  criteria,
  unfinished,
  incomplete,
  commits,
  notes,
  rankings,
  answer,
  savings,
  warnings = [],
}: Summary): string[] {
  const pruned = savings?.pruned?.cells ?? 0;
  const isPartial = incomplete.count > 0 || rankings.some(({ whole, arms }) => whole < arms);
  const judged =
    criteria.met === criteria.count
      ? "Every pre-registered criterion was met."
      : "Not every pre-registered criterion was met.";
  return [
    fewestSeeds === 1 && "At least one arm has a single seed, so its spread is unknown.",
    fewestSeeds !== null &&
      fewestSeeds > 1 &&
      `Each ${isPartial ? "ranked " : ""}arm has at least ${count(fewestSeeds, "seed")}.`,
    isPartial && "Values that are missing or are not finite numbers are left out of the means.",
    criteria.count > 0 ? judged : "No criteria were registered before the run.",
    criteria.shown.length < criteria.count && "The list of criteria is cut.",
    unfinished.count > pruned &&
      "Part of the spec did not finish or was NOT RUN; the results say which, and why.",
    pruned > 0 &&
      "Pruned cells are in no mean. Those that finished beside them were chosen by their own values, which flatters them.",
    ...(savings?.reused ?? []).map(
      ({ issue }) => `Some cells were reused from #${issue}, and are no new evidence.`,
    ),
    commits.count > 1 &&
      !commits.shown.every(({ sameCode }) => sameCode) &&
      "The cells were made by different commits, so a mean may mix values that are not comparable.",
    notes.count > 0 && "Some values were renamed, left out or unreadable; the results say which.",
    ...warnings.map((warning) => code(warning, 400)),
    ...(answer ? [answer.problem ?? [], answer.notes].flat().map((note) => code(note, 300)) : []),
    answer ? `${methodSentence(answer)} Any other ranking here is untested.` : UNTESTED,
  ].filter((line) => line !== false);
}
