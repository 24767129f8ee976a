import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { docPages, filesUnder, purposeOf, sourceFolders } from "../scripts/folders.ts";
import { generatedFiles } from "../scripts/generated.ts";
import { parseConfig } from "../src/config/parse-config.ts";
import { findCampaign } from "../src/protocol/campaigns/limits.ts";
import { findSpec } from "../src/protocol/spec/find-spec.ts";
import { layOut } from "../src/protocol/text/markdown.ts";

const read = (path) => readFileSync(path, "utf8");
const paths = ["README.md", "CONTRIBUTING.md", ...docPages()];
const pages = paths.map(read);
const examples = (info) =>
  pages.flatMap((page) => layOut(page).fences.filter((fence) => fence.info === info));

test.each(Object.entries(generatedFiles()))(
  "%s is up to date; if not, run `npm run generate`",
  (path, content) => {
    expect(readFileSync(path, "utf8")).toBe(content);
  },
);

test("the docs' run specs, campaigns and configs are valid", () => {
  const specs = examples("yaml epm").map(({ content }) => findSpec(`---\n${content}---`));
  const configs = examples("yaml").map(({ content }) => findCampaign(content) ?? parseConfig(content));
  expect([specs.length, configs.length]).not.toContain(0);
  expect([...specs, ...configs].filter(({ ok }) => !ok)).toEqual([]);
});

const blocks = new Map(paths.map((path) => [path, new MarkdownIt({ html: true }).parse(read(path), {})]));
const inlines = (path) => blocks.get(path).flatMap(({ children }) => children ?? []);
const sources = ["src", "scripts", "test", "templates", "web", "action/python", "action/prompts", ".github"]
  .flatMap(filesUnder)
  .filter((path) => /\.(?:ts|py|yml|md)$/.test(path) && !path.includes("/node_modules/"));

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path) {
  const headings = blocks.get(path).filter((_, index, all) => all[index - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function leadsSomewhere(page, link) {
  const [file, anchor] = link.split("#");
  const target = file ? join(dirname(page), file) : page;
  if (!anchor) return existsSync(target);
  // Where two headings share an anchor, the link may lead to the wrong one.
  return blocks.has(target) && anchorsOf(target).filter((name) => name === anchor).length === 1;
}

test("every relative link in the docs leads to one file or heading", () => {
  const broken = paths.flatMap((page) =>
    inlines(page)
      .map((token) => token.attrGet("href") ?? token.attrGet("src"))
      .filter((link) => link && !link.includes(":") && !leadsSomewhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  expect(docPages().filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("every page that the source names exists", () => {
  const broken = [...sources, "Dockerfile", "app.yml"].flatMap((path) =>
    (read(path).match(/(?<![\w/])docs\/[\w/-]+\.md(?:#[\w-]+)?/g) ?? [])
      .filter((link) => !leadsSomewhere("README.md", link))
      .map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every source file that the docs name exists", () => {
  // A Python file without a folder may be a user's own, such as `train.py`.
  const isSourceName = (text) => /^[\w./-]+\.ts$|^[\w/-]+\/\w+\.py$/.test(text);
  const exists = (name) => existsSync(name) || sources.some((path) => path.endsWith(`/${name}`));
  // The checklists name the files that their reader is to write.
  const missing = paths
    .filter((page) => !page.endsWith("extending.md"))
    .flatMap((page) =>
      inlines(page)
        .filter(({ type, content }) => type === "code_inline" && isSourceName(content) && !exists(content))
        .map(({ content }) => `${page}: ${content}`),
    );
  expect(missing).toEqual([]);
});

test("each folder of src says in one line what it is for", () => {
  for (const folder of sourceFolders()) expect(() => purposeOf(folder)).not.toThrow();
});
