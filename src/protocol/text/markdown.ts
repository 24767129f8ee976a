import MarkdownIt, { type Token } from "markdown-it";
import { memoize } from "./memoize.ts";

/** `own` lines are top-level prose, headings and tags; the rest is somebody's quotation or data. */
export type LineKind = "own" | "blank" | "quote" | "list" | "table" | "code" | "hidden";

export interface Line {
  readonly text: string;
  readonly kind: LineKind;
}

export interface Fence {
  readonly markup: string;
  readonly info: string;
  readonly content: string;
  /** The line of the content's start, counted from 1. */
  readonly firstLine: number;
}

export interface Layout {
  readonly lines: readonly Line[];
  readonly fences: readonly Fence[];
}

// Inline rules are what hostile input makes slow. Without `lheading`, the `--` of a mail
// signature does not turn the line above it into a heading.
const parser = new MarkdownIt({ html: true }).disable(["inline", "lheading", "reference"]);

const BLOCK_KINDS: Readonly<Record<string, LineKind>> = {
  blockquote_open: "quote",
  bullet_list_open: "list",
  ordered_list_open: "list",
  table_open: "table",
  fence: "code",
  code_block: "code",
};

export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

export const layOut = memoize(readLayout);

/** Every block but a paragraph has a line that starts with a sign, a space or a list's number. */
const MAY_OPEN_BLOCK = /^(?:[^a-z\d/@\n]|\d+[.)])/im;

type Block = Pick<Token, "type" | "level" | "map" | "markup" | "info" | "content">;

/** Most comments are plain paragraphs, and the parser would be a sixth of what their webhooks cost. */
function blocksOf(source: string, texts: readonly string[]): Block[] {
  if (MAY_OPEN_BLOCK.test(source)) return parser.parse(source, {});
  const blocks: Block[] = [];
  let start = 0;
  for (let end = 0; end <= texts.length; end++) {
    if (texts[end]) continue;
    if (end > start)
      blocks.push({ type: "paragraph_open", level: 0, map: [start, end], markup: "", info: "", content: "" });
    start = end + 1;
  }
  return blocks;
}

function readLayout(markdown: string): Layout {
  const source = normalizeText(markdown);
  const texts = source.split("\n");
  // Whatever the parser does not reach, such as the rest of an over-nested list, stays hidden.
  const kinds = texts.map((): LineKind => "hidden");
  const fences: Fence[] = [];
  for (const token of blocksOf(source, texts)) {
    if (token.level !== 0 || !token.map) continue;
    const [start, end] = token.map;
    const kind = BLOCK_KINDS[token.type];
    if (kind) kinds.fill(kind, start, end);
    else markOwnLines(texts, kinds, start, end);
    if (token.type === "fence") {
      fences.push({
        markup: token.markup,
        info: token.info.trim(),
        content: token.content,
        firstLine: start + 2,
      });
    }
  }
  const lines = texts.map(
    (text, index): Line => ({
      text,
      kind: text.trim() === "" ? "blank" : (kinds[index] ?? "hidden"),
    }),
  );
  return { lines, fences };
}

const SPAN_EDGE = /<!--|-->|<\/?(?:pre|code|blockquote)\b|\\`|`+|~{3,}/gi;

/** Hides lines that begin inside an HTML comment or a code span opened earlier in their block. */
function markOwnLines(texts: readonly string[], kinds: LineKind[], start: number, end: number): void {
  let awaited: string | null = null;
  let openedAt = start;
  for (let index = start; index < end; index++) {
    if (awaited === null) kinds[index] = "own";
    for (const [match] of (texts[index] ?? "").matchAll(SPAN_EDGE)) {
      const edge = match.toLowerCase();
      if (awaited === null) [awaited, openedAt] = [closerOf(edge), index];
      else if (edge === awaited) awaited = null;
    }
  }
  // A backtick that nothing closes is only a backtick.
  if (awaited === "`") kinds.fill("own", openedAt + 1, end);
}

function closerOf(edge: string): string | null {
  if (edge === "<!--") return "-->";
  if (edge === "-->" || edge === "\\`" || edge.startsWith("</")) return null;
  return edge.startsWith("<") ? `</${edge.slice(1)}` : edge;
}

/** A line without its heading signs, emphasis and backticks. */
export function plainText(line: string): string {
  return line
    .trim()
    .replace(/^#{1,6}\s/, "")
    .replace(/\\?[*`]|__|\\(?=\|)/g, "")
    .replaceAll("\u00A0", " ")
    .trim();
}

export function isHeading(line: Line): boolean {
  return line.kind === "own" && /^ {0,3}#{1,6}\s/.test(line.text);
}
