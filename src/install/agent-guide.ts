import { readFileSync } from "node:fs";
import { type Change, read } from "./changes.ts";
import { packagePath } from "./package-root.ts";

const GUIDE = "AGENTS.md";
/** Claude Code reads this one, and `@` there takes in another file. */
const CLAUDE = "CLAUDE.md";
const SECTION = /<!-- epm guide\b.*?-->[\s\S]*?<!-- end of epm guide -->/;

/** The guide is one section of a file that is the user's. Once it is there, every `epm init` keeps it up to date. */
export function agentGuideChanges(root: string, isWanted: boolean): Change[] {
  const [guide, claude] = [read(root, GUIDE), read(root, CLAUDE)];
  const hasSection = SECTION.test(guide ?? "");
  if (!isWanted && !hasSection) return [];
  const section = readFileSync(packagePath("templates/agent-guide.md"), "utf8").trim();
  const text = hasSection
    ? (guide ?? "").replace(SECTION, () => endedLike(guide, section))
    : appended(guide, section);
  // One may be a link to the other.
  const isTold = claude !== null && (claude === guide || claude.includes(`@${GUIDE}`));
  return [
    changeOf(GUIDE, guide, text),
    ...(isWanted && !isTold ? [changeOf(CLAUDE, claude, appended(claude, `@${GUIDE}`))] : []),
  ];
}

function appended(before: string | null, text: string): string {
  return (before?.trimEnd() ?? "") + endedLike(before, `${before?.trim() ? "\n\n" : ""}${text}\n`);
}

function endedLike(file: string | null, text: string): string {
  return file?.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

function changeOf(path: string, before: string | null, text: string): Change {
  return { path, text, action: before === null ? "create" : before === text ? "unchanged" : "update" };
}
