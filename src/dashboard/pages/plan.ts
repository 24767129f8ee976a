import { structuredPatch } from "diff";
import { html } from "hono/html";
import { dump } from "js-yaml";
import { differenceTable } from "../../messages/plans/plan-changes.ts";
import { fence } from "../../messages/text/escape.ts";
import { hours, paragraphs } from "../../messages/text/format.ts";
import type { MarkerEvent } from "../../pipeline/events.ts";
import { canApprove } from "../../pipeline/plans/approval.ts";
import { readCommentText } from "../../protocol/comments/comment-reading.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { diffSpecs } from "../../protocol/spec/spec-diff.ts";
import type { Entry } from "../model/entries.ts";
import type { IssueView } from "../model/issue-view.ts";
import { planVersions } from "../model/plans.ts";
import type { Html, View } from "../site.ts";
import { type Content, empty, section } from "./parts.ts";
import { anchorOf } from "./timeline.ts";

const COMPARISONS_SHOWN = 10;
/** Past this many changed lines, a comparison is slow and tells nothing. */
const MOST_CHANGES = 1_500;

export function planSection(view: View, task: IssueView, entries: readonly Entry[]): Content {
  const { state } = task.folded;
  const versions = planVersions(task, entries);
  const newest = versions.at(-1);
  if (!newest) return null;
  const { plan, approval } = state;
  const isDeciding = canApprove(state);
  // The text can borrow its spec from the issue, or hide one, and it is the spec that runs.
  const spec = plan && !plan.builtin && (plan.offered ?? plan.spec);
  const text = paragraphs(newest.marker.body);
  const runs =
    spec &&
    paragraphs(
      `**What a job runs**${plan.commit && task.basis === "records" ? `, at \`${plan.commit.slice(0, 7)}\`` : ""}:`,
      fence(dump(spec, { lineWidth: -1, flowLevel: 3, skipInvalid: true }).trimEnd()),
    );
  const comparisons = versions.flatMap((after, index) => {
    const before = versions[index - 1];
    return before && index >= versions.length - COMPARISONS_SHOWN
      ? comparison(view, task, before, after, index)
      : [];
  });
  const cost = typeof plan?.gpuHours === "number" && `${hours(plan.gpuHours)} GPU-hours`;
  const standing = approval
    ? "approved"
    : isDeciding
      ? "awaits approval"
      : plan
        ? "not approved"
        : "withdrawn";
  return section(
    "plan",
    "Plan",
    html`<div class="panel folds">
    <details id="plan-${newest.origin.id}-${isDeciding ? "open" : "shut"}" ${isDeciding && "open"}><summary>Version ${versions.length}</summary>${view.site.markdown(task, text)}${runs && view.site.markdown(task, runs)}</details>
    ${comparisons.reverse()}
  </div>`,
    [cost, standing].filter(Boolean).join(", "),
  );
}

const compared = new WeakMap<MarkerEvent, Html>();

function comparison(
  { site }: View,
  task: IssueView,
  before: MarkerEvent,
  after: MarkerEvent,
  version: number,
): Html {
  const compare = (): Html => {
    const [old, now] = [findSpec(before.text), findSpec(after.text)];
    const keys = old?.ok && now?.ok ? diffSpecs(old.value.spec, now.value.spec) : [];
    const [from, to] = [before, after].map(({ text }) => readCommentText(text).markers[0]?.gpuHours ?? null);
    const cost = typeof from === "number" && typeof to === "number" && from !== to && keys.length === 0;
    return html`${cost && html`<p>The cost goes from ${hours(from)} to ${hours(to)} GPU-hours.</p>`}${keys.length > 0 && site.markdown(task, differenceTable(keys, "Before", "After"))}${lineChanges(before.marker.body, after.marker.body)}`;
  };
  const changes = compared.get(after) ?? compare();
  compared.set(after, changes);
  const link = ({ startsIn, origin }: MarkerEvent, number: number): Html =>
    html`<a href="#${anchorOf(startsIn ?? origin.id)}">version ${number}</a>`;
  return html`<details id="changes-${after.origin.id}"><summary>Changes from version ${version} to ${version + 1}</summary>
    ${changes}<p class="aside">Read ${link(before, version)} or ${link(after, version + 1)} whole.</p>
  </details>`;
}

export function lineChanges(before: string, after: string): Html {
  // Blank lines match anywhere, and would shuffle two unrelated passages together.
  const dense = (text: string): string => `${text}\n`.replace(/\n\s*\n/g, "\n");
  const patch = structuredPatch("", "", dense(before), dense(after), "", "", {
    context: 2,
    maxEditLength: MOST_CHANGES,
  });
  if (!patch) return empty("The two have too little in common to compare.");
  if (patch.hunks.length === 0) return empty("The text is the same.");
  const show = (line: string): Html =>
    line.startsWith("+")
      ? html`<ins>+ ${line.slice(1)}</ins>`
      : line.startsWith("-")
        ? html`<del>− ${line.slice(1)}</del>`
        : html`<span> ${line}</span>`;
  return html`<div class="diff">${patch.hunks.map(({ lines }) => html`<div>${lines.map(show)}</div>`)}</div>`;
}
