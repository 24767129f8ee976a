// A reference is written `{{ BODY }}`. Once filled in, it is `<!--{{ BODY }}-->VALUE<!--/-->`, of which GitHub shows only the value.

export interface Found {
  readonly start: number;
  readonly end: number;
  readonly body: string;
  /** Null until it is filled in. */
  readonly shown: string | null;
}

export const FORMS = [
  "mean",
  "spread",
  "sd",
  "n",
  "difference",
  "interval",
  "p",
  "verdict",
  "table",
] as const;
export type Form = (typeof FORMS)[number];

export interface Word {
  /** For `key=value`. */
  readonly key: string | null;
  readonly text: string;
  readonly isQuoted: boolean;
}

/** A line that starts with a comment is a block of HTML to Markdown, so there this goes first. */
const INLINE = "\u200B";
const BODY = String.raw`\{\{(?!\{)((?:(?!\}\}|\{\{)[^\n]){0,1500})\}\}`;
const PART = new RegExp(
  [
    String.raw`^[ \t>]*(?:[-*+] )?(?<fence>\x60{3,}(?=[^\x60\n]*$)|~{3,})`,
    String.raw`(?<!\\)(?<ticks>\x60+)`,
    `${INLINE}?<!--${BODY}-->`,
    "(?<comment><!--)",
    String.raw`(?<![$\\{])${BODY}`,
  ].join("|"),
  "gm",
);
const CLOSER = "<!--/-->";

/** Those outside code and other comments. */
export function findReferences(text: string): Found[] {
  const found: Found[] = [];
  if (!text.includes("{{")) return found;
  const part = new RegExp(PART);
  for (let match = part.exec(text); match; match = part.exec(text)) {
    const { fence, ticks, comment } = match.groups ?? {};
    const [start, after] = [match.index, part.lastIndex];
    if (fence)
      part.lastIndex = endOf(
        text,
        after,
        new RegExp(String.raw`\n[ \t>]*${fence}${fence[0]}*[ \t\r]*$`, "gm"),
      );
    else if (comment) part.lastIndex = endOf(text, after, /-->/g);
    else if (ticks)
      part.lastIndex =
        after +
        (new RegExp(`^[^\\n]{0,2000}?(?<!\`)${ticks}(?!\`)`).exec(text.slice(after, after + 2100))?.[0]
          .length ?? 0);
    else {
      const [filled, bare] = [match[3], match[5]];
      // No value holds a comment, so the next one is its closer, unless somebody has deleted that.
      const next = filled === undefined ? -1 : text.indexOf("<!--", after);
      const isClosed = next >= 0 && text.startsWith(CLOSER, next);
      if (filled !== undefined && !isClosed) continue;
      part.lastIndex = isClosed ? next + CLOSER.length : after;
      found.push({
        start,
        end: part.lastIndex,
        body: (filled ?? bare ?? "").trim(),
        shown: isClosed ? text.slice(after, next) : null,
      });
    }
  }
  return found;
}

function endOf(text: string, from: number, closer: RegExp): number {
  closer.lastIndex = from;
  return closer.test(text) ? closer.lastIndex : text.length;
}

export function replaceReferences(text: string, replacement: (found: Found) => string | null): string {
  let [result, from] = ["", 0];
  for (const found of findReferences(text)) {
    result += text.slice(from, found.start) + (replacement(found) ?? text.slice(found.start, found.end));
    from = found.end;
  }
  return result + text.slice(from);
}

/** The same for a text before and after its references are filled in. */
export function withoutValues(text: string): string {
  return replaceReferences(text, ({ body }) => `{{ ${hidden(body)} }}`);
}

/** `before` is the text that precedes it on its line. A value of several lines is a block of its own. */
export function filled(body: string, value: string, before = "text"): string {
  const opensLine = /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*$/.test(before) && !value.includes("\n");
  return `${opensLine ? INLINE : ""}<!--{{ ${hidden(body)} }}-->${value}${CLOSER}`;
}

/** Nothing in a body may end its comment or its table cell. */
function hidden(body: string): string {
  return body.replace(/[<>|`@]|-(?=-)/g, escaped);
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A name as one word of a body. */
export function word(name: string): string {
  const isPlain = /^[\w./,:+-]+$/.test(name) && ![...FORMS, "percent"].includes(name);
  return isPlain ? name : `"${name.replace(/["“”\\{}\p{Cc}\p{Cs}\uE000-\uE002]/gu, escaped)}"`;
}

/** Null if a quote is not closed. `a=1,b=2` is two words, as in a cell's name. */
export function wordsIn(body: string): Word[] | null {
  const words: Word[] = [];
  const pattern =
    /[\s,]*(?:([\w.+-]+)\s*=\s*)?(?:["“”]([^"“”]*)["“”]|['‘’`]([^'‘’`]*)['‘’`]|((?:(?!,[\w.+-]+=|,\s)[^\s"“”])+))/y;
  const rest = body.trim().replace(/\\u0060/g, (sign) => (body.includes('"') ? sign : "`"));
  while (pattern.lastIndex < rest.length) {
    const [, key = null, double, single, bare] = pattern.exec(rest) ?? [];
    const text = double ?? single ?? bare;
    if (text === undefined) return null;
    const plain = text.replace(/\\u([\da-f]{4})/gi, (_, code) =>
      String.fromCharCode(Number.parseInt(code, 16)),
    );
    words.push({ key, text: plain, isQuoted: bare === undefined });
  }
  return words;
}
