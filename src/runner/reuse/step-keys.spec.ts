import { expect, test } from "vitest";
import { hasOtherCode } from "./step-keys.ts";

const NOW = { job: { commit: "fix" }, keptCommits: ["first", "fix"] };

test.each([
  ["the same key, from any commit", { commit: "old", key: "new" }, undefined, false],
  ["no `code`, from before a fix", { commit: "first" }, undefined, false],
  ["other `code`, from before a fix", { commit: "first", code: "a" }, "b", true],
  ["the same `code`", { commit: "old", code: "a" }, "a", false],
  ["a longer list of paths at the same commit", { commit: "fix", code: "a" }, "b", false],
  [
    "an older commit, once the `code` that vouched for it is removed",
    { commit: "old", code: "a" },
    undefined,
    true,
  ],
])("a step with %s", (_, before, code, isOther) => {
  const done = { checkout: "", steps: [{ key: "old", ...before }] };
  expect(hasOtherCode(done, { checkout: "", steps: [{ key: "new", code }] }, NOW)).toBe(isOther);
});
