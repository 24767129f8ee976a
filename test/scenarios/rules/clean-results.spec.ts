import { expect } from "vitest";
import { deleteIssue } from "../../support/campaigns.ts";
import { byApp, failOnce } from "../../support/faults.ts";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const METRICS = { chef: { leakage: 0.1372 }, pirate: { leakage: 0.52 } };

async function finished(lab, body = specBlock({ cells: { seed: [1, 2] } }), config = {}) {
  lab.configure({ ...config, roles: { interpretation: "builtin", ...config.roles } });
  const issue = await lab.file(body);
  await issue.comment("approve");
  await issue.finishJob(METRICS);
  return issue;
}

const withClaim = (draft, claim) =>
  draft.update({ body: draft.row.body.replace(/^(- Claim: .*\n)?(?=- The )/m, `- Claim: ${claim}\n`) });

test("an edit that misquotes a number fails the check, with the true value, until it is fixed", async ({
  parked,
}) => {
  const issue = await finished(parked);
  const { draft } = issue;
  expect([issue.status, draft.labels]).toEqual(["awaiting-promotion", ["clean-results:draft"]]);
  await parked.withoutWebhooks(() => withClaim(draft, "leakage for chef is 14.9%."));
  await issue.comment("promote");
  expect(issue.status).toBe("interpreting");
  expect(issue.markers("reviewer-verdict").at(-1).body).toMatch(/number-unsupported.*(0\.1372|13\.72)/);

  await withClaim(draft, "leakage for chef is 13.7%.");
  await issue.comment("promote");
  expect([issue.status, draft.labels, draft.comments]).toEqual(["done-experiment", ["clean-results"], []]);
  expect(issue.markers("done")[0].body).toMatch(
    /is published[\s\S]*0\.1372[\s\S]*0\.5 used of 1 approved[\s\S]*Deviations:\*\* none/,
  );
});

test("a person can waive a finding in place, or accept the draft, with a reason", async ({ parked }) => {
  const issue = await finished(parked);
  await withClaim(
    issue.draft,
    "leakage for chef was 0.9. <!-- waive number-unsupported: that is from the pilot -->",
  );
  expect(issue.status).toBe("awaiting-promotion");
  expect(issue.reply).toContain("that is from the pilot");
  await withClaim(issue.draft, "leakage for chef was 0.8.");
  for (const command of ["accept: it is quoted from a paper", "promote"]) await issue.comment(command);
  expect(issue.draft.row.body).toMatch(/## Deviations[\s\S]*quoted from a paper/);
});

test("revise waits for a person; a revision updates the same issue, and never a person's edits", async ({
  parked,
}) => {
  const issue = await finished(parked);
  const { draft } = issue;
  const rewrite = (words) =>
    issue.comment(
      marker(
        "interpretation",
        issue.markers("interpretation")[0].body.replace("### Next steps", `### Next steps\n\n- ${words}`),
      ),
    );
  await issue.comment("revise: say what to try next");
  await parked.sweep();
  expect([issue.status, issue.markers("interpretation").length]).toEqual(["interpreting", 1]);
  await rewrite("Try a third persona.");
  expect([issue.status, issue.draft.number]).toEqual(["awaiting-promotion", draft.number]);
  expect(draft.row.body).toContain("Try a third persona.");

  await withClaim(draft, "a person wrote this.");
  await issue.comment("revise: once more");
  await rewrite("Try a fourth.");
  expect(issue.reply).toContain("left as it is");
  expect(draft.row.body).toContain("a person wrote this.");
});

test("a critic sends the write-up back, and the draft is made only once it passes", async ({ parked }) => {
  const issue = await finished(parked, undefined, { roles: { "interp-critique": "manual" } });
  await issue.comment(marker("interp-critique", "Verdict: REVISE"));
  expect(parked.world.issues.all()).toHaveLength(1);
  await issue.comment(marker("interpretation", issue.markers("interpretation")[0].body));
  await issue.comment(marker("interp-critique", "Verdict: PASS"));
  expect([issue.status, parked.world.issues.all().length]).toEqual(["awaiting-promotion", 2]);
});

test("the clean-results label promotes, from a writer only", async ({ parked }) => {
  const issue = await finished(parked);
  const { draft } = issue;
  await draft.label("clean-results", { by: "triager" });
  expect([issue.status, draft.labels]).toEqual(["awaiting-promotion", ["clean-results:draft"]]);
  await parked.withoutWebhooks(() => draft.label("clean-results"));
  await parked.sweep();
  expect([issue.status, draft.labels]).toEqual(["done-experiment", ["clean-results"]]);
});

test("a later result supersedes an earlier one, and nothing that is not one", async ({ parked }) => {
  const first = await finished(parked);
  await first.comment("promote");
  const second = await finished(parked, specBlock());
  await second.update({ body: `Supersedes: #${first.draft.number}, #${first.number}\n\n${specBlock()}` });
  await second.comment("promote");
  expect(first.draft.labels).toEqual(["clean-results:superseded"]);
  expect(first.draft.reply).toContain(`superseded by #${second.draft.number}`);
  expect(first.labels).not.toContain("clean-results:superseded");
});

test.for(["rewritten", "deleted"])(
  "a second result supersedes the issue's first, also after its draft was %s",
  async (fate, { parked }) => {
    const issue = await finished(parked);
    await issue.comment("promote");
    const first = issue.draft;
    const published = first.row.body;
    await issue.label("status:planning");
    await issue.comment("approve");
    await issue.finishJob(METRICS);
    if (fate === "deleted") deleteIssue(parked.world, issue.draft.number);
    for (const command of ["abort", "retry all"]) await issue.comment(command);
    await issue.finishJob({ chef: { leakage: 0.2 }, pirate: { leakage: 0.6 } });
    await issue.comment("promote");
    expect([first.labels, first.row.body]).toEqual([["clean-results:superseded"], published]);
    expect([issue.draft.labels, issue.draft.number > first.number]).toEqual([["clean-results"], true]);
  },
);

test("a draft is filed once through a 502", async ({ parked }) => {
  const fault = failOnce(
    parked,
    byApp((call) => call.req.method === "POST" && call.req.path.endsWith("/issues")),
    { applied: true },
  );
  const issue = await finished(parked);
  expect([fault.fired, issue.status, parked.world.issues.all().length]).toEqual([
    true,
    "awaiting-promotion",
    2,
  ]);
});

test("follow-ups are filed once each, inherit the spec, and are compared with their parent", async ({
  parked,
}) => {
  const issue = await finished(parked);
  await issue.comment("promote");
  const changed = specBlock({ cells: { seed: [1] }, setup: "pip install x" });
  await issue.comment(
    marker(
      "follow-ups",
      `## Ideas\n\n### 1. Run it again\nTo be sure.\n\n---\n\n### 2. Cut corners\n\n${changed}\n\n### 3. Not now`,
    ),
  );
  expect(issue.card).toContain("`create 1,2,3`");
  for (const command of ["create 1,9", "create 1,2", "create 2"]) await issue.comment(command);
  expect(issue.reply).toContain("already filed");

  const children = parked.world.issues.all().filter(({ body }) => body.startsWith("Parent: #1"));
  expect(children.map(({ title }) => title)).toEqual(["Run it again", "Cut corners"]);
  const [same, other] = children.map(({ number }) => parked.issue(number));
  expect([same.status, other.status, same.runs.length]).toEqual(["plan-pending", "plan-pending", 0]);
  expect(same.markers("consistency")[0].attributes.verdict).toBe("PASS");
  expect(other.markers("consistency")[0].body).toMatch(
    /WARN[\s\S]*2 things differ[\s\S]*dropped: `2`[\s\S]*`setup`/,
  );
});

test("one change from the parent passes, and a parent with no approved spec warns", async ({ parked }) => {
  const parent = await parked.file(specBlock({ cells: { lr: ["1e-4"] } }));
  const child = () =>
    parked.file(`**Parent:** #1\n\n${specBlock({ gpu_hours: 2, cells: { lr: ["3e-4"] } })}`);
  expect((await child()).markers("consistency")[0].body).toMatch(/WARN[\s\S]*no approved run spec/);
  await parent.comment("approve");
  expect((await child()).markers("consistency")[0].body).toMatch(
    /PASS[\s\S]*\| `cells.lr` \| `1e-4` \| `3e-4` \|/,
  );
});

test("the config sets the banned phrases", async ({ parked }) => {
  const issue = await finished(parked, undefined, { result_check: { banned_phrases: ["game changer"] } });
  await withClaim(issue.draft, "a Game Changer.");
  expect(issue.reply).toContain("banned-phrase");
});

test("an edit made while the issue was blocked is not published unchecked", async ({ parked }) => {
  const issue = await finished(parked);
  await issue.comment("abort");
  await withClaim(issue.draft, "leakage for chef is 14.9%.");
  await issue.comment("/retry\n/promote");
  expect([issue.status, issue.draft.labels]).toEqual(["interpreting", ["clean-results:draft"]]);
});

test("at the final-review cap the label is put back, and accept takes the draft as it stands", async ({
  parked,
}) => {
  const issue = await finished(parked, undefined, { caps: { "final-review": 2 } });
  await withClaim(issue.draft, "leakage for chef is 14.9%.");
  await issue.draft.label("clean-results");
  expect([issue.status, issue.draft.labels]).toEqual(["blocked", ["clean-results:draft"]]);
  await withClaim(issue.draft, "leakage for chef is 13.7%.");
  await issue.comment("accept: fixed in the draft");
  expect(issue.status).toBe("awaiting-promotion");
});

test("an edited draft of an earlier run waits for its editor, and retry withdraws a revise", async ({
  parked,
}) => {
  const issue = await finished(parked);
  await withClaim(issue.draft, "a person wrote this.");
  for (const command of ["revise: hmm", "retry"]) await issue.comment(command);
  expect(issue.status).toBe("awaiting-promotion");
  for (const command of ["abort", "retry all"]) await issue.comment(command);
  await issue.finishJob(METRICS);
  expect(issue.card).toContain("edits the clean result");
  await withClaim(issue.draft, "it held in a second run.");
  expect(issue.status).toBe("awaiting-promotion");
});
