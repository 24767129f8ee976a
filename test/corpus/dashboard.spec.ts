import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Exports } from "../../src/dashboard/exports.ts";
import { taskPage } from "../../src/dashboard/pages/task-page.ts";
import { SERVER_PATHS } from "../../src/dashboard/paths.ts";
import { Site } from "../../src/dashboard/site.ts";
import { readPage } from "../dashboard/visitor.ts";

const folder = process.env.EPM_CORPUS ?? "../shared/data";

function pageOf(number) {
  const source = new Exports();
  source.add(readFileSync(`${folder}/timelines/issue-${number}.json`, "utf8"), String(number));
  const view = { site: new Site(source, SERVER_PATHS), now: 0, viewer: null, live: null };
  return readPage(String(taskPage(view, source.tasks.get(number), { outsiders: [], isWhole: true })));
}

test.each([
  [81, 25, "done-experiment", ["Approve", "Code", "Verify"]],
  [170, 34, "done-experiment", ["Approve", "Code"]],
  [344, 28, "archived", ["Approve"]],
])("timeline %i shows its %i events, each with a preview and its text", (number, events, status, skipped) => {
  const page = pageOf(number);
  expect(page.text("#title .status")).toBe(status);
  expect(page.texts(".track .skipped")).toEqual(skipped.map((stage) => `${stage}: skipped`));
  for (const part of [".preview", ".event"]) expect(page.texts(part).filter(Boolean)).toHaveLength(events);
  expect(page.text(".preview")).not.toMatch(/<!--|\*\*/);
});

test("344's review is a grid of three reviewers by four rounds, and 170's two plans are compared", () => {
  expect(pageOf(344).rows(".rounds").slice(1)).toEqual([
    ["code-review", "CONCERNS", "–", "FAIL", "PASS"],
    ["code-review-codex", "FAIL", "CONCERNS", "CONCERNS", "PASS"],
    ["code-review-reconcile", "FAIL", "–", "FAIL", "–"],
    ["Outcome", "failed", "undecided", "failed", "passed"],
  ]);
  expect(pageOf(170).texts(".diff ins").length).toBeGreaterThan(0);
});
