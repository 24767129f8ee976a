import { html } from "hono/html";
import { bytes, count } from "../../messages/text/format.ts";
import type { Curve } from "../../protocol/metrics/curves.ts";
import { digest } from "../../protocol/text/digest.ts";
import { failuresOf, type KnownCell, reportsOf } from "../model/cells.ts";
import type { IssueView } from "../model/issue-view.ts";
import { notesOf } from "../results/cells-data.ts";
import { curvesOf } from "../results/curves-data.ts";
import type { Html, View } from "../site.ts";
import type { StoredOfCell } from "../stored-cells.ts";
import { logSection } from "./cell-log.ts";
import { cellComposer } from "./composer.ts";
import { layout } from "./layout.ts";
import { type Content, empty, section, taskLink, withCode } from "./parts.ts";
import { table } from "./tables.ts";

const MOST_FILES = 500;
const TONES: Readonly<Record<string, string>> = { finished: "good", failed: "bad", running: "s-running" };

export function cellPage(
  view: View,
  task: IssueView,
  cell: KnownCell,
  { logs, files }: StoredOfCell,
  query: URLSearchParams,
): Html {
  const { pruned } = cell;
  const last = pruned ? { [pruned.metric]: `${pruned.value} at step ${pruned.step}` } : {};
  const isInTheWay = failuresOf(task).titles.includes(cell.name);
  const log = logSection(view, logs, query);
  const isUnwell = cell.state === "failed" || isInTheWay;
  return layout(
    view,
    `${cell.name} of #${task.issue.number}`,
    "tasks",
    html`<div id="title" class="title">
      <p>${taskLink(view, task)}</p>
      <h1><span class="number">Cell</span> ${cell.name}</h1>
      <p class="line"><span class="status ${TONES[cell.state]}">${cell.state}</span>${cell.commit && html`<span class="label">${cell.commit.slice(0, 7)}</span>`}<span class="aside">${withCode([...notesOf(cell), ...(cell.notes ?? [])].join(" "))}</span></p>
    </div>
    ${isInTheWay && cellComposer(view, task, cell.name)}
    ${isUnwell && log}
    <div class="halves">
      ${section("parameters", "Parameters", pairs({ ...(cell.stage !== null && { stage: cell.stage }), ...cell.parameters }) ?? empty("It has none."))}
      ${section("metrics", "Metrics", pairs({ ...last, ...cell.metrics }) ?? empty("It has reported none."))}
    </div>
    ${curvesSection(view, task, cell)}
    ${section("files", "Files", fileTable(files))}
    ${!isUnwell && log}`,
  );
}

/** With every digit, since this is where a value is looked up. */
function pairs(values: Readonly<Record<string, string | number>>): Html | null {
  const rows = Object.entries(values).map(([name, value]) => html`<dt>${name}</dt><dd>${String(value)}</dd>`);
  return rows.length > 0 ? html`<dl class="pairs panel text">${rows}</dl>` : null;
}

function curvesSection({ site }: View, task: IssueView, { name }: KnownCell): Html {
  const { cells, problem } = curvesOf(task);
  const { jobs, run } = task.folded.state;
  const gathered = cells.get(name);
  const reported = gathered
    ? undefined
    : reportsOf(task, jobs.slice(run.firstJob))
        .flatMap((report) => report.cells)
        .findLast(({ title }) => title === name);
  const curves: [string, Pick<Curve, "axis" | "points">][] = reported?.curve.length
    ? [["loss", { axis: "step", points: reported.curve }]]
    : Object.entries(gathered ?? {});
  const figures = curves.map(([metric, { axis, points }]) => {
    const data = JSON.stringify({ metric, axis, points });
    return html`<div id="curve-${digest(data).slice(0, 12)}" data-owned data-script="${site.paths.asset("results.js")}" data-curve="${data}"></div>`;
  });
  const content =
    figures.length > 0
      ? html`<div class="panel text"><div class="figures">${figures}</div></div>`
      : empty(problem ?? "None has been reported.");
  return section(
    "curves",
    "Curves",
    content,
    reported && figures.length > 0 && "As a job's progress comment last had it",
  );
}

function fileTable(files: StoredOfCell["files"]): Content {
  if (typeof files === "string") return empty(withCode(files));
  const rows = files
    .slice(0, MOST_FILES)
    .map(({ path, size, sha256, location }) => [
      /^https?:\/\//.test(location)
        ? html`<a href="${location}" rel="noreferrer"><code>${path}</code></a>`
        : html`<code>${path}</code>`,
      html`<code class="hash">${location}</code>`,
      bytes(size),
      html`<code class="hash">${sha256}</code>`,
    ]);
  if (rows.length === 0) return empty("It delivered none.");
  return [
    table("The cell's files", ["File", "Stored as", ">Size", "SHA-256"], rows),
    rows.length < files.length &&
      html`<p class="aside">And ${count(files.length - rows.length, "more file")}.</p>`,
  ];
}
