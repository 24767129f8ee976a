import { stripVTControlCharacters } from "node:util";
import { CARD_TAG } from "../pipeline/history/history.ts";
import { replaceReferences } from "../protocol/references/syntax.ts";
import { type IssueRow, isBot, type TimelineRow } from "./github/rows.ts";

export function isCard(row: TimelineRow): boolean {
  return row.type === "commented" && isBot(row.actor) && row.body.startsWith(CARD_TAG);
}

/** Markdown for a terminal: no hidden tags, link targets or control characters. */
export function forTerminal(markdown: string): string {
  return stripVTControlCharacters(replaceReferences(markdown, ({ shown }) => shown))
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(/^(?:<!-- \/?epm[:-].*-->|<\/?details>|<sub>.*<\/sub>|\|(?: --- \|)+|\|(?: {2}\|)+)$\n?/gm, "")
    .replace(/<\/?summary>|\*\*/g, "")
    .replace(/!\[([^[\]]{1,200})\]\(http[^()\s]{1,600}\)/g, "(figure: $1)")
    .replace(/\[([^[\]]{1,200})\]\(http[^()\s]{1,300}\)/g, "$1")
    .replace(/\\([_*[\]<>|~$&])/g, "$1")
    .replace(/\n{2,}/g, "\n")
    .trim();
}

function entry(heading: string, body: string): string {
  return `${heading}\n${forTerminal(body).replace(/^/gm, "  │ ")}\n`;
}

export function showIssue({ author, number, title, body }: IssueRow): string {
  return entry(`${author} filed #${number}: ${forTerminal(title)}`, body);
}

export function showRow(row: TimelineRow): string {
  switch (row.type) {
    case "commented":
      return entry(isCard(row) ? `${row.actor}, status card:` : `${row.actor}:`, row.body);
    case "labeled":
    case "unlabeled":
      return `${row.actor} ${row.type === "labeled" ? "added" : "removed"} the label ${forTerminal(row.label)}\n`;
    case "comment_deleted":
      return `${row.actor} deleted a comment by ${row.author}\n`;
    default:
      return `${row.actor} ${row.type} the issue\n`;
  }
}

/** The card comes last, where a terminal shows it. */
export function showConversation(issue: IssueRow, timeline: readonly TimelineRow[]): string {
  const rows = [...timeline.filter((row) => !isCard(row)), ...timeline.filter(isCard)];
  return [showIssue(issue), ...rows.map(showRow)].join("\n");
}
