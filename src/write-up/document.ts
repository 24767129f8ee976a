import { normalizeText } from "../protocol/text/markdown.ts";

export interface PageLine {
  readonly number: number;
  /** What a reader sees, with each code span replaced by `CODE`. Empty in a fence. */
  readonly prose: string;
  readonly spans: readonly string[];
  readonly comments: readonly string[];
  readonly heading: { readonly level: number; readonly text: string } | null;
  /** The info string where a fence opens, and "" inside one. */
  readonly fence: string | null;
}

export const CODE = "\uE000";
/** Stands before and after the value of a reference. */
export const REFERENCE = "\uE001";

/** `layOut` would do, but it sees neither fences inside lists nor where a comment ends in a line. */
export function readDocument(text: string): PageLine[] {
  let openFence: string | null = null;
  let inComment = false;
  return normalizeText(text)
    .replaceAll(CODE, " ")
    .split("\n")
    .map((raw, index): PageLine => {
      const empty = { number: index + 1, prose: "", spans: [], comments: [], heading: null };
      const [opening, markup = ""] = /^[\s>]*(?:[-*+] )?(`{3,}|~{3,})/.exec(raw) ?? [];
      const info = raw.slice(opening?.length).trim();
      if (openFence !== null) {
        const alone = /^\s*[`~]/.test(raw) || openFence.startsWith(">");
        if (alone && markup.startsWith(openFence.replace(">", "")) && info === "") openFence = null;
        return { ...empty, fence: "" };
      }
      if (!inComment && opening && !info.includes("`")) {
        if (/^\s*(?:[-*+] )?[`~]/.test(raw)) openFence = markup;
        else openFence = `>${markup}`;
        return { ...empty, fence: info.toLowerCase() };
      }
      const { open, ...parts } = splitLine(raw, inComment);
      inComment = open;
      const [signs] = /^ {0,3}#{1,6}(?=\s)/.exec(parts.prose) ?? [];
      const title = parts.prose.slice(signs?.length).replace(/[*_]/g, "").trim();
      const heading = signs ? { level: signs.trim().length, text: title } : null;
      return { ...empty, ...parts, heading, fence: null };
    });
}

function splitLine(raw: string, startsInComment: boolean) {
  const edges = [...raw.matchAll(/<!--|-->|`+/g)];
  const closers = new Map<number, number>();
  const next = new Map<string, number>();
  for (const { 0: edge, index } of edges.toReversed()) {
    const closer = next.get(edge);
    if (closer !== undefined) closers.set(index, closer);
    next.set(edge, index);
  }
  const spans: string[] = [];
  const comments: string[] = [];
  let [prose, from, open] = ["", 0, startsInComment];
  for (const { 0: edge, index } of edges) {
    if (index < from) continue;
    const closer = closers.get(index);
    if (open) {
      if (edge !== "-->") continue;
      comments.push(raw.slice(from, index));
      [from, open] = [index + 3, false];
    } else if (edge === "<!--") {
      prose += raw.slice(from, index);
      [from, open] = [index + 4, true];
    } else if (edge !== "-->" && closer !== undefined && raw[index - 1] !== "\\") {
      prose += raw.slice(from, index) + CODE;
      spans.push(raw.slice(index + edge.length, closer).trim());
      from = closer + edge.length;
    }
  }
  return { prose: open ? prose : prose + raw.slice(from), spans, comments, open };
}
