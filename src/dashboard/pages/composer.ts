import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { nextActions } from "../../pipeline/next-actions.ts";
import type { IssueView } from "../model/issue-view.ts";
import { type Offer, offersOf } from "../model/offers.ts";
import { SUBJECTS } from "../model/subject.ts";
import type { Html, View } from "../site.ts";
import type { Content } from "./parts.ts";

/** What somebody wrote, and why it was not posted. */
export interface Draft {
  readonly fields: Readonly<Record<string, string>>;
  readonly problem: string;
}

/** What every form that posts carries: as whom, and a name for this one post. */
export function formFields({ viewer }: View, draft: Draft | undefined): Html {
  return html`<input type="hidden" name="as" value="${viewer?.login}"><input type="hidden" name="once" value="${randomUUID()}">
    <p id="problem" class="problem" role="alert">${draft?.problem}</p>`;
}

export function composer(view: View, task: IssueView, draft: Draft | undefined): Content {
  const { viewer, live, site } = view;
  if (!viewer) return null;
  const { state, policy } = task.folded;
  const offers = offersOf(task);
  const others = offers.filter(({ isAwaited }) => !isAwaited);
  const subjects = Object.entries(SUBJECTS).map(
    ([name, { of, changed }]) =>
      html`<input type="hidden" id="shown-${name}" name="${name}" value="${of(state)}" data-changed="${changed}">`,
  );
  const wantsCode =
    task.basis === "records" && nextActions(state, policy).some((action) => action.do === "implement");
  // A browser drops a line break that opens a text area, so one is put there to be dropped.
  return html`<form id="composer" method="post" action="${site.paths.task(task.issue.number)}">
    ${formFields(view, draft)}${subjects}
    <p id="outdated" class="problem" role="alert"></p>
    <textarea id="text" name="text" rows="2" aria-label="Comment" placeholder="A comment${offers.length > 0 && ", or the notes, reason or amount for a command"}">${`\n${draft?.fields.text ?? ""}`}</textarea>
    <div id="buttons" class="buttons">
      ${live?.canPush && wantsCode && html`<button id="push" name="say" value="push" title="Stands in for writing the code">Push an empty commit</button>`}
      ${offers.filter(({ isAwaited }) => isAwaited).map((offer, index) => button(offer, index === 0 && isUrged(view, offer)))}
      <button id="comment" name="say" value="">Comment</button>
      ${!viewer.isWriter && offers.length > 0 && html`<span class="aside">${viewer.login} has no write access, so the bot will refuse a command.</span>`}
    </div>
    ${others.length > 0 && html`<details id="commands"><summary>Other commands</summary><dl class="commands">${others.map((offer) => html`<dt>${button(offer, false)}</dt><dd>${offer.effect}</dd>`)}</dl></details>`}
  </form>`;
}

/** A way to stop the work or to delete its files is offered, and not urged. */
function isUrged({ viewer }: View, { destroys }: Offer): boolean {
  return viewer?.isWriter === true && !destroys;
}

function button({ words, takes, effect, destroys }: Offer, isFirst: boolean): Html {
  return html`<button id="say-${words.replace(/\W/g, "-")}" class="command ${isFirst && "first"}" name="say" value="${words}" title="${effect}" ${destroys && html`data-confirm="${effect}"`}>${words}${takes && html` <i>${takes}</i>`}</button>`;
}
