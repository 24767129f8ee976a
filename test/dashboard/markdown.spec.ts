import { expect, test } from "vitest";
import { SERVER_PATHS } from "../../src/dashboard/paths.ts";
import { renderMarkdown } from "../../src/dashboard/text/markdown.ts";
import { previewOf } from "../../src/dashboard/text/preview.ts";
import { Targets } from "../../src/dashboard/text/targets.ts";

const REPOSITORY = "https://github.com/lab/work";
const targets = new Targets(`${REPOSITORY}/issues/1`, SERVER_PATHS, (number) => number < 3);
const render = (markdown) => renderMarkdown(markdown, targets).trim();

test.each([
  ["<script>alert(1)</script>", "&#x3C;script>alert(1)&#x3C;/script>"],
  ["a <think> tag", "<p>a &#x3C;think> tag</p>"],
  ['<div id="composer" class="badge" style="x" onclick="y">a</div>', "<div>a</div>"],
  ['<a href="jav&#9;ascript:alert(1)">a</a>', "<p>a</p>"],
  ["</div></details></li><b>a", "<b>a</b>"],
  ["<!-- epm:plan v1 -->\n# A", "<h3>A</h3>"],
  [
    "---\nsteps:\n  run: ls *.py <b>\n---\nWhy?",
    '<pre tabindex="0"><code>steps:\n  run: ls *.py &#x3C;b>\n</code></pre>\n<p>Why?</p>',
  ],
  ["---\nA heading\n---", "<hr>\n<h3>A heading</h3>"],
  ["train.py `#2` #2", '<p>train.py <code>#2</code> <a href="/tasks/2">#2</a></p>'],
])("%s", (markdown, markup) => {
  expect(render(markdown)).toBe(markup);
});

test("only the repository's pinned images are shown", () => {
  const pinned = [
    `${REPOSITORY}/blob/abc1234/a%20b.png?raw=true`,
    "https://raw.githubusercontent.com/lab/work/abc1234/a%20b.png",
  ];
  for (const url of pinned)
    expect(render(`![](${url})`)).toContain('<img src="/files/abc1234/a%20b.png" alt="Figure"');
  const others = [
    "https://tracker.example/lab/work/blob/abc1234/a.png",
    "https://github.com/lab/work-too/blob/abc1234/a.png",
    "https://raw.githubusercontent.com/other/work/abc1234/a.png",
    `${REPOSITORY}/blob/abc1234/x%2F..%2F..%2Fa.png`,
    `${REPOSITORY}/blob/abc1234/%E0.png`,
    "data:image/png;base64,AAAA",
    "/tasks/1",
  ];
  for (const url of others)
    expect(render(`![it](${url}) <img src="${url}">`)).toMatch(/^(?!.*<img).*Image: it/);
});

test("links to issues that are here stay here", () => {
  expect(render(`[a](${REPOSITORY}/issues/2#issuecomment-7)`)).toContain('href="/tasks/2#issuecomment-7"');
  expect(render("#9")).toContain(`href="${REPOSITORY}/issues/9"`);
});

test("a chart's labels stay text, and any other diagram stays code", () => {
  const chart = render(
    '```mermaid\nxychart-beta\n  x-axis [<img src=x>, B]\n  y-axis "</text><script>"\n  bar [1, 2]\n```',
  );
  expect(chart).toMatch(/^<svg/);
  expect(chart).not.toMatch(/<img|<script|<style| style=/);
  expect(render("```mermaid\ngraph TD\n```")).toMatch(/^<pre/);
});

test("text that is nested too deeply is shown as it was written", () => {
  expect(render("<b>".repeat(20_000))).toMatch(/^<pre[^<]*<\/pre>$/);
});

test("a preview is one line, without tags, fences or tables", () => {
  const text =
    "<!-- epm:plan v1 -->\n## Plan\n\n```\ncode\n```\n| a |\n\n**Cost:** [2 hours](https://x.example).\n- `one`";
  expect(previewOf(text)).toBe("Plan · Cost: 2 hours. one");
});
