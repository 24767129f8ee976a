import type { IssueContent } from "../../github/issues/own-issues.ts";
import { rewriteIssue } from "../../github/issues/rewrite-issue.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Catalog } from "../catalog.ts";
import type { IssueView } from "../model/issue-view.ts";
import { type Account, checkLength, checkTitle, type Fields, NotPosted, type Posted } from "../posting.ts";
import { type Finding, specProblems } from "./findings.ts";
import { type Edited, isSame, type Part, partOf, tidy } from "./parts.ts";

const OVERTAKEN = "Somebody has changed this since you began. Nothing was saved.";

/** The text that an edit began from. */
export function baseOf(fields: Fields): Edited {
  return tidy({ title: fields["base-title"], text: fields["base-text"] });
}

export function versionOf(edited: Edited): string {
  return digest([edited.title, edited.text]).slice(0, 16);
}

/** Whether `there` is what the edit began from, or a newer version that its author has ticked as read. */
export function isSeen(there: Edited | null, fields: Fields): boolean {
  return there !== null && (isSame(there, baseOf(fields)) || versionOf(there) === fields.read);
}

export function problemsOfEdit(catalog: Catalog, task: IssueView, part: Part, edited: Edited): Finding[] {
  const written = part.write(task.issue, edited);
  if (part.kind === "spec" && !isSame(part.read(written), edited)) {
    const line = edited.text.split("\n").findIndex((one) => /^\s*(?:```|~~~|---)/.test(one)) + 1;
    return [
      {
        line: line || 1,
        message: "This would end the spec's block. Write only YAML here, without a fence around it.",
      },
    ];
  }
  return specProblems(
    written.body,
    { ...catalog.limits, jobsUsed: task.folded.state.jobs.length },
    part.kind === "text",
  );
}

export async function saveEdit(
  catalog: Catalog,
  number: number,
  { repository }: Account,
  fields: Fields,
): Promise<Posted> {
  const task = await catalog.read(number);
  const part = task && (await catalog.resolve(() => partOf(catalog.tasks, task, fields.part)));
  if (!task || !part) throw new NotPosted("This issue is gone, or has been published. Nothing was saved.");
  const edited = tidy(fields);
  const there = part.read(task.issue);
  if (isSame(there, edited)) return { number };
  if (!isSeen(there, fields)) throw new NotPosted(OVERTAKEN);
  if (part.kind !== "spec") checkTitle(edited.title);
  checkLength(part.write(task.issue, edited).body);
  if (part.kind !== "draft" && problemsOfEdit(catalog, task, part, edited).length > 0)
    throw new NotPosted("The run spec has a problem, so nothing was saved. It is shown under the box.");
  // GitHub has no conditional edit. If one came between the read and the write, it is put back.
  let isOvertaken = false;
  await rewriteIssue(repository, number, task.issue, (content): IssueContent => {
    const own = { title: task.issue.title, body: content.body };
    isOvertaken = !isSeen(part.read(own), fields);
    return isOvertaken ? own : part.write(own, edited);
  });
  if (!isOvertaken) return { number };
  await catalog.read(number);
  throw new NotPosted(OVERTAKEN);
}
