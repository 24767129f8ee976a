import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";

function inReview() {
  const roles = { "code-review-codex": "manual", "code-review-reconcile": "manual" };
  return fileIssue({ spec: { ref: undefined }, config: { roles, trusted_bots: ["agent"] } })
    .comment("approve")
    .push("issue-1")
    .comment("/ready");
}

const says = (issue, role, word) => issue.post(role, `**Verdict:** ${word}`, { by: "agent[bot]" });

test("a writer's /review fail is put to no reconciler, and no agent takes it back", () => {
  const issue = inReview().comment("/review fail it leaks the labels");
  expect(says(issue, "code-review", "PASS").answer).toBe("out-of-turn");
  expect(says(issue, "code-review-codex", "PASS").status).toBe("implementing");
  expect(says(issue, "code-review-reconcile", "PASS").status).toBe("implementing");
});

test("a reconciler can overrule an agent's fail", () => {
  const issue = says(inReview().comment("/review pass"), "code-review-codex", "FAIL");
  expect(says(issue, "code-review-reconcile", "PASS").status).toBe("running");
});
