import { html } from "hono/html";
import { answerNotes, armsTable, opening } from "../../messages/results/answer-lines.ts";
import { atCommits, figureList, noteLines } from "../../messages/results/result-lines.ts";
import {
  cellTable,
  criteriaTable,
  seedTable,
  unfinishedTable,
} from "../../messages/results/result-tables.ts";
import { savingsLine } from "../../messages/results/savings-line.ts";
import { code, sentence } from "../../messages/text/escape.ts";
import { bullets, Links, paragraphs } from "../../messages/text/format.ts";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import type { StageView, Summary } from "../../protocol/results/summary.ts";
import { isFinished } from "../../protocol/results/table.ts";
import { digest } from "../../protocol/text/digest.ts";
import { tableOf } from "../model/cells.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { intervalList } from "./intervals.ts";
import { type Content, clipped, section } from "./parts.ts";
import { anchorOf } from "./timeline.ts";

export function resultsSection(view: View, task: IssueView): Content {
  const { site } = view;
  const { issue, state, policy } = task.folded;
  const posted = markerIn(issue, state.attempt.results, "results");
  if (!posted) return resultsSoFar(view, task);
  const results = jobResults(issue, state, policy.facts);
  if (!results) {
    const { body } = posted.marker;
    const text = clipped("whole-results", body.length, site.markdown(task, body));
    return section("results", "Results", text, "As they were posted; epm has not checked these numbers");
  }
  const links = new Links(issue.url);
  const summary = results.summary();
  const prose = (...parts: (string | null | false)[]): Content => {
    const text = paragraphs(...parts);
    return text && site.markdown(task, text);
  };
  const fold = (id: string, title: string, content: Content): Content =>
    content && html`<details id="${id}"><summary>${title}</summary>${content}</details>`;
  const { answer } = summary;
  const lead = [
    prose(
      opening(summary),
      ...(summary.warnings ?? []).map((warning) => `**Warning:** ${sentence(warning)}`),
    ),
    answer && intervalList(answer),
    answer?.arms.length ? prose(armsTable(answer), bullets(answerNotes(answer))) : null,
    prose(
      savingsLine(summary),
      criteriaTable(summary),
      summary.commits.count > 1 && `The cells were made${atCommits(summary, links)}.`,
      bullets(noteLines(summary)),
    ),
    fold("arm-means", "Each arm's means", prose(byStage(summary, seedTable))),
    fold("unfinished", "What did not finish", prose(unfinishedTable(summary))),
  ].filter(Boolean);
  const figures = figureList(results, links).map((figure) =>
    paragraphs(/^!\[(.*)\]\(/.exec(figure)?.[1], figure),
  );
  const parent = task.parent !== null && site.source.tasks.has(task.parent) ? `&task=${task.parent}` : "";
  return section(
    "results",
    "Results",
    html`${lead.length > 0 && html`<div id="answer" class="panel text">${lead}</div>`}
    ${explorer(view, task, posted.origin.id)}
    <div class="panel text unscripted">${prose(byStage(summary, (stage) => cellTable(stage, links)))}</div>
    ${figures.length > 0 && html`<div class="panel text"><h3>Figures</h3><div class="figures">${figures.map((figure) => html`<figure>${site.markdown(task, figure)}</figure>`)}</div></div>`}`,
    html`<a href="#${anchorOf(posted.origin.id)}">The comment</a> · <a href="${site.paths.page("compare")}?task=${issue.number}${parent}">Compare with others</a>`,
  );
}

function byStage({ stages }: Summary, show: (stage: StageView) => string | null): string {
  return paragraphs(
    ...stages.map((stage) => {
      const shown = show(stage);
      return shown && paragraphs(stage.name !== null && `### ${code(stage.name)}`, shown);
    }),
  );
}

function resultsSoFar(view: View, task: IssueView): Content {
  if (!tableOf(task)?.cells.some(isFinished)) return null;
  const { jobs, run } = task.folded.state;
  const version = digest([jobs.map(({ id, reported }) => [id, reported]), run.drops]).slice(0, 12);
  return section(
    "results",
    "Results so far",
    explorer(view, task, version),
    "From the last job's report. The run has not ended, so nothing is ranked.",
  );
}

/** The script fills this in, and updates leave it alone for as long as its id is the same. */
function explorer({ site: { paths } }: View, { issue: { number } }: IssueView, version: string): Html {
  return html`<div id="explorer-${version}" class="explorer scripted" data-owned data-script="${paths.asset("results.js")}" data-files="${paths.data(number, "NAME")}" data-cells="${paths.cell(number, "CELL")}"><p class="empty">Loading the cells…</p></div>`;
}
