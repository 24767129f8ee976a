import { stripVTControlCharacters } from "node:util";
import MarkdownIt from "markdown-it";
import { replaceReferences } from "../protocol/references/syntax.ts";
import { paint } from "./output.ts";
import { aligned } from "./tables.ts";

const parser = new MarkdownIt({ html: true });

type Token = ReturnType<typeof parser.parse>[number];

/** The tags that epm writes. Any other is shown, since it may be part of what someone is asked to approve. */
const OWN_TAGS = /<!--[\s\S]*?-->|<\/?(?:details|summary|sub)>/g;

/** A log or a comment, without anything that a terminal would obey. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t\r]/gu, "");
}

/** A comment to read in a terminal. Code stays exactly as it is, and tables are lined up. */
export function terminalText(markdown: string): string {
  const tokens = parser.parse(harmless(replaceReferences(markdown, ({ shown }) => shown)), {});
  const blocks: string[] = [];
  let rows: string[][] | null = null;
  let [depth, bullet] = [0, ""];
  const add = (text: string): void => {
    const lines = text.replaceAll("\n", `\n${"  ".repeat(depth)}`);
    if (text.trim())
      blocks.push(depth > 0 ? `${"  ".repeat(depth - 1)}${bullet || "  "}${lines}\n` : `${lines}\n\n`);
    bullet = "";
  };
  for (const [at, { type, content, info, children }] of tokens.entries()) {
    if (type === "table_open") rows = [];
    else if (type === "tr_open") rows?.push([]);
    else if (type === "inline" && rows) rows.at(-1)?.push(inline(children));
    else if (type === "table_close") {
      add(tableText(rows ?? []));
      rows = null;
    } else if (type === "inline")
      add(tokens[at - 1]?.type === "heading_open" ? paint("bold", inline(children)) : inline(children));
    else if (type === "html_block") add(content.replace(OWN_TAGS, "").trim());
    // A plot needs a browser. The numbers that it draws are in the tables.
    else if (type === "fence" && info === "mermaid" && content.startsWith("xychart")) add("(a plot)");
    else if (type === "fence" || type === "code_block") add(content.trimEnd().replace(/^/gm, "    "));
    else if (type === "list_item_open") bullet = info ? `${info}. ` : "- ";
    else if (type.endsWith("_list_open")) depth++;
    else if (type.endsWith("_list_close") && --depth === 0) blocks.push("\n");
  }
  return blocks.join("").trimEnd();
}

function tableText([header = [], ...body]: string[][]): string {
  return aligned(header, body)
    .slice(header.some(Boolean) ? 0 : 1)
    .join("\n");
}

function inline(tokens: readonly Token[] | null): string {
  const textOf = ({ type, content }: Token): string => {
    if (type === "code_inline") return `\`${content}\``;
    if (type === "image") return `(figure: ${content})`;
    if (type === "html_inline") return content.replace(OWN_TAGS, "");
    return type.endsWith("break") ? "\n" : content;
  };
  // An entity, such as `&#27;`, can spell a control character.
  return harmless((tokens ?? []).map(textOf).join("")).replace(/[\r\u200B]/g, "");
}
