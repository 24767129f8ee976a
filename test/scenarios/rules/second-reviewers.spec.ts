import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker } from "../../support/texts.ts";

async function review(lab, verdicts, config = {}) {
  lab.configure({ ...config, roles: { "code-review-codex": "manual", ...config.roles } });
  const issue = await lab.issueAt("code-reviewing");
  for (const [kind, word] of verdicts)
    await issue.comment(marker(kind, `Verdict: ${word}\n\nFinding of ${kind}.`));
  return issue;
}

const FIRST = "code-review";
const SECOND = "code-review-codex";
const SPLIT = [
  [FIRST, "PASS"],
  [SECOND, "FAIL"],
];

test.for([
  ["one verdict waits for the other", [[SECOND, "PASS"]], "code-reviewing"],
  [
    "a reviewer cannot vote twice",
    [
      [FIRST, "PASS"],
      [FIRST, "PASS"],
    ],
    "code-reviewing",
  ],
  [
    "both pass",
    [
      [SECOND, "CONCERNS"],
      [FIRST, "PASS"],
    ],
    "running",
  ],
  ["a split waits for the reconciler", SPLIT, "code-reviewing"],
  ["the reconciler can pass it", [...SPLIT, ["code-review-reconcile", "PASS"]], "running"],
  ["the reconciler can fail it, under either name", [...SPLIT, ["review-reconcile", "FAIL"]], "implementing"],
  [
    "the reconciler cannot rule before a split",
    [["code-review-reconcile", "PASS"], ...SPLIT],
    "code-reviewing",
  ],
])("%s", async ([, verdicts, status], { parked }) => {
  expect((await review(parked, verdicts)).status).toBe(status);
});

test("when both fail, the author gets all findings, for one round", async ({ parked }) => {
  const { reply } = await review(parked, [
    [FIRST, "FAIL"],
    [SECOND, "FAIL"],
  ]);
  expect(reply).toMatch(
    /round 1 of 3 failed[\s\S]*Finding of code-review\.[\s\S]*Finding of code-review-codex\./,
  );
});

test("with the reconciler off, a split fails", async ({ parked }) => {
  expect((await review(parked, SPLIT, { roles: { "code-review-reconcile": "off" } })).status).toBe(
    "implementing",
  );
});

test("resubmitting before the second verdict does not dodge the cap", async ({ parked }) => {
  const issue = await review(parked, [[FIRST, "FAIL"]], { caps: { "code-review": 1 } });
  await issue.submit();
  expect(issue.status).toBe("blocked");
});

test("an extra reviewer who stays absent is asked once more, and then the first decides alone", async ({
  parked,
}) => {
  const issue = await review(parked, [[FIRST, "PASS"]]);
  await issue.comment("retry");
  expect(issue.card).toContain("One more `retry` goes on without it");
  await issue.comment("retry");
  expect(issue.reply).toMatch(/round 1 of 3 passed[\s\S]*`code-review-codex` stayed absent/);
});

test("the first reviewer is never done without", async ({ parked }) => {
  const issue = await review(parked, [[SECOND, "PASS"]]);
  for (const _ of [1, 2, 3]) await issue.comment("retry");
  expect(issue.status).toBe("code-reviewing");
});
