import { shorten } from "../../protocol/text/problems.ts";

const LOOKED_AT = 1_500;

/** The start of some Markdown as one line of plain text. */
export function previewOf(markdown: string, length = 180): string {
  const lines = markdown
    .slice(0, LOOKED_AT)
    .replace(/<!--[\s\S]*?(?:-->|$)/g, "")
    .replace(/^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1.*|$(?![\s\S]))/gm, "")
    .split("\n")
    .filter((line) => !/^\s*(?:\||[-*_=\s]*$)/.test(line))
    .map((line) =>
      line
        .replace(/^\s*(?:#{1,6}|>|[-*+])\s+/, "")
        .replace(/!?\[([^[\]]{0,300})\]\([^()\s]{0,600}\)?/g, "$1")
        .replace(/<\/?(?:details|summary|sub|sup|b|br)\/?>|\*\*|`|[█░]/g, "")
        .replace(/\\([_*[\]<>|~$&])/g, "$1")
        .trim(),
    )
    .filter(Boolean);
  const joined = lines.reduce(
    (text, line) => `${text}${!text ? "" : /[.:?!,]$/.test(text) ? " " : " · "}${line}`,
    "",
  );
  return shorten(joined, length);
}
