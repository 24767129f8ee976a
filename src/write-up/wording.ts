import { code } from "../messages/text/escape.ts";
import type { PlacedLine } from "./sections.ts";
import type { ResultFinding } from "./types.ts";

const PLACEHOLDERS = [
  /\b(?:TODO|TBD|TBA|FIXME|XXX+|PLACEHOLDER)\b|\bX+\.X+\b|\bXX%|\?{3}|\{\{[^{}]{0,80}\}\}/,
  /lorem ipsum|[<[](?:insert|fill in|placeholder|your|todo|tbd)\b[^<>[\]]{0,80}[>\]](?![([])/i,
];

export function checkWording(lines: readonly PlacedLine[], banned: readonly string[]): ResultFinding[] {
  const phrases = banned
    .map((phrase) => ({ phrase, words: spaced(phrase) }))
    .filter(({ words }) => words.trim());
  return lines.flatMap(({ prose, number: line, section }) => {
    // A model's quoted output is evidence, not the author's wording.
    if (prose === "" || (section === "## Sample outputs" && /^\s*>/.test(prose))) return [];
    const said = prose.replace(/https?:\/\/[^\s)]+/g, " ");
    const words = spaced(said);
    const placeholder = PLACEHOLDERS.map((pattern) => pattern.exec(said)?.[0]).find(Boolean);
    const findings = phrases
      .filter((entry) => words.includes(entry.words))
      .map(({ phrase }) => ({
        code: "banned-phrase",
        line,
        message: `${code(phrase)} is a banned phrase. Say what was measured instead.`,
      }));
    if (!placeholder) return findings;
    return [{ code: "placeholder", line, message: `Fill in or remove ${code(placeholder)}.` }, ...findings];
  });
}

function spaced(text: string): string {
  return ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;
}
