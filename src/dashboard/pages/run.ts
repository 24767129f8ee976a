import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import type { Job, State } from "../../pipeline/state/state.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import { keyOf, knownCells, progressOf, reportsOf, runningIn } from "../model/cells.ts";
import type { IssueView } from "../model/issue-view.ts";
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
    .flatMap((job) => progressOf(task, job) ?? [])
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
    const report = progressOf(task, job);
    const [progress] = reportsOf(task, [job]);
    const reached = progress?.cells.find(({ step, total }) => step !== null && step !== total);
    const facts = [
      job.cancelledAt !== null && "aborted",
      progress &&
        progress.total > 0 &&
        `${Math.floor(progress.fraction * 100)}%, ${progress.done} of ${count(progress.total, "cell")} done`,
      progress && progress.failed > 0 && `${progress.failed} failed`,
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

/** A later job took on the same part of the run, or the plan has been replaced. */
function isRepeated(job: Job, { jobs, run }: State): boolean {
  const at = jobs.indexOf(job);
  return (
    at < run.firstJob ||
    jobs.slice(at + 1).some(({ leg, machine }) => leg === job.leg && machine === job.machine)
  );
}
