import { html, raw } from "hono/html";
import { hours } from "../../messages/text/format.ts";
import { budgetOf } from "../../pipeline/state/state-queries.ts";
import { weekChart } from "../charts.ts";
import type { IssueView } from "../model/issue-view.ts";
import { machinesOf } from "../model/machines.ts";
import { staysOf } from "../model/status-times.ts";
import { shownStatus } from "../model/summary.ts";
import {
  hasEarlierPlans,
  hoursOf,
  NO_POOL,
  type Usage,
  usageByPool,
  usageByWeek,
  usageOf,
} from "../model/usage.ts";
import type { Html, View } from "../site.ts";
import { JOB_COLUMNS, jobCells, openJobs } from "./jobs.ts";
import { layout } from "./layout.ts";
import { MACHINE_COLUMNS, machineCells, rent, rentTotals, type Total } from "./machines.ts";
import { bar, type Content, empty, section, span, statusBadge, taskLink, usedOf } from "./parts.ts";
import { type LongTable, longTables, table } from "./tables.ts";

const WEEKS_DRAWN = 26;
const NO_HOURS = "No hours have been approved.";

/** The columns that every table of usage ends with. */
interface UsageColumns {
  readonly headings: readonly string[];
  cells(usage: Usage, used?: string): Content[];
}

export function computePage(view: View, isWhole: boolean): Html {
  const tasks = view.site.work;
  const long = longTables(view, isWhole);
  const jobs = openJobs(tasks);
  const machines = machinesOf(tasks);
  const hasRented = machines.length > 0;
  const columns = usageColumns(hasRented);
  const running = jobs.filter(({ job }) => job.claim).length;
  const totals: Total[] = [
    ...hourTotals(tasks),
    ["Jobs running", String(running)],
    ["Jobs queued", String(jobs.length - running)],
    ...(hasRented ? rentTotals(view, tasks, machines) : []),
  ];
  const jobTable = long("jobs", JOB_COLUMNS, jobs, (job) => jobCells(view, job));
  const machineTable = long("machines", ["Task", ...MACHINE_COLUMNS], machines, (machine) => [
    taskLink(view, machine.task),
    ...machineCells(machine, view.now),
  ]);
  const poolTable = long(
    "pools",
    ["Pool", ...columns.headings],
    [...usageByPool(tasks, view.now)],
    ([pool, own]) => [pool, ...columns.cells(own, pool === NO_POOL ? "—" : undefined)],
  );
  return layout(
    view,
    "Compute",
    "compute",
    html`
    <div class="heading"><h1>Compute</h1></div>
    <dl class="totals">${totals.map(([name, value, aside]) => html`<div class="panel"><dt>${name}</dt><dd>${value}${aside && html` <span class="aside">${aside}</span>`}</dd></div>`)}</dl>
    ${section("jobs", "Running and queued", jobTable ?? empty("No job is running or queued."))}
    ${machineTable && section("machines", "Rented machines", machineTable, "A running machine's rent is an estimate until it stops. A volume's counts once it is deleted.")}
    ${section("experiments", "By experiment", experiments(view, tasks, long, columns) ?? empty(NO_HOURS), "In GPU-hours. A job counts once it has ended, and a run by hand is not measured.")}
    <div class="halves">
      ${section("weeks", "By week", weeks(view, tasks, long, columns), "From Monday, in UTC")}
      <div>
        ${section("pools", "By pool", poolTable ?? empty(NO_HOURS), "A plan for several pools counts under each")}
        ${section("stays", "Time in each status", stays(view, tasks))}
      </div>
    </div>`,
  );
}

function usageColumns(withRent: boolean): UsageColumns {
  return {
    headings: [">Approved", ">Used", "Share used", ...(withRent ? [">Rent"] : [])],
    cells: ({ approved, used, usd, accruing }, shown = hours(used)) => {
      const share =
        approved > 0 &&
        shown !== "—" &&
        html`<span class="share">${bar(used, approved, "Share used")}${Math.round((100 * used) / approved)}%</span>`;
      return [
        hours(approved),
        shown,
        share,
        ...(withRent ? [usd + accruing > 0 && rent(usd, accruing)] : []),
      ];
    },
  };
}

function hourTotals(tasks: readonly IssueView[]): Total[] {
  const all = tasks.map(hoursOf);
  const total = (field: "approved" | "used"): string => hours(all.reduce((sum, one) => sum + one[field], 0));
  const isMeasured = tasks.length === 0 || tasks.some(({ basis }) => basis === "records");
  return [
    [
      "GPU-hours approved",
      total("approved"),
      tasks.some(hasEarlierPlans) ? "in all plans, replaced ones too" : "",
    ],
    ["GPU-hours used", isMeasured ? total("used") : "—"],
  ];
}

function experiments(
  view: View,
  tasks: readonly IssueView[],
  long: LongTable,
  columns: UsageColumns,
): Content {
  const rows = tasks
    .map((task) => ({ task, planned: task.folded.state.plan?.gpuHours ?? null, ...usageOf(task, view.now) }))
    .filter(({ task, planned, approved, used }) => approved || used || (task.basis === "replay" && planned))
    .sort((a, b) => b.used - a.used || b.approved - a.approved || (b.planned ?? 0) - (a.planned ?? 0));
  return long(
    "experiments",
    ["Experiment", "Status", ">This plan", ...columns.headings.with(0, ">Approved, all plans")],
    rows,
    (row) => [
      taskLink(view, row.task),
      statusBadge(shownStatus(row.task)),
      thisPlan(row.task),
      ...columns.cells(row, usedOf(row.task)),
    ],
  );
}

/** With its extensions, as on the task's card. */
function thisPlan({ folded: { state } }: IssueView): string {
  if (typeof state.plan?.gpuHours !== "number") return "—";
  return state.approval ? hours(budgetOf(state).approved) : `${hours(state.plan.gpuHours)} planned`;
}

function weeks({ now }: View, tasks: readonly IssueView[], long: LongTable, columns: UsageColumns): Content {
  const all = usageByWeek(tasks, now);
  if (all.length === 0) return empty("No hours have a date.");
  const rows = long("weeks", ["Week", ...columns.headings], all.toReversed(), ([week, own]) => [
    html`<span class="date">${new Date(week).toISOString().slice(0, 10)}</span>`,
    ...columns.cells(own),
  ]);
  return html`<figure class="panel text">${raw(weekChart(all.slice(-WEEKS_DRAWN)))}
    <figcaption class="legend"><span class="faint">approved</span><span class="strong">used</span></figcaption></figure>
    ${rows}`;
}

function stays({ now }: View, tasks: readonly IssueView[]): Content {
  const rows = staysOf(tasks, now).map((stay) => [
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
