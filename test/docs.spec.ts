import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generatedFiles } from "../scripts/generated.ts";
import { parseConfig } from "../src/config/parse-config.ts";
import { findSpec } from "../src/protocol/spec/find-spec.ts";
import { layOut } from "../src/protocol/text/markdown.ts";

const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].map((path) =>
  readFileSync(path, "utf8"),
);
const examples = (info) =>
  pages.flatMap((page) => layOut(page).fences.filter((fence) => fence.info === info));

test.each(Object.entries(generatedFiles()))(
  "%s is up to date; if not, run `npm run generate`",
  (path, content) => {
    expect(readFileSync(path, "utf8")).toBe(content);
  },
);

test("the docs' run specs and configs are valid", () => {
  const specs = examples("yaml epm").map(({ content }) => findSpec(`---\n${content}---`));
  const configs = examples("yaml").map(({ content }) => parseConfig(content));
  expect([specs.length, configs.length]).not.toContain(0);
  expect([...specs, ...configs].filter(({ ok }) => !ok)).toEqual([]);
});
