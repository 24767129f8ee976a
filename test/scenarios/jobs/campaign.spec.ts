import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { Visitor } from "../../dashboard/visitor.ts";
import { campaignText, memberText } from "../../support/campaigns.ts";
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
