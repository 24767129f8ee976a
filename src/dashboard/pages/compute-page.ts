import { html, raw } from "hono/html";
import { count, hours } from "../../messages/format.ts";
import { isAgentJob } from "../../pipeline/agent-state.ts";
import { allJobs } from "../../pipeline/state-queries.ts";
import { weekChart } from "../charts.ts";
import { type Hours, hoursByPool, hoursByWeek, hoursOf, NO_POOL, staysOf } from "../model/compute.ts";
import type { Task } from "../model/task.ts";
import type { Html, View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { layout } from "./layout.ts";
import {
  bar,
  type Content,
  empty,
  section,
  span,
  statusBadge,
  table,
  taskLink,
  timeOf,
  usedOf,
} from "./parts.ts";
import { progressOf } from "./run.ts";

const WEEKS_DRAWN = 26;
const ROWS_SHOWN = 25;
const HOUR_COLUMNS = [">Approved", ">Used", "Share used"];

export function computePage(view: View): Html {
  const tasks = view.site.work;
  const experiments = tasks
    .map((task) => ({ task, ...hoursOf(task) }))
    .filter(
      ({ task, approved, used }) =>
        approved > 0 || used > 0 || (task.basis === "replay" && task.folded.state.plan?.gpuHours),
    )
    .sort((a, b) => b.used - a.used || b.approved - a.approved);
  const total = (field: keyof Hours): string => hours(experiments.reduce((sum, one) => sum + one[field], 0));
  const jobs = jobRows(view, tasks);
  const running = jobs.filter(({ order }) => order < 0).length;
  const isMeasured = tasks.length === 0 || tasks.some(({ basis }) => basis === "records");
  const totals = {
    "GPU-hours approved": total("approved"),
    "GPU-hours used": isMeasured ? total("used") : "—",
    "Jobs running": running,
    "Jobs queued": jobs.length - running,
  };
  const rows = experiments.map((one) => {
    const planned = one.task.folded.state.plan?.gpuHours;
    return [
      taskLink(view, one.task),
      statusBadge(one.task.status),
      typeof planned === "number" ? hours(planned) : "—",
      ...hourCells(one, usedOf(one.task)),
    ];
  });
  const pools = [...hoursByPool(tasks)].map(([pool, own]) => [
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
      jobs.length === 0
        ? empty("No job is running or queued.")
        : table(
            "Jobs",
            ["Task", "Where", "Standing", ">Since"],
            jobs.map(({ cells }) => cells),
          ),
    )}
    ${section("experiments", "By experiment", long("experiments", ["Experiment", "Status", ">Planned", ...HOUR_COLUMNS], rows), "In GPU-hours. A job counts once it has ended, and a run by hand is not measured.")}
    <div class="halves">
      ${section("weeks", "By week", weeks(tasks), "From Monday, in UTC")}
      <div>
        ${section("pools", "By pool", long("pools", ["Pool", ...HOUR_COLUMNS], pools), "A plan for several pools counts under each")}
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

function long(id: string, headings: readonly string[], rows: readonly (readonly Content[])[]): Content {
  if (rows.length === 0) return empty("No hours have been approved.");
  const rest = rows.slice(ROWS_SHOWN);
  return [
    table(`Hours by ${id}`, headings, rows.slice(0, ROWS_SHOWN)),
    rest.length > 0 &&
      html`<details id="more-${id}"><summary>${rest.length} more</summary>${table(`More ${id}`, headings, rest)}</details>`,
  ];
}

/** Those that run come first, and then the queue in its order. */
function jobRows(view: View, tasks: readonly Task[]): { order: number; cells: Content[] }[] {
  const rows = tasks.flatMap((task) => {
    const { state, policy } = task.folded;
    const live = allJobs(state).filter((job) => !job.ended && !job.reported);
    return live.map((job) => {
      const gpuJob = isAgentJob(job) ? null : job;
      const where = isAgentJob(job)
        ? `${job.agent}, as ${job.role}`
        : `${job.pool}, up to ${count(job.gpus, "GPU")}`;
      const position = gpuJob?.waits ? (policy.facts.place(gpuJob)?.position ?? Number.MAX_VALUE) : 0;
      const progress = gpuJob && progressOf(task, gpuJob);
      const waiting = job.waits
        ? `queued for a slot${position > 0 && position < Number.MAX_VALUE ? `, number ${position}` : ""}`
        : `waits for a runner${job.isOverdue ? ", overdue" : ""}`;
      const working = progress
        ? previewOf(
            progress.marker.body
              .split("\n\n", 2)
              .join("\n")
              .replace(/Progress: |[█░]/g, ""),
          )
        : "running";
      const standing = job.cancelledAt !== null ? "being cancelled" : job.claim ? working : waiting;
      return {
        order: job.claim ? -1 : position,
        cells: [taskLink(view, task), where, standing, timeOf(job.claim?.at ?? job.wantedAt)],
      };
    });
  });
  return rows.sort((a, b) => a.order - b.order);
}

function weeks(tasks: readonly Task[]): Content {
  const all = hoursByWeek(tasks);
  if (all.length === 0) return empty("No hours have a date.");
  const rows = all
    .toReversed()
    .map(([week, own]) => [new Date(week).toISOString().slice(0, 10), ...hourCells(own)]);
  return html`<figure class="panel text">${raw(weekChart(all.slice(-WEEKS_DRAWN)))}
    <figcaption class="legend"><span class="faint">approved</span><span class="strong">used</span></figcaption></figure>
    ${long("weeks", ["Week", ...HOUR_COLUMNS], rows)}`;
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
