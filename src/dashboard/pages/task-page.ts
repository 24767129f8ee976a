import { html } from "hono/html";
import { labelValue } from "../../protocol/names.ts";
import { publicationOf, writeUpOf } from "../model/clean-result.ts";
import { entriesKnowing } from "../model/entries.ts";
import type { IssueView } from "../model/issue-view.ts";
import { cardOf, nextOf, type ShownStep, shownStatus, turnOf } from "../model/summary.ts";
import type { Html, View } from "../site.ts";
import { composer, type Draft } from "./composer.ts";
import { filesSection } from "./files.ts";
import { layout } from "./layout.ts";
import { machinesSection } from "./machines.ts";
import {
  type Content,
  clipped,
  empty,
  nameOf,
  section,
  statusBadge,
  timeOf,
  titleOf,
  withCode,
} from "./parts.ts";
import { planSection } from "./plan.ts";
import { resultsSection } from "./results.ts";
import { reviewsSection } from "./reviews.ts";
import { runSection } from "./run.ts";
import { family, times } from "./task-facts.ts";
import { objectionsSection, timelineSection } from "./timeline.ts";

export interface TaskOptions {
  /** Those on the timeline who are known to lack write access. */
  readonly outsiders: readonly string[];
  /** With false, the text of older events is fetched when they are opened. */
  readonly isWhole: boolean;
  readonly draft?: Draft;
}

const PROGRESS_WORDS: Readonly<Record<ShownStep["progress"], string>> = {
  done: "done",
  current: "under way",
  stopped: "stopped here",
  skipped: "skipped",
  ahead: "to come",
};

export function taskPage(view: View, task: IssueView, { outsiders, isWhole, draft }: TaskOptions): Html {
  const entries = entriesKnowing(task, outsiders);
  const { track, facts } = cardOf(task, view.now);
  const plan = planSection(view, task, entries);
  const isDeciding = task.status === "plan-pending";
  const parts = {
    ...(isDeciding && { Plan: plan }),
    // What is being decided or measured comes first. A replayed issue is read from its start.
    ...(task.basis === "replay" && { Description: null }),
    Run: runSection(view, task),
    Machines: machinesSection(view, task),
    Results: resultsSection(view, task),
    Files: filesSection(view, task),
    Description: description(view, task),
    ...(!isDeciding && { Plan: plan }),
    Reviews: reviewsSection(view, task),
    Refusals: objectionsSection(view, task, entries),
    Timeline: (entries.length > 0 || !task.result) && timelineSection(view, task, entries, isWhole),
  };
  const contents = Object.entries(parts).map(
    ([name, part]) => part && html`<a href="#${name.toLowerCase()}">${name}</a>`,
  );
  const next = nextPanel(view, task, draft);
  const isOver = task.result !== null || (task.basis === "records" && turnOf(task, null) === "nobody");
  const hasState = task.basis === "records" || task.basis === "replay";
  return layout(
    view,
    `#${task.issue.number} ${titleOf(task)}`,
    task.result ? "results" : "tasks",
    html`
    ${heading(view, task)}${notice(view, task)}
    ${hasState && html`<ol id="track" class="track" aria-label="Stages">${track.map(trackStep)}</ol>`}
    <div id="columns" class="columns">
      <div id="story">${!isOver && next}${Object.values(parts)}${isOver && next}</div>
      <aside id="facts" aria-label="About this task">
        <nav class="contents" aria-label="On this page">${contents}</nav>
        ${facts && html`<h2>Facts</h2>${view.site.markdown(task, facts)}`}
        ${family(view, task)}${times(view, task)}
      </aside>
    </div>`,
  );
}

function heading({ site }: View, task: IssueView): Html {
  const { issue, result } = task;
  const labels = issue.labels.filter((label) => !labelValue(label, "status") && !labelValue(label, "type"));
  return html`<div id="title" class="title">
    <h1>${withCode(titleOf(task))} <span class="number">#${issue.number}</span></h1>
    <p class="line">
      ${!result && html`${statusBadge(shownStatus(task))}${task.type && html`<span class="label">${task.type}</span>`}`}
      ${labels.map((label) => html`<span class="label">${label}</span>`)}
      ${issue.closed && html`<span class="label">${!result && shownStatus(task) === "closed" ? `at ${task.status}` : "closed"}</span>`}
      <span class="aside">filed by ${nameOf(issue.author)} ${timeOf(issue.createdAt)}</span>
      ${site.targetsOf(task).hasPages && html`<a href="${issue.url}" rel="noreferrer">On GitHub</a>`}
    </p>
  </div>`;
}

function notice(view: View, task: IssueView): Content {
  const { issue, result, folded } = task;
  const { draft } = folded.state;
  const say = (words: string): Html =>
    html`<div id="notice" class="banner">${view.site.markdown(task, words)}</div>`;
  if (result?.standing === "superseded")
    return say(`**This result is superseded${result.successor ? ` by #${result.successor}` : ""}.**`);
  if (result || !publicationOf(issue.labels)) return null;
  return say(
    `This is the experiment, so a \`clean-results\` label here publishes nothing.${draft && !draft.published ? ` Its draft is #${draft.number}.` : ""}`,
  );
}

function trackStep({ title, progress }: ShownStep): Html {
  const isHere = progress === "current" || progress === "stopped";
  return html`<li class="${progress}" aria-current="${isHere ? "step" : "false"}">${title}<span class="${progress !== "skipped" && "unseen"}">: ${PROGRESS_WORDS[progress]}</span></li>`;
}

function nextPanel(view: View, task: IssueView, draft: Draft | undefined): Content {
  const next = task.result ? "" : nextOf(task);
  const turn = task.result ? "nobody" : turnOf(task, view.viewer);
  const whose = {
    you: "Your turn",
    others: "Waiting on a person",
    machine: "Under way",
    nobody: task.result ? "Comment" : shownStatus(task) === "closed" ? "Closed" : "Finished",
  }[turn];
  const replayed = html`<p class="aside">epm has no record of this issue, so its comments are replayed through the rules. The replay ends at ${statusBadge(task.folded.state.status)}</p>`;
  if (!next && !view.viewer) return task.basis === "replay" && html`<div class="note">${replayed}</div>`;
  return html`<section id="next" class="next panel ${turn}" aria-labelledby="next-title">
    <div id="next-words"><h2 id="next-title">${whose}</h2>${next && view.site.markdown(task, next)}${task.basis === "replay" && replayed}</div>
    ${composer(view, task, draft)}
  </section>`;
}

function description({ site }: View, task: IssueView): Html {
  const body = task.result ? writeUpOf(task.issue, task.result) : task.issue.body;
  const text = body.trim() ? site.markdown(task, body) : empty("The issue has no text.");
  return section(
    "description",
    task.result ? "Write-up" : "Description",
    clipped("whole-text", task.result ? 0 : body.length, text),
  );
}
