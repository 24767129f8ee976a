import type { Element, ElementContent, Nodes, Parents, Text } from "hast";
import { fromHtml } from "hast-util-from-html";
import { type Schema, sanitize } from "hast-util-sanitize";
import { toHtml } from "hast-util-to-html";
import MarkdownIt from "markdown-it";
import { fence } from "../../messages/text/escape.ts";
import { mermaidChart } from "../charts.ts";
import type { Targets } from "./targets.ts";

const TAGS =
  `a b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li ol p pre s samp
  strong sub summary sup table tbody td tfoot th thead tr ul`.split(/\s+/);

/** No id, class or style gets through, so an issue's text cannot pass for a part of the page. */
const ALLOWED: Schema = {
  tagNames: TAGS,
  attributes: {
    a: ["href"],
    img: ["src", "alt"],
    code: [["className", "language-mermaid"]],
    details: ["open"],
    ol: ["start"],
    td: ["align", "colSpan", "rowSpan"],
    th: ["align", "colSpan", "rowSpan"],
  },
  protocols: { href: ["http", "https", "mailto"], src: ["http", "https"] },
  required: {},
};

/** Around a number that is to be marked. Unicode keeps these for a program's own use. */
export const MARKS = { unconfirmed: "\uFDD0", contradicted: "\uFDD1", end: "\uFDD2" } as const;

const parser = new MarkdownIt({ html: true, linkify: true, breaks: true });
// Otherwise `train.py` is a site in Paraguay.
parser.linkify.set({ fuzzyLink: false });
// Write-ups quote tags such as <think>. The sanitiser would drop them, so they are made text first.
parser.renderer.rules.html_block = parser.renderer.rules.html_inline = (tokens, index) =>
  (tokens[index]?.content ?? "").replace(/<(?=\/?([a-z][^\s/>]{0,40}))/gi, (sign, name: string) =>
    TAGS.includes(name.toLowerCase()) ? sign : "&lt;",
  );
for (const cell of ["th_open", "td_open"]) {
  parser.renderer.rules[cell] = (tokens, index) => {
    const align = /center|right/.exec(String(tokens[index]?.attrGet("style")))?.[0];
    return `<${cell.slice(0, 2)}${align ? ` align="${align}"` : ""}>`;
  };
}

/** Somebody's Markdown as HTML that is safe inside a page. */
export function renderMarkdown(markdown: string, targets: Targets): string {
  return (
    render(markdown, targets, (tree) => [tree]) ?? toHtml(element("pre", { tabIndex: 0 }, text(markdown)))
  );
}

/** The first image or chart that `renderMarkdown` would show, or nothing. */
export function renderFirstFigure(markdown: string, targets: Targets): string {
  const figuresIn = (node: Nodes): Nodes[] => {
    if ((node.type as string) === "raw" || (node.type === "element" && node.tagName === "img")) return [node];
    return "children" in node ? node.children.flatMap(figuresIn) : [];
  };
  return render(markdown, targets, (tree) => figuresIn(tree).slice(0, 1)) ?? "";
}

function render(markdown: string, targets: Targets, pick: (tree: Parents) => Nodes[]): string | null {
  try {
    const tree = sanitize(
      fromHtml(parser.render(withFrontMatterFenced(markdown)), { fragment: true }),
      ALLOWED,
    ) as Parents;
    dress(tree, targets, true);
    // The only raw nodes are our own charts: the sanitiser has removed any other.
    return pick(tree)
      .map((node) => toHtml(node, { allowDangerousHtml: true }))
      .join("");
  } catch (error) {
    // Thousands of nested tags overflow the stack.
    if (!(error instanceof RangeError)) throw error;
    return null;
  }
}

/** Markdown would read a run spec between two `---` lines as a heading, and lose its indentation. */
function withFrontMatterFenced(markdown: string): string {
  const text = markdown.trimStart();
  const opening = /^---(?:ya?ml)?[ \t]*\r?\n(?=#|[\w"'-]{1,60} ?:)/i.exec(text)?.[0];
  const end = opening ? text.search(/\n---[ \t]*$/m) : -1;
  if (!opening || end < 0) return markdown;
  return fence(text.slice(opening.length, end).trimEnd()) + text.slice(end + "\n---".length);
}

function text(value: string): Text {
  return { type: "text", value };
}

function element(tagName: string, properties: Element["properties"], ...children: ElementContent[]): Element {
  return { type: "element", tagName, properties, children };
}

function textOf(node: ElementContent): string {
  return node.type === "element" ? node.children.map(textOf).join("") : node.value;
}

function dress(parent: Parents, targets: Targets, isProse: boolean): void {
  parent.children = (parent.children as ElementContent[]).flatMap((node) => {
    if (node.type === "text")
      return withMarks(node.value).flatMap((piece) =>
        isProse && piece.type === "text" ? withIssueLinks(piece.value, targets) : piece,
      );
    if (node.type !== "element") return [];
    dress(node, targets, isProse && !["a", "code", "pre", "summary"].includes(node.tagName));
    return dressed(node, targets, isProse);
  });
}

function withMarks(value: string): ElementContent[] {
  return value.split(/([\uFDD0\uFDD1][^\uFDD0-\uFDD2]*)\uFDD2/).map((piece, index) => {
    const title = piece.startsWith(MARKS.unconfirmed) ? "unconfirmed" : "contradicted";
    return index % 2 === 1
      ? element("mark", { className: [title], title }, text(piece.slice(1)))
      : text(piece);
  });
}

function withIssueLinks(value: string, targets: Targets): ElementContent[] {
  return value.split(/((?<![\w&/#])#[1-9]\d{0,8}\b)/).map((piece, index) => {
    const href = index % 2 === 1 && targets.issue(Number(piece.slice(1)));
    return href ? element("a", { href }, text(piece)) : text(piece);
  });
}

function dressed(node: Element, targets: Targets, mayLink: boolean): ElementContent | ElementContent[] {
  const { tagName, properties, children } = node;
  if (tagName === "a") {
    const href = typeof properties.href === "string" && targets.link(properties.href);
    return href ? { ...node, properties: { href, rel: ["noreferrer", "nofollow"] } } : children;
  }
  if (tagName === "img") {
    const [source, alt] = [String(properties.src ?? ""), String(properties.alt || "Figure")];
    const src = targets.image(source);
    const href = mayLink && source && (src ?? targets.link(source));
    const shown = src ? element("img", { src, alt, loading: "lazy" }) : text(`Image: ${alt}`);
    return href ? element("a", { href, rel: ["noreferrer", "nofollow"] }, shown) : shown;
  }
  // The page's own headings are the first two levels.
  if (/^h\d$/.test(tagName))
    return { ...node, tagName: `h${Math.min(6, Math.max(3, Number(tagName[1]) + 1))}` };
  if (tagName === "thead" && textOf(node).trim() === "") return [];
  // What scrolls must be reachable by keyboard.
  if (tagName === "table") return element("div", { className: ["scroll"], tabIndex: 0 }, node);
  if (tagName !== "pre") return node;
  const chart =
    children[0]?.type === "element" && children[0].properties.className && mermaidChart(textOf(node));
  return chart
    ? ({ type: "raw", value: chart } as unknown as ElementContent)
    : { ...node, properties: { tabIndex: 0 } };
}
