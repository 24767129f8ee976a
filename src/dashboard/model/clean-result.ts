import { supersededNote } from "../../messages/publishing/other-issues.ts";
import { commentsOf, type Issue } from "../../pipeline/history/timeline.ts";
import { sourceOf } from "../../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS } from "../../protocol/names.ts";
import type { IssueView } from "./issue-view.ts";

export const CONFIDENCES = ["HIGH", "MODERATE", "LOW"] as const;
/** An issue that carries two of the labels counts as the first. */
const STANDINGS = ["superseded", "draft", "published"] as const;

export interface CleanResult {
  readonly standing: (typeof STANDINGS)[number];
  /** The title, without its confidence. */
  readonly claim: string;
  readonly confidence: (typeof CONFIDENCES)[number] | null;
  /** As its hidden tag has it. `sourceOfResult` knows better. */
  readonly tagged: number | null;
  readonly successor: number | null;
}

export function publicationOf(labels: readonly string[]): CleanResult["standing"] | null {
  const names = labels.map((label) => label.toLowerCase());
  return STANDINGS.find((standing) => names.includes(CLEAN_RESULT_LABELS[standing])) ?? null;
}

export function cleanResultOf(issue: Issue): CleanResult | null {
  const { title, body, labels } = issue;
  const standing = publicationOf(labels);
  if (!standing) return null;
  const stated = /\((\w+) confidence\)$/i.exec(title.trim());
  const confidence = CONFIDENCES.find((level) => level === stated?.[1]?.toUpperCase()) ?? null;
  const claim = confidence ? title.trim().slice(0, stated?.index).trim() : title;
  const successor = standing === "superseded" ? successorOf(issue) : null;
  return { standing, claim, confidence, tagged: sourceOf(body), successor };
}

function successorOf(issue: Issue): number | null {
  const notes = commentsOf(issue).flatMap(({ actor, body }) => {
    const number = Number(/#(\d{1,9})/.exec(body)?.[1]);
    return actor.bot && body.trim() === supersededNote(number) ? number : [];
  });
  return notes.at(-1) ?? null;
}

/** The text to show. Drafts of release 0.1.0 ask to be edited, which a published result no longer can be. */
export function writeUpOf({ body }: Issue, { standing }: CleanResult): string {
  return standing === "draft" ? body : body.replace(": edit this draft, its title and its confidence.", ".");
}

/** The experiment that `promote` on this draft would go to. */
export function promoterOf(tasks: ReadonlyMap<number, IssueView>, task: IssueView): IssueView | null {
  const source = tasks.get(sourceOfResult(tasks, task) ?? 0);
  const draft = source?.folded.state.draft;
  return source && draft?.number === task.issue.number && !draft.published ? source : null;
}

/** The experiment that a clean result is of. */
export function sourceOfResult(
  tasks: ReadonlyMap<number, IssueView>,
  { issue, result }: IssueView,
): number | null {
  if (!result) return null;
  const isSource = (task: IssueView | undefined): boolean => task?.past.drafts.has(issue.number) === true;
  if (isSource(tasks.get(result.tagged ?? 0))) return result.tagged;
  return [...tasks.values()].find(isSource)?.issue.number ?? result.tagged;
}
