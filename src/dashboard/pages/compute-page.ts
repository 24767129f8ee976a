import { html, raw } from "hono/html";
import { hours } from "../../messages/format.ts";
import { weekChart } from "../charts.ts";
import { type Hours, hoursByPool, hoursByWeek, hoursOf, NO_POOL, staysOf } from "../model/compute.ts";
import type { Task } from "../model/task.ts";
import { asksServer, type Html, type View } from "../site.ts";
import { JOB_COLUMNS, jobCells, openJobs } from "./jobs.ts";
import { layout } from "./layout.ts";
import { bar, type Content, empty, section, span, statusBadge, table, taskLink, usedOf } from "./parts.ts";

const WEEKS_DRAWN = 26;
const ROWS_SHOWN = 15;
const HOUR_COLUMNS = [">Approved", ">Used", "Share used"];

type LongTable = <Row>(
  id: string,
  headings: readonly string[],
  rows: readonly Row[],
  cellsOf: (row: Row) => Content[],
) => Content;

export function computePage(view: View, isWhole: boolean): Html {
  const tasks = view.site.work;
  const experiments = tasks
    .map((task) => ({ task, ...hoursOf(task) }))
    .filter(
      ({ task, approved, used }) =>
        approved > 0 || used > 0 || (task.basis === "replay" && task.folded.state.plan?.gpuHours),
    )
    .sort((a, b) => b.used - a.used || b.approved - a.approved);
  const total = (field: keyof Hours): string => hours(experiments.reduce((sum, one) => sum + one[field], 0));
  const jobs = openJobs(tasks);
  const running = jobs.filter(({ job }) => job.claim).length;
  const isMeasured = tasks.length === 0 || tasks.some(({ basis }) => basis === "records");
  const totals = {
    "GPU-hours approved": total("approved"),
    "GPU-hours used": isMeasured ? total("used") : "—",
    "Jobs running": running,
    "Jobs queued": jobs.length - running,
  };
  const long: LongTable = (id, headings, all, cellsOf) => {
    if (all.length === 0)
      return empty(id === "jobs" ? "No job is running or queued." : "No hours have been approved.");
    const [first, rest] = [
      all.slice(0, isWhole ? undefined : ROWS_SHOWN),
      isWhole ? [] : all.slice(ROWS_SHOWN),
    ];
    const more = (): Html =>
      asksServer(view)
        ? html`<a class="more" href="?all=1#${id}">Show all ${all.length}</a>`
        : html`<details id="more-${id}"><summary>${rest.length} more</summary>${table(`More ${id}`, headings, rest.map(cellsOf))}</details>`;
    return [table(`The ${id}`, headings, first.map(cellsOf)), rest.length > 0 && more()];
  };
  const byExperiment = long(
    "experiments",
    ["Experiment", "Status", ">Planned", ...HOUR_COLUMNS],
    experiments,
    ({ task, ...own }) => {
      const planned = task.folded.state.plan?.gpuHours;
      return [
        taskLink(view, task),
        statusBadge(task.status),
        typeof planned === "number" ? hours(planned) : "—",
        ...hourCells(own, usedOf(task)),
      ];
    },
  );
  const byPool = long("pools", ["Pool", ...HOUR_COLUMNS], [...hoursByPool(tasks)], ([pool, own]) => [
    pool,
    ...hourCells(own, pool === NO_POOL ? "—" : undefined),
  ]);
  return layout(
    view,
    "Compute",
    "compute",
    html`
    <div class="heading"><h1>Compute</h1></div>
    <dl class="totals">${Object.entries(totals).map(([name, value]) => html`<div class="panel"><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
    ${section(
      "jobs",
      "Running and queued",
      long("jobs", JOB_COLUMNS, jobs, (job) => jobCells(view, job)),
    )}
    ${section("experiments", "By experiment", byExperiment, "In GPU-hours. A job counts once it has ended, and a run by hand is not measured.")}
    <div class="halves">
      ${section("weeks", "By week", weeks(tasks, long), "From Monday, in UTC")}
      <div>
        ${section("pools", "By pool", byPool, "A plan for several pools counts under each")}
        ${section("stays", "Time in each status", stays(view, tasks))}
      </div>
    </div>`,
  );
}

function hourCells({ approved, used }: Hours, shown = hours(used)): Content[] {
  const share =
    approved > 0 &&
    shown !== "—" &&
    html`<span class="share">${bar(used, approved, "Share used")}${Math.round((100 * used) / approved)}%</span>`;
  return [hours(approved), shown, share];
}

function weeks(tasks: readonly Task[], long: LongTable): Content {
  const all = hoursByWeek(tasks);
  if (all.length === 0) return empty("No hours have a date.");
  const rows = long("weeks", ["Week", ...HOUR_COLUMNS], all.toReversed(), ([week, own]) => [
    new Date(week).toISOString().slice(0, 10),
    ...hourCells(own),
  ]);
  return html`<figure class="panel text">${raw(weekChart(all.slice(-WEEKS_DRAWN)))}
    <figcaption class="legend"><span class="faint">approved</span><span class="strong">used</span></figcaption></figure>
    ${rows}`;
}

function stays({ now }: View, tasks: readonly Task[]): Content {
  const all = staysOf(tasks, now);
  const rows = all.map((stay) => [
    statusBadge(stay.status),
    String(stay.tasks),
    span(stay.median),
    span(stay.longest),
    span(stay.total),
  ]);
  return rows.length > 0
    ? table("Time in each status", ["Status", ">Tasks", ">Median", ">Longest", ">In all"], rows)
    : empty("Only the bot's records hold times, and there are none.");
}
