import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { withoutValues } from "../../src/protocol/references/syntax.ts";
import { fill } from "../../src/write-up/fill.ts";
import { visible } from "../support/texts.ts";
import { check, codes, draft } from "./draft.ts";
import { comparedTable } from "./sweep.ts";

const TABLE = comparedTable();

test.each([
  ["accuracy method=adam lr=0.003", "0.910"],
  ["Accuracy method=Adam,lr=3e-3", "0.910"],
  ["accuracy method=“adam” seed=2", "0.92"],
  ["accuracy method=adam %", "91.0%"],
  ["spread accuracy method=adam", "0.910 ± 0.010"],
  ["sd accuracy method=lion", "0.030"],
  ["n method=adam", "3"],
  ["difference method=adam", "+0.100"],
  ["difference accuracy method=adam %", "+10.0 points"],
  ["interval method=adam", "+0.077 to +0.123"],
  ["p method=adam", "<0.001"],
  ["verdict method=lion", "unclear"],
])("{{ %s }} shows %s, and is confirmed", (body, shown) => {
  const { text } = fill(draft(`It is {{ ${body} }}.`), TABLE);
  expect(visible(text)).toContain(`It is ${shown}.`);
  expect(check(text, TABLE)).toMatchObject({
    verdict: "PASS",
    numbers: [{ line: 11, text: shown, status: "confirmed" }],
  });
  expect(fill(text, TABLE)).toEqual({ text, changes: [] });
});

test.each([
  ["acuracy method=adam", "reference-unknown", "Nearest: `accuracy`"],
  ["accuracy method=adma", "reference-unknown", "Nearest: `method=adam`"],
  ["accuracy optimizer=adam", "reference-unknown", "no parameter `optimizer`"],
  ["difference lr=0.003", "reference-ambiguous", "selects 2 arms"],
  ["difference method=sgd", "reference-no-value", "its verdict is baseline"],
  ["p loss method=adam", "reference-no-value", "Only `accuracy` was compared"],
  ["process.exit(1) + 1", "reference-invalid", "Write a metric"],
  ["constructor __proto__=1", "reference-unknown", "no metric"],
  ["table", "reference-invalid", "a line of its own"],
])("{{ %s }} is left as it is, and fails as %s", (body, code, message) => {
  const text = draft(`It is {{ ${body} }}.`);
  expect(fill(text, TABLE).text).toBe(text);
  expect(check(text, TABLE).findings).toEqual([
    { code, line: 11, message: expect.stringContaining(message) },
  ]);
});

test("a reference in code or in a comment is text", () => {
  const text = draft("`{{ accuracy }}` <!-- {{ accuracy }} -->\n```\n{{ accuracy }}\n```");
  expect([fill(text, TABLE).text, check(text, TABLE).numbers]).toEqual([text, []]);
});

test("a filled reference is Markdown's inline text, also at the start of a line and in a table", () => {
  const source =
    "- {{ accuracy method=adam }} is **high**\n\n| a | b |\n|-|-|\n| {{ n method=adam }} | x |\n\n{{ table }}\n";
  const { text } = fill(source, TABLE);
  const html = new MarkdownIt({ html: true }).render(text).replace(/<!--.*?-->|\u200B/g, "");
  expect(html).toMatch(/<li>0\.910 is <strong>high<\/strong><\/li>[\s\S]*<td>3<\/td>[\s\S]*<td>better<\/td>/);
  expect(withoutValues(text)).toBe(source);
});

test("other results make a filled reference stale, and filling it in again lists the change", () => {
  const { text } = fill(
    draft("Adam has {{ accuracy method=adam }}, and SGD {{ accuracy method=sgd }}."),
    TABLE,
  );
  const rerun = comparedTable({ sgd: [0.8, 0.81, 0.82], adam: [0.6, 0.61, 0.62] });
  expect(codes(text, rerun)).toEqual(["reference-stale"]);
  expect(codes(text.replace("0.910", "0.91"), TABLE)).toEqual(["reference-stale"]);
  expect(fill(text, rerun).changes).toEqual([
    { reference: "{{ accuracy method=adam }}", from: "0.910", to: "0.610" },
  ]);
});

test("a mean that lost seeds and a post hoc verdict say so", () => {
  const table = comparedTable(
    { sgd: [0.8, 0.81, 0.82], adam: ["NaN", "NaN", 0.9], lion: [0.5, 0.51, 0.52] },
    ["chosen"],
  );
  expect(visible(fill("So {{ accuracy method=adam }}; {{ verdict method=lion }}", table).text)).toBe(
    "So 0.9 (from 1 of 3 cells); worse (post hoc)",
  );
});
