import { html, raw } from "hono/html";
import { criteriaTable, figureList, notRunTable, stageTables } from "../../messages/results/result-tables.ts";
import { Links, paragraphs } from "../../messages/text/format.ts";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import { isSeed, type RunResults } from "../../protocol/results/run-results.ts";
import { cellChart } from "../charts.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { type Content, clipped, section } from "./parts.ts";
import { progressOf } from "./run.ts";
import { anchorOf } from "./timeline.ts";

const MOST_CHARTS = 6;
const MOST_GROUPS = 24;
const MOST_CURVES = 4;

export function resultsSection({ site }: View, task: IssueView): Content {
  const { issue, state } = task.folded;
  const posted = markerIn(issue, state.attempt.results, "results");
  if (!posted) return null;
  const whole = html`<a href="#${anchorOf(posted.origin.id)}">The comment</a>`;
  const results = jobResults(issue, state);
  if (!results) {
    const { body } = posted.marker;
    const text = clipped("whole-results", body.length, site.markdown(task, body));
    return section("results", "Results", text, "As they were posted; epm has not checked these numbers");
  }
  const links = new Links(issue.url);
  const tables = paragraphs(criteriaTable(results), ...stageTables(results, links), notRunTable(results));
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
    <div class="figures">${metricCharts(task, results)}</div>
    <div class="figures">${pictures.map((picture) => html`<figure>${site.markdown(task, picture)}</figure>`)}</div>
  </div>`,
    whole,
  );
}

const drawn = new WeakMap<IssueView, Html[]>();

/** A single value needs no chart. */
function metricCharts(task: IssueView, { cells }: RunResults): Html[] {
  const draw = (): Html[] => {
    const metrics = new Map<string, [string, number][]>();
    // The last stage sums a run up.
    for (const { name: cell, stage, parameters, metrics: values } of cells.toSorted(
      (a, b) => Number(b.stage === cells.at(-1)?.stage) - Number(a.stage === cells.at(-1)?.stage),
    )) {
      const shared = Object.entries(parameters).filter(
        ([name]) => !isSeed(name) && !(stage && name === "stage"),
      );
      const group = shared.map((pair) => pair.join("=")).join(", ") || cell;
      for (const [name, value] of Object.entries(values)) {
        const title = stage ? `${stage}: ${name}` : name;
        if (typeof value === "number") metrics.set(title, [...(metrics.get(title) ?? []), [group, value]]);
      }
    }
    return [...metrics]
      .filter(
        ([, points]) =>
          new Set(points.map(([, value]) => value)).size > 1 &&
          new Set(points.map(([group]) => group)).size <= MOST_GROUPS,
      )
      .slice(0, MOST_CHARTS)
      .map(
        ([title, points]) =>
          html`<figure><figcaption>${title}, by cell</figcaption>${raw(cellChart(points))}</figure>`,
      );
  };
  const charts = drawn.get(task) ?? draw();
  drawn.set(task, charts);
  return charts;
}
