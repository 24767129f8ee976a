import { layOut, plainText } from "../text/markdown.ts";
import { fieldLine } from "./issue-forms.ts";

/** The issues that a text names on a line of their own, such as `Parent: #12`, or in that field of a form. */
export function referencesIn(text: string, field: "Parent" | "Supersedes" | "Campaign"): number[] {
  if (!text.toLowerCase().includes(field.toLowerCase())) return [];
  const label = new RegExp(`^(?:[-+] )?${field}(?: issue)? ?: ?((?:#\\d{1,9}(?:, ?| and | )?)+)`, "i");
  const layout = layOut(text);
  const lines = layout.lines.filter(({ kind }) => kind === "own" || kind === "list");
  const answer = layout.lines[fieldLine(layout, new RegExp(`^${field}(?: issue)?$`, "i"))]?.text;
  const inForm = /^#?(\d{1,9})\b/.exec(answer?.trim() ?? "")?.[1];
  const numbers = lines.flatMap(
    (line) => label.exec(plainText(line.text.slice(0, 300)))?.[1]?.match(/\d+/g) ?? [],
  );
  return [...new Set([...numbers, ...(inForm ? [inForm] : [])].map(Number))];
}

/** What follows `Hypothesis:` on a line, or the first line under such a heading. */
export function hypothesisIn(text: string): string | null {
  const lines = layOut(text)
    .lines.filter(({ kind }) => kind === "own" || kind === "list")
    .map((line) => plainText(line.text.slice(0, 600)));
  const label = /^(?:[-+] )?hypothesis(?: ?:\s*|$)/i;
  const index = lines.findIndex((line) => label.test(line));
  return index < 0 ? null : lines[index]?.replace(label, "") || lines[index + 1] || null;
}

/** Hidden in an issue or pull request that the bot opened, so that it is found again and never opened twice. */
export function sourceTag(issue: number, detail = ""): string {
  return `<!-- epm-source ${issue}${detail && ` ${detail}`} -->`;
}

export function sourceOf(body: string | null | undefined): number | null {
  const number = /^<!-- epm-source (\d{1,9})[\w ]{0,60} -->/m.exec(body ?? "")?.[1];
  return number ? Number(number) : null;
}
