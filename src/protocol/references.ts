import { layOut, plainText } from "./markdown.ts";

/** The issues that a text names on a line of their own, such as `Parent: #12`. */
export function referencesIn(text: string, field: "Parent" | "Supersedes"): number[] {
  if (!text.toLowerCase().includes(field.toLowerCase())) return [];
  const label = new RegExp(`^(?:[-+] )?${field}(?: issue)? ?: ?((?:#\\d{1,9}(?:, ?| and | )?)+)`, "i");
  const lines = layOut(text).lines.filter(({ kind }) => kind === "own" || kind === "list");
  const numbers = lines.flatMap(
    (line) => label.exec(plainText(line.text.slice(0, 300)))?.[1]?.match(/\d+/g) ?? [],
  );
  return [...new Set(numbers.map(Number))];
}

/** Hidden in an issue or pull request that the bot opened, so that it is found again and never opened twice. */
export function sourceTag(issue: number, detail = ""): string {
  return `<!-- epm-source ${issue}${detail && ` ${detail}`} -->`;
}

export function sourceOf(body: string | null | undefined): number | null {
  const number = /^<!-- epm-source (\d{1,9})[\w ]{0,60} -->/m.exec(body ?? "")?.[1];
  return number ? Number(number) : null;
}
