import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { tableSoFar } from "../../pipeline/results/results-so-far.ts";
import type { Job, State } from "../../pipeline/state/state.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import type { Row } from "../../protocol/results/table.ts";
import type { HiddenProgress } from "../../protocol/runs/hidden-progress.ts";
import { keyOf, knownCells, reportsOf, runningIn } from "../model/cells.ts";
import type { IssueView } from "../model/issue-view.ts";
import { progressOf } from "../model/reports.ts";
import type { Html, View } from "../site.ts";
import { type Content, section } from "./parts.ts";

const CELLS_LISTED = 60;
const JOBS_SHOWN = 10;

export function cellLink({ site }: View, task: IssueView, name: string): Html {
  const key = keyOf(name);
  return knownCells(task).has(key)
    ? html`<a href="${site.paths.cell(task.issue.number, key)}"><code>${name}</code></a>`
    : html`<code>${name}</code>`;
}

export function runSection(view: View, task: IssueView): Content {
  const { state } = task.folded;
  const jobs = liveJobs(state);
  const panels = jobs
    .flatMap((job) => progressOf(task.folded, job) ?? [])
    .map(({ marker }) => html`<div class="panel text">${view.site.markdown(task, marker.body)}</div>`);
  const names =
    state.attempt.results || !state.jobs.some(({ claim }) => claim)
      ? []
      : [...knownCells(task).values()].map(({ name }) => name);
  const listed = [...new Set([...reportsOf(task, jobs).flatMap(runningIn), ...names.slice(0, CELLS_LISTED)])];
  const cells =
    listed.length > 0 &&
    html`<div id="cell-links" class="panel text"><h3>Each cell's log and curves</h3><p class="line">${listed.map((name) => cellLink(view, task, name))}${names.length > listed.length && html`<span class="aside">and ${count(names.length - listed.length, "more cell")}</span>`}</p></div>`;
  return (panels.length > 0 || cells) && section("run", "Run", [panels, cells]);
}

/** The jobs that are over, each with how far it got. None of their curves stands among the results. */
export function jobsSection(view: View, task: IssueView): Content {
  const { state } = task.folded;
  const ended = state.jobs.filter((job) => job.claim && !liveJobs(state).includes(job));
  const folds = ended.slice(-JOBS_SHOWN).flatMap((job) => {
    const report = progressOf(task.folded, job);
    const [progress] = reportsOf(task, [job]);
    const reached = progress?.cells.find(({ step, total }) => step !== null && step !== total);
    const facts = [
      job.cancelledAt !== null && "aborted",
      ...(countsOfStages(task, job) ?? (progress ? countsOfProgress(progress, job) : [])),
      reached &&
        progress?.fraction !== 1 &&
        `${reached.title} at step ${reached.step}${reached.total ? ` of ${reached.total}` : ""}`,
    ];
    return report
      ? html`<details id="job-${job.id}"><summary>Job ${state.jobs.indexOf(job) + 1} ${isRepeated(job, state) && html`<span class="badge warn">earlier attempt</span> `}<span class="aside">${facts.filter(Boolean).join(" · ")}</span></summary>${view.site.markdown(task, report.marker.body)}</details>`
      : [];
  });
  const cut =
    ended.length > JOBS_SHOWN && `The last ${JOBS_SHOWN} of ${ended.length}; the timeline has them all`;
  return (
    folds.length > 0 &&
    section("attempts", "Attempts", html`<div class="panel folds">${folds.reverse()}</div>`, cut)
  );
}

/** A progress comment counts one stage at a time, so a job of several is counted from the table in its report. */
function countsOfStages({ folded: { issue, state } }: IssueView, job: Job): string[] | null {
  if (job.stages.length < 2) return null;
  const table = tableSoFar(issue, { ...state, jobs: [job], run: { ...state.run, firstJob: 0 } });
  const cells = table?.cells.filter(({ stage }) => stage !== null && job.stages.includes(stage));
  if (!cells) return null;
  const amount = (...states: Row["state"][]): number =>
    cells.filter((cell) => states.includes(cell.state)).length;
  return [
    `${amount("finished", "pruned")} of ${count(cells.length, "cell")} done, in ${job.stages.length} stages`,
    ...(["failed", "dropped", "skipped"] as const).flatMap((word) =>
      amount(word) > 0 ? `${amount(word)} ${word}` : [],
    ),
  ];
}

function countsOfProgress(
  { fraction, done, total, failed, cells }: HiddenProgress,
  { stages }: Job,
): string[] {
  const stage = stages.find((name) => `${cells[0]?.title}/`.startsWith(`${name}/`));
  const scope = stages.length > 1 ? ` in ${stage ? `the stage ${stage}` : "one of its stages"}` : "";
  return [
    ...(total > 0 ? [`${Math.floor(fraction * 100)}%, ${done} of ${count(total, "cell")} done${scope}`] : []),
    ...(failed > 0 ? [`${failed} failed`] : []),
  ];
}

/** A later job took on the same part of the run, or the plan has been replaced. */
function isRepeated(job: Job, { jobs, run }: State): boolean {
  const at = jobs.indexOf(job);
  return (
    at < run.firstJob ||
    jobs.slice(at + 1).some(({ leg, machine }) => leg === job.leg && machine === job.machine)
  );
}
