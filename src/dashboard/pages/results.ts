import { html, raw } from "hono/html";
import { evidenceOfAnswer, opening } from "../../messages/results/answer-lines.ts";
import { atCommits, figureList, NO_TABLE } from "../../messages/results/result-lines.ts";
import { resultTables } from "../../messages/results/result-tables.ts";
import { Links, paragraphs } from "../../messages/text/format.ts";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import { armsOf, valuesOf } from "../../protocol/results/arms.ts";
import { columnsOf } from "../../protocol/results/columns.ts";
import { rowLabels } from "../../protocol/results/labels.ts";
import type { ResultsTable } from "../../protocol/results/table.ts";
import { cellChart } from "../charts.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { type Content, clipped, section } from "./parts.ts";
import { progressOf } from "./run.ts";
import { anchorOf } from "./timeline.ts";

const MOST_CHARTS = 6;
const MOST_ARMS = 24;
const MOST_CURVES = 4;

export function resultsSection({ site }: View, task: IssueView): Content {
  const { issue, state, policy } = task.folded;
  const posted = markerIn(issue, state.attempt.results, "results");
  if (!posted) return null;
  const whole = html`<a href="#${anchorOf(posted.origin.id)}">The comment</a>`;
  const results = jobResults(issue, state, policy.facts);
  if (!results) {
    const { body } = posted.marker;
    const text = clipped("whole-results", body.length, site.markdown(task, body));
    return section("results", "Results", text, "As they were posted; epm has not checked these numbers");
  }
  const links = new Links(issue.url);
  const summary = results.summary();
  const table = results.table();
  const tables = paragraphs(
    opening(summary),
    evidenceOfAnswer(summary),
    summary.commits.count > 1 && `The cells were made${atCommits(summary, links)}.`,
    resultTables(summary, links),
    typeof table === "string" && NO_TABLE[table],
  );
  const curves = state.jobs.flatMap(
    (job) =>
      /^The loss of .*\n\n```mermaid\n[^`]*```/m.exec(progressOf(task, job)?.marker.body ?? "")?.[0] ?? [],
  );
  const pictures = [
    ...curves.slice(-MOST_CURVES),
    ...figureList(results, links).map((figure) => paragraphs(/^!\[(.*)\]\(/.exec(figure)?.[1], figure)),
  ];
  return section(
    "results",
    "Results",
    html`<div class="panel text">
    ${site.markdown(task, tables)}
    <div class="figures">${typeof table === "string" ? null : metricCharts(task, table)}</div>
    <div class="figures">${pictures.map((picture) => html`<figure>${site.markdown(task, picture)}</figure>`)}</div>
  </div>`,
    whole,
  );
}

const drawn = new WeakMap<IssueView, Html[]>();

/** A single value needs no chart. */
function metricCharts(task: IssueView, table: ResultsTable): Html[] {
  const charts = drawn.get(task) ?? chartsOf(table);
  drawn.set(task, charts);
  return charts;
}

function chartsOf(table: ResultsTable): Html[] {
  const all = armsOf(table);
  const charts: Html[] = [];
  // The last stage sums a run up.
  for (const stage of new Set(all.map((arm) => arm.stage).toReversed())) {
    const arms = all.filter((arm) => arm.stage === stage);
    if (arms.length > MOST_ARMS) continue;
    const label = rowLabels(arms);
    for (const { metric } of columnsOf(table, stage)) {
      if (charts.length === MOST_CHARTS) return charts;
      const points = arms.flatMap((arm) => {
        const name = stage === null ? label(arm) : label(arm).replace(`stage=${stage},`, "");
        return valuesOf(arm, metric).map((value) => [name, value] as const);
      });
      if (new Set(points.map(([, value]) => value)).size < 2) continue;
      const title = stage ? `${stage}: ${metric}` : metric;
      charts.push(html`<figure><figcaption>${title}, by cell</figcaption>${raw(cellChart(points))}</figure>`);
    }
  }
  return charts;
}
