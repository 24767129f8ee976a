import { html } from "hono/html";
import { labelValue } from "../../protocol/names.ts";
import { checkDraft, type DraftCheck } from "../editing/findings.ts";
import { tidy } from "../editing/parts.ts";
import { promoterOf, publicationOf, writeUpOf } from "../model/clean-result.ts";
import { entriesKnowing } from "../model/entries.ts";
import type { IssueView } from "../model/issue-view.ts";
import { cardOf, nextOf, type ShownStep, shownStatus, turnOf } from "../model/summary.ts";
import type { Html, View } from "../site.ts";
import { composer, type Draft } from "./composer.ts";
import { filesSection } from "./files.ts";
import { findingList } from "./findings.ts";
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
import { jobsSection, runSection } from "./run.ts";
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
  const { track, facts, ledger } = cardOf(task, view.now);
  const plan = planSection(view, task, entries);
  const isDeciding = task.status === "plan-pending";
  const parts = {
    ...(isDeciding && { Plan: plan }),
    // What is being decided or measured comes first. A replayed issue is read from its start.
    ...(task.basis === "replay" && { Description: null }),
    Ledger: ledger && section("ledger", "Ledger", view.site.markdown(task, ledger)),
    Run: runSection(view, task),
    Machines: machinesSection(view, task),
    Results: resultsSection(view, task),
    Files: filesSection(view, task),
    Attempts: jobsSection(view, task),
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
  const isOver = task.result
    ? task.result.standing !== "draft"
    : task.basis === "records" && turnOf(task, null) === "nobody";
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
  const promoter = promoterOf(view.site.source.tasks, task);
  const next = promoter ? wayToPublish(promoter) : task.result ? "" : nextOf(task);
  const turn = task.result && !promoter ? "nobody" : turnOf(promoter ?? task, view.viewer);
  const whose = {
    you: "Your turn",
    others: "Waiting on a person",
    machine: "Under way",
    nobody: task.result ? "Comment" : shownStatus(task) === "closed" ? "Closed" : "Finished",
  }[turn];
  const wantsEdit = task.result
    ? promoter
    : ["proposed", "planning", "plan-pending"].includes(task.status) && turn !== "nobody";
  const replayed = html`<p class="aside">epm has no record of this issue, so its comments are replayed through the rules. The replay ends at ${statusBadge(task.folded.state.status)}</p>`;
  if (!next && !view.viewer) return task.basis === "replay" && html`<div class="note">${replayed}</div>`;
  return html`<section id="next" class="next panel ${turn}" aria-labelledby="next-title">
    <div id="next-words"><h2 id="next-title">${whose}</h2>${next && view.site.markdown(task, next)}${task.basis === "replay" && replayed}${promoter && draftFindings(view, task)}${wantsEdit && editLink(view, task)}</div>
    ${composer(view, task, draft)}
  </section>`;
}

function wayToPublish(source: IssueView): string {
  return source.status === "awaiting-promotion"
    ? `**Next:** a writer reads this draft, edits it if need be, and promotes it. That publishes it, and finishes #${source.issue.number}.`
    : `This draft cannot be promoted while #${source.issue.number} is at \`${source.status}\`.\n\n${nextOf(source)}`;
}

function checked({ site }: View, task: IssueView): DraftCheck {
  return checkDraft(site.source.tasks, task, tidy({ title: task.issue.title, text: task.issue.body }));
}

/** Without lines, which only the editor shows. */
function draftFindings(view: View, task: IssueView): Html {
  const { verdict, findings } = checked(view, task);
  return findingList(
    view,
    verdict,
    findings.map((found) => (typeof found.line === "number" ? { ...found, line: "" } : found)),
  );
}

function editLink({ site, viewer }: View, { issue, result }: IssueView): Content {
  const canEdit = viewer && (!result || result.standing === "draft");
  return (
    canEdit &&
    html`<a class="edit" href="${site.paths.task(issue.number)}/edit">Edit the ${result ? "draft" : "spec"}</a>`
  );
}

function description(view: View, task: IssueView): Html {
  const { issue, result } = task;
  const isChecked = promoterOf(view.site.source.tasks, task) !== null;
  const body = isChecked ? checked(view, task).marked.text : result ? writeUpOf(issue, result) : issue.body;
  const text = body.trim() ? view.site.markdown(task, body) : empty("The issue has no text.");
  return section(
    "description",
    result ? "Write-up" : "Description",
    clipped("whole-text", result ? 0 : body.length, text),
    editLink(view, task),
  );
}
