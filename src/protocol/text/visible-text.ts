import { layOut, normalizeText } from "./markdown.ts";

/** Zero-width and direction marks, tag characters, variation selectors, fillers and control codes. */
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}]|[^\P{Cc}\n\t]/gu;

export function withoutInvisible(text: string): string {
  return normalizeText(text).replace(INVISIBLE, "");
}

/** For code, where removing a character would show a reviewer something other than what runs. */
export function spellOutInvisible(code: string): string {
  return code
    .replaceAll("\r\n", "\n")
    .replace(INVISIBLE, (sign) => `⟦U+${sign.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟧`);
}

export interface Stretch {
  readonly text: string;
  /** Set for a top-level fence, of which `text` is the content. */
  readonly fence: { readonly markup: string; readonly info: string } | null;
}

/** Splits Markdown into its top-level fences and what lies between them. */
export function stretchesOf(markdown: string): Stretch[] {
  const { lines, fences } = layOut(markdown);
  const stretches: Stretch[] = [];
  const addProse = (from: number, to?: number): void => {
    const prose = lines.slice(from, to).map(({ text }) => text);
    if (prose.length > 0) stretches.push({ text: prose.join("\n"), fence: null });
  };
  let next = 0;
  for (const { firstLine, content, markup, info } of fences) {
    addProse(next, firstLine - 2);
    const text = content.replace(/\n$/, "");
    stretches.push({ text, fence: { markup, info } });
    next = firstLine + (content === "" ? 0 : text.split("\n").length);
  }
  addProse(next);
  return stretches;
}

/** Every fence comes out closed, so that none can swallow what is put after it. */
export function joinStretches(stretches: readonly Stretch[]): string {
  return stretches
    .map(({ text, fence }) => (fence ? `${fence.markup}${fence.info}\n${text}\n${fence.markup}` : text))
    .join("\n");
}

const HIDDEN = [
  /<!--[\s\S]*?-->|<\?[\s\S]*?\?>|<!\[CDATA\[[\s\S]*?\]\]>/g,
  // One that is never closed hides the rest, if it starts its line.
  /^[ >*+\d.-]{0,40}<(?:!--|\?|!\[CDATA\[)[\s\S]*/m,
  // A link definition that leads nowhere, as in `[//]: # (text)`, is Markdown's way to write a comment.
  /^ {0,3}\[[^\]\n]{1,999}\]:[ \t]*(?:#|<>)[ \t].*$/gm,
];
const HTML_TAG = /<[a-z][^<>]{0,4000}>/gi;
const HIDDEN_ATTRIBUTE = /\s(?:alt|title|placeholder|aria-[\w-]+|data-[\w-]+)\s?=\s?(?:"[^"]*"|'[^']*')/gi;
const LINK_TITLE = /(\]\([^\s()]{0,2000})\s{1,8}(?:"[^"\n]{0,4000}"|'[^'\n]{0,4000}')\)/g;

/** What a person sees on GitHub. Whoever approved or quoted a text cannot have meant the rest. */
export function visibleText(markdown: string): string {
  const stretches = stretchesOf(markdown).map(({ text, fence }) => {
    if (fence) return { text, fence: { ...fence, info: fence.info.split(/\s+/, 2).join(" ").slice(0, 24) } };
    const shown = HIDDEN.reduce((rest, hidden) => rest.replace(hidden, ""), text)
      .replace(HTML_TAG, (tag) => tag.replace(HIDDEN_ATTRIBUTE, ""))
      .replace(LINK_TITLE, "$1)");
    return { text: shown, fence };
  });
  return withoutInvisible(joinStretches(stretches)).trim();
}
