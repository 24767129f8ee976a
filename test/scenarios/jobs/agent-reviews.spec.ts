import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { git } from "../../../src/local/git-folder.ts";
import { cast, fails, finding, PASSES, says } from "../../support/agents.ts";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

vi.setConfig({ testTimeout: 240_000 });

// Every agent here is a real child process, started by the built action.

/** An issue with new code that is under review, and that runs no job once it passes. */
async function reviewed(lab) {
  const issue = await lab.file(`Tidy up.\n\n${specBlock({ ref: undefined })}`, { labels: ["type:infra"] });
  await issue.comment("approve");
  await issue.submit();
  await issue.runsEnded();
  return issue;
}

test("a split verdict goes to the reconciler, who alone sees both reviews and can add nothing", async ({
  lab,
}) => {
  const rules = (...ids) =>
    says({
      verdict: "PASS",
      rulings: ids.map((id) => ({ id, ruling: "dismissed", reason: "It is handled." })),
    });
  const waitsForTheOther = 'until [ -e "$NOTES/go" ]; do sleep 0.1; done';
  const agents = cast(lab, {
    "code-review": fails("leaky-split"),
    "code-review-codex": `${waitsForTheOther}\n${PASSES}`,
    "code-review-reconcile": [rules("leaky-split", "my-own"), rules("leaky-split")],
  });
  const issue = await lab.issueAt("implementing");
  await issue.submit();
  await issue.until(() => issue.markers("code-review").length > 0);
  expect(issue.card).toMatch(/`code-review-codex` (is working|starts)/);
  writeFileSync(join(agents.folder, "go"), "");
  await issue.runsEnded();

  expect(issue.status).toBe("awaiting-promotion");
  expect(issue.replies.map(({ body }) => body).join()).toContain("Code review round 1 of 3 passed");
  const [first, second] = agents.prompts("code-review-reconcile");
  expect(first).toMatch(/code-review: FAIL[\s\S]*leaky-split[\s\S]*code-review-codex: PASS/);
  expect(second).toContain("No reviewer raised `my-own`");
  expect(issue.markers("code-review-reconcile")).toHaveLength(1);
});

test("a reviewer that is asked again does not see the other's verdict, and uses no round", async ({
  lab,
}) => {
  const failsLate = 'until [ -e "$NOTES/go" ]; do sleep 0.1; done; exit 1';
  const agents = cast(lab, {
    "code-review": fails("first-idea"),
    "code-review-codex": [failsLate, fails("second-idea"), PASSES],
  });
  const issue = await lab.issueAt("implementing");
  await issue.submit();
  await issue.until(() => issue.markers("code-review").length > 0);
  writeFileSync(join(agents.folder, "go"), "");
  await issue.runsEnded();
  expect(agents.prompts("code-review-codex")[1]).not.toContain("first-idea");
  expect([issue.status, issue.card]).toEqual(["implementing", expect.stringContaining("rounds used: 1,")]);

  cast(lab, { "code-review": PASSES, "code-review-codex": PASSES }, { roles: { interpretation: "off" } });
  await issue.submit();
  await issue.runsEnded();
  expect(agents.prompts("code-review-codex")[2]).toMatch(
    /earlier round 1[\s\S]*first-idea[\s\S]*second-idea/,
  );
});

test("a second reviewer that stays absent leaves the first to decide, and the record says so", async ({
  lab,
}) => {
  const agents = cast(lab, { "code-review": PASSES, "code-review-codex": "echo 'no credit' >&2; exit 1" });
  const issue = await reviewed(lab);
  expect(issue.status).toBe("testing");
  expect(agents.prompts("code-review-codex")).toHaveLength(2);
  expect(issue.markers("agent-failure")[0].body).toMatch(/exited with code 1[\s\S]*no credit/);
  expect(issue.replies.map(({ body }) => body).join()).toContain("`code-review-codex` stayed absent");
});

test("an only reviewer is never done without, whatever its name", async ({ lab }) => {
  cast(lab, { "code-review-codex": "exit 1" }, { roles: { "code-review": "off" } });
  expect((await reviewed(lab)).status).toBe("blocked");
});

test("garbage gets one more try with the error, then a second job, and then a person decides", async ({
  lab,
}) => {
  const agents = cast(lab, { "code-review": "echo 'lorem ipsum'" });
  const issue = await reviewed(lab);
  const prompts = agents.prompts("code-review");
  expect(
    prompts.map((prompt) => /could not be used[\s\S]*Verdict: PASS[\s\S]*lorem ipsum/.test(prompt)),
  ).toEqual([false, true, false, true]);
  expect([issue.status, issue.markers("code-review")]).toEqual(["blocked", []]);
  expect(issue.card).toMatch(/gave no answer that could be used[\s\S]*`retry`/);
  expect(issue.card).not.toContain("rounds used");

  await issue.comment("/review pass");
  expect(issue.status).toBe("testing");
});

test("at the cap, the summary shows what was fixed, what is open and what keeps returning", async ({
  lab,
}) => {
  const last = says({ verdict: "FAIL", findings: [finding("stubborn"), finding("fresh", "major")] });
  const agents = cast(lab, {
    "experiment-implementation": `echo more >> notes.txt\n${says("Tried again.")}`,
    "code-review": [fails("stubborn", "easy"), fails("stubborn"), last],
  });
  const issue = await lab.file(specBlock({ ref: undefined }));
  await issue.comment("approve");
  await issue.runsEnded();
  expect([issue.status, agents.prompts("experiment-implementation").length]).toEqual(["blocked", 3]);
  expect(agents.prompts("experiment-implementation")[1]).toMatch(/stubborn[\s\S]*easy/);
  expect(issue.markers("abort")[0].body).toMatch(
    /Keeps returning\*\* \| `stubborn` \| blocker \| `train.py:3` .* 1, 2, 3 \|\n.*Open\*\* \| `fresh` \| major .*\n\| Fixed \| `easy`/,
  );
  expect(await git(lab.local.repoFolder, "show", "issue-1:notes.txt")).toBe("more\nmore\nmore");
});

test("a review too long for one comment is posted in parts, and counts once", async ({ lab }) => {
  cast(lab, {
    "code-review": `echo 'Verdict: FAIL'; echo 0.5 > "$EPM_COST_FILE"; seq -f 'Line %g is wrong.' 4000`,
  });
  const issue = await reviewed(lab);
  expect(issue.markers("code-review").map(({ attributes }) => attributes.part)).toEqual(["1/2", "2/2"]);
  expect([issue.status, issue.card]).toEqual([
    "implementing",
    expect.stringMatching(/rounds used: 1,[\s\S]*\$0\.50 of/),
  ]);
});
