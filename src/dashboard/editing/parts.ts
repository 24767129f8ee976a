import type { IssueContent } from "../../github/issues/own-issues.ts";
import { fence } from "../../messages/text/escape.ts";
import { paragraphs } from "../../messages/text/format.ts";
import { sourceTag } from "../../protocol/comments/references.ts";
import { withoutValues } from "../../protocol/references/syntax.ts";
import type { ResultsTable } from "../../protocol/results/table.ts";
import { checkSpec } from "../../protocol/spec/check-spec.ts";
import { specBlocks } from "../../protocol/spec/find-spec.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import { fill } from "../../write-up/fill.ts";
import { tableOf } from "../model/cells.ts";
import { sourceOfResult } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";

/** What the editor's fields hold. A spec has no title. */
export interface Edited {
  readonly title: string;
  readonly text: string;
}

/** The part of an issue that is edited. What is outside it stays as it is, whoever changed it. */
export interface Part {
  readonly kind: "spec" | "text" | "draft";
  /** Null if this version has no such part. */
  read(content: IssueContent): Edited | null;
  write(content: IssueContent, edited: Edited): IssueContent;
}

const SOURCE_TAG = /^<!-- epm-source .*-->$/m;

export function tidy({ title = "", text = "" }: Partial<Edited>): Edited {
  return { title: title.trim(), text: normalizeText(text).trimEnd() };
}

export function isSame(a: Edited | null, b: Edited | null): boolean {
  return a !== null && a.title === b?.title && a.text === b.text;
}

/** The lines of the spec, counted from 0. Null if there is none, or it is indented inside something else. */
export function placeOfSpec(body: string): { start: number; lines: string[] } | null {
  const blocks = specBlocks(body);
  const [block, second] = blocks.ok ? blocks.value : [];
  if (!block || second) return null;
  const [start, lines] = [
    block.firstLine - 1,
    block.source
      .trimEnd()
      .split("\n")
      .filter((_, at) => at > 0 || block.source.trim()),
  ];
  const there = body.split("\n").slice(start, start + lines.length);
  return there.join("\n").trimEnd() === lines.join("\n") ? { start, lines } : null;
}

const SPEC: Part = {
  kind: "spec",
  read({ body }) {
    const place = placeOfSpec(normalizeText(body));
    return place || checkSpec(body) === null ? tidy({ text: place?.lines.join("\n") }) : null;
  },
  write({ title, body }, { text }) {
    const whole = normalizeText(body);
    const place = placeOfSpec(whole);
    if (!place) return { title, body: paragraphs(whole.trimEnd(), text && fence(text, "yaml epm")) };
    return { title, body: whole.split("\n").toSpliced(place.start, place.lines.length, text).join("\n") };
  },
};

const TEXT: Part = {
  kind: "text",
  read: ({ title, body }) => tidy({ title, text: body }),
  write: (_, { title, text }) => ({ title, body: text }),
};

/** Its references are edited as they were written, and its source tag is kept out of harm's way. */
function draftPart(source: number | null, table: ResultsTable | null): Part {
  return {
    kind: "draft",
    read: ({ title, body }) =>
      tidy({
        title,
        text: (table ? withoutValues(normalizeText(body)) : normalizeText(body)).replace(SOURCE_TAG, ""),
      }),
    write({ body }, { title, text }) {
      const tag = SOURCE_TAG.exec(normalizeText(body))?.[0] ?? (source !== null && sourceTag(source));
      const whole = `# ${title}\n${paragraphs(text.replace(SOURCE_TAG, ""), tag)}`;
      const filled = table ? fill(whole, table).text : whole;
      const split = filled.indexOf("\n");
      return { title: filled.slice(2, split), body: filled.slice(split + 1) };
    },
  };
}

export function tableOfDraft(tasks: ReadonlyMap<number, IssueView>, draft: IssueView): ResultsTable | null {
  const source = tasks.get(sourceOfResult(tasks, draft) ?? 0);
  return source?.folded.state.attempt.results ? tableOf(source) : null;
}

/** Null for a result that is published: its text has passed its review. */
export function partOf(
  tasks: ReadonlyMap<number, IssueView>,
  task: IssueView,
  wanted: string | undefined,
): Part | null {
  if (task.result)
    return task.result.standing === "draft"
      ? draftPart(sourceOfResult(tasks, task), tableOfDraft(tasks, task))
      : null;
  return wanted === "spec" || (wanted !== "text" && SPEC.read(task.issue)) ? SPEC : TEXT;
}
