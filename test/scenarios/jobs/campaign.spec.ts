import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { Visitor } from "../../dashboard/visitor.ts";
import { cast, says } from "../../support/agents.ts";
import { COMPARE, campaignText, memberText } from "../../support/campaigns.ts";
import { epm } from "../../support/cli.ts";
import { test } from "../../support/lab.ts";

test("a job keeps to its reservation through an extension, and every view shows the ledger", async ({
  lab,
}) => {
  writeFileSync(lab.path("campaign.md"), campaignText({ gpu_hours: 0.001 }));
  await epm(lab, ["file", lab.path("campaign.md"), "--title", "A question"]);
  const campaign = lab.issue(1);
  await campaign.comment("approve");
  const issue = await lab.file(memberText(1, { gpu_hours: 0.0008, steps: { run: "sleep 100" } }));
  await issue.until(() => issue.markers("launch").length > 0);
  await issue.comment("extend 1");
  await issue.runsEnded();
  expect([issue.runs.length, issue.markers("failure")[0].attributes.stopped]).toEqual([1, "budget"]);
  expect(issue.card).toContain("Campaign #1 has no hours for this");

  const { json: report } = await epm(lab, ["wait", "1", "--json"]);
  expect(report).toMatchObject({
    waitsOn: "you",
    campaign: { ending: "hours", best: null, experiments: [{ issue: 2, stage: "needs-person" }] },
  });
  expect(report.gpuHours.used).toBeGreaterThanOrEqual(0.001);
  expect((await Visitor.at(lab).open("/tasks/1")).text("#ledger")).toMatch(/#2.*waits for a person/s);
});

test("the winner of a real search is confirmed against a baseline in another stage", async ({ lab }) => {
  const campaign = await lab.file(campaignText({ gpu_hours: 5 }), { labels: ["type:campaign"] });
  await campaign.comment("approve");
  const score = "$((EPM_CELL_MODEL_WIDTH * 100 + EPM_CELL_TRAINER_SEED % 2))";
  const steps = { run: `echo "{\\"score\\": ${score}}" > "$EPM_OUTPUT_DIR/results.json"` };
  const seeds = { "+trainer.seed": [1, 2] };
  const from = { stage: "search", best: 1, metric: "score", goal: "max" };
  const stages = [
    { name: "search", steps, cells: { "model.width": [2, 3], "+trainer.seed": 7 } },
    { name: "base", steps, cells: { "model.width": 1, ...seeds }, require: { "search.score": "> 0" } },
    { name: "final", steps, cells: seeds, from, require: { "comparison.better": ">= 1" } },
  ];
  const compare = { metric: "score", baseline: { stage: "base" } };
  const issue = await lab.file(memberText(1, { steps: undefined, stages, compare }));
  await issue.runsEnded();
  expect(campaign.card).toMatch(/Best so far \| `model\.width=3` from #2, confirmed.*\+200/);
});

test("the role is told why its proposal could not be filed", async ({ lab }) => {
  const spec = "gpu_hours: 1\nsteps: { run: 'true' }\ncells: { method: [a, b] }";
  const agents = cast(lab, {
    "next-experiments": [
      says({ proposals: [{ title: "Try", hypothesis: "B wins.", spec }] }),
      says({ answered: true }),
    ],
  });
  const campaign = await lab.file(campaignText({ gpu_hours: 5, compare: COMPARE }), {
    labels: ["type:campaign"],
  });
  await campaign.comment("approve");
  await campaign.runsEnded();
  expect(agents.prompts("next-experiments")[1]).toMatch(/started nothing.*No arm matches the baseline/s);
  expect(campaign.status).toBe("awaiting-promotion");
});
