import { code, logFence } from "../messages/text/escape.ts";
import { bullets, count, hours, Links, paragraphs, within } from "../messages/text/format.ts";
import type { RunResults } from "../protocol/results/run-results.ts";
import { commandsOf, subjectOf } from "../protocol/spec/stages.ts";
import { shorten } from "../protocol/text/problems.ts";
import { chart, criterionLine, groupTable, takeaways } from "./fact-numbers.ts";
import type { RunFacts } from "./types.ts";

const MAX_METRICS = 6;

/** The clean result that needs no author. Null if no cell has a numeric metric. */
export function factSheet(facts: RunFacts): string | null {
  const { issue, results, comments } = facts;
  // The last stage is where a staged run sums itself up.
  const stages = [...new Set(results.groups.map(({ stage }) => stage ?? ""))];
  const latestFirst = results.groups.toSorted(
    (a, b) => stages.indexOf(b.stage ?? "") - stages.indexOf(a.stage ?? ""),
  );
  const measured = new Set(latestFirst.flatMap((group) => Object.keys(group.metrics)));
  const judged = results.criteria
    .map(({ metric }) => subjectOf(metric, stages).metric)
    .filter((metric) => measured.has(metric));
  const names = [...new Set([...judged, ...measured])];
  const metrics = names.slice(0, MAX_METRICS);
  const [first] = metrics;
  if (first === undefined) return null;

  const links = new Links(issue.url);
  const { published, groups } = results;
  const figures = within(
    3000,
    (published?.figures ?? []).map((path) => linkTo(path)),
  );
  function linkTo(path: string): string {
    // A lone surrogate cannot be put in a URL.
    return links.rawFile(published?.commit ?? "", path.replace(/\p{Cs}/gu, "\uFFFD"));
  }
  const numbers = groupTable(groups, metrics);
  const criteria = within(3000, results.criteria.map(criterionLine));
  const cut = [
    numbers.rows < results.groupCount && `The table shows only ${count(numbers.rows, "group")}.`,
    groups.length < results.groupCount &&
      "The takeaways cover only the groups that fitted in the results comment.",
    metrics.length < names.length && `Not shown: ${count(names.length - metrics.length, "metric")}.`,
    criteria.length < results.criteria.length && "The list of criteria is cut.",
  ];

  return `${paragraphs(
    title(facts, first),
    "## TL;DR",
    "### Background",
    `This is what was measured for #${issue.number}, ${code(issue.title)}. The motivation is in that issue.`,
    "### Methodology",
    `The run for #${issue.number} had ${count(results.cellCount, "cell")} at commit ${links.commit(results.commit)}. ` +
      "Cells that differ only in their seed form a group, shown as its mean ± sample standard deviation.",
    "### Results",
    figures[0] ? `![The run's first figure](${figures[0]})` : chart(groups, first),
    "**Main takeaways:**",
    bullets([...within(7000, takeaways(groups, metrics)), ...criteria]),
    "**Confidence: LOW** because these numbers were computed mechanically and no person has interpreted them.",
    "### Next steps",
    bullets(["Say what the numbers mean: edit this draft, its title and its confidence."]),
    "## Source issues",
    bullets([`Source: #${issue.number}`, ...(facts.parent === null ? [] : [`Follows #${facts.parent}`])]),
    ...facts.supersedes.slice(0, 100).map((number) => `Supersedes: #${number}`),
    "## Setup",
    setup(facts),
    "## Sample outputs",
    sample(results),
    "## Headline numbers",
    numbers.text,
    "Caveats:",
    bullets([...caveats(results), ...cut.filter((line) => line !== false)]),
    "## Artifacts",
    bullets([
      `Code: ${links.commit(results.commit)}`,
      ...(published ? within(1500, [`[All results](${linkTo(published.results)})`]) : []),
      ...figures.map((url, index) => `[Figure ${index + 1}](${url})`),
      ...(comments.plan ? [links.comment(comments.plan, "Plan")] : []),
      ...(comments.results ? [links.comment(comments.results, "Results")] : []),
      ...(comments.verification ? [links.comment(comments.verification, "Verified files")] : []),
    ]),
  )}\n`;
}

function title({ issue, results }: RunFacts, metric: string): string {
  const rest = `measured in a run of ${count(results.cellCount, "cell")} for #${issue.number} (LOW confidence)`;
  const named = `# ${code(metric, 60)} ${rest}`;
  // A name that is only a number would read as a reported one.
  return named.length <= 200 && /^\s*\p{L}/u.test(metric) ? named : `# Metrics ${rest}`;
}

function setup({ issue, spec, results }: RunFacts): string {
  const commands = commandsOf(spec).join("\n");
  const { used, approved } = results.gpuHours;
  return paragraphs(
    `GPU-hours for #${issue.number}: ${hours(used)} used, ${hours(approved)} approved.`,
    logFence(shorten(commands, 1200)),
  );
}

function sample({ cells: [cell] }: RunResults): string {
  if (!cell) return "No cell's own values were kept here.";
  const values = Object.entries(cell.metrics).map((pair) => pair.join(": "));
  return paragraphs(
    `What the first cell, ${code(cell.name)}, reported:`,
    logFence(shorten(values.join("\n"), 600)),
  );
}

function caveats({ groups, criteria, cells, notRunCount }: RunResults): string[] {
  const fewest = groups.reduce((least, { seeds }) => Math.min(least, seeds), Infinity);
  const partial = groups.some(({ metrics, seeds }) => Object.values(metrics).some(({ n }) => n < seeds));
  const texts = cells.some(({ metrics }) =>
    Object.values(metrics).some((value) => typeof value === "string"),
  );
  const judged = criteria.every(({ met, of }) => met === of)
    ? "Every pre-registered criterion was met."
    : "Not every pre-registered criterion was met.";
  return [
    fewest === 1
      ? "At least one group has a single seed, so its spread is unknown."
      : `Each group has at least ${count(fewest, "seed")}.`,
    criteria.length > 0 ? judged : "No criteria were registered before the run.",
    ...(notRunCount > 0 ? ["Part of the spec is NOT RUN; the results say which, and why."] : []),
    "No statistical test was made by epm.",
    ...(partial || texts
      ? ["Values that are missing or are not finite numbers are left out of the means."]
      : []),
  ];
}
