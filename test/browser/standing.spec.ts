import { expect } from "vitest";
import { epm } from "../support/cli.ts";
import { rentPool } from "../support/renting.ts";
import { marker, specBlock } from "../support/texts.ts";
import { shows, test } from "./chromium.ts";

test("a closed issue waits on nobody, and nor does one with follow-ups that were not taken up", async ({
  onDisk,
  open,
}) => {
  await (await onDisk.file()).update({ state: "closed" });
  const done = await onDisk.approve();
  await done.finishJob();
  await done.comment("promote");
  await done.comment(marker("follow-ups", "### 1. Again"));

  const page = await open(onDisk.world.origin);
  await shows(page, "#waiting .empty").toEqual(["Nothing waits on a person."]);
  await page.getByLabel("Whose turn").selectOption("Finished");
  await page.reload();
  await shows(page, "#table :is(.status, .number)").toEqual(["done-experiment", "#2", "closed", "#1"]);
  await page.locator("#t1 a").click();
  await shows(page, ":is(#title .status, #next-title)").toEqual(["closed", "Closed"]);
  expect((await epm(onDisk, ["status", "1"])).text).toMatch(
    /\[plan-pending, closed\][\s\S]*nobody needs to act/,
  );
  for (const number of ["1", "2"])
    expect((await epm(onDisk, ["status", number, "--json"])).json.waitsOn).toBe("nobody");
});

test("hours have their names and a running machine its estimate, whatever labels the issue has", async ({
  parked,
  open,
}) => {
  const issue = await parked.approve({ gpu_hours: 3 });
  await issue.finishJob();
  rentPool(parked);
  await issue.label("status:planning");
  await issue.update({ body: specBlock({ gpu_hours: 0.7 }) });
  for (const said of ["approve", "extend 0.3"]) await issue.comment(said);
  const run = issue.runs.findLast(({ workflow }) => workflow === "epm-pod.yml");
  await issue.jobSays("pod-requested", `machine=epm-0123456789-1-${run.id}`, run);
  await issue.jobSays("pod-provisioned", "usd_per_hour=3 hardware=H100", run);
  await issue.label("clean-results");
  parked.pass(20);

  const page = await open(parked.world.origin);
  await shows(page, "#t1 td:nth-child(5)").toEqual(["0.5 of 4 in all plans"]);
  await page.getByRole("link", { name: "Compute" }).click();
  await shows(page, "#experiments .amount").toEqual([
    ...["This plan", "Approved, all plans", "Used", "Rent"],
    ...["1", "4", "0.5", expect.stringMatching(/^about \$1\.\d\d$/)],
  ]);
  await page.locator("#experiments a.task").click();
  await shows(page, "#facts tr:has-text('GPU-hours')").toEqual([
    expect.stringMatching(/this plan\s+0 used of 1 approved/),
    expect.stringMatching(/all plans\s+0\.5 used of 4 approved/),
  ]);
  expect(await page.locator("#machines").innerText()).toMatch(/about \$1\.\d\d so far/);
  expect(await page.locator("#notice").innerText()).toContain("publishes nothing");
});

test("an issue from before the bot has the hours of the variant that it launched", async ({
  parked,
  open,
}) => {
  const old = await parked.file("Long ago.", { labels: [] });
  await old.update({ state: "closed" });
  await old.comment(marker("plan", "- Variant A: 23 GPU-hours\n- Variant B: 34 GPU-hours"));
  await old.comment("approve-large");
  await old.comment(marker("launch", "## Launched (Variant B)"));
  await old.label("status:archived");

  const page = await open(parked.world.origin);
  await shows(page, "#t1 td:nth-child(5)").toEqual([expect.stringMatching(/\b34$/)]);
  await page.locator("#t1 a").click();
  await shows(page, "#facts tr:has-text('GPU-hours')").toEqual([expect.stringMatching(/\b34 approved/)]);
});

test("a clean result keeps its source without its tag, and a superseded one opens with its successor", async ({
  parked,
  open,
}) => {
  parked.configure({ roles: { interpretation: "builtin" } });
  for (const more of ["", "Supersedes: #2"]) {
    const issue = await parked.file(`${more}\n\n${specBlock()}`);
    await issue.comment("approve");
    await issue.finishJob({ a: { score: 0.25 }, b: { score: 0.75 } });
    await issue.draft.update({ body: issue.draft.row.body.replace(/<!-- epm-source.*/, "") });
    await issue.comment("promote");
  }

  const page = await open(`${parked.world.origin}/results`);
  expect(await page.locator("#r2 .line").innerText()).toContain("from #1, superseded by #4");
  await page.locator("#r2 .thumbnail").click();
  await shows(page, "#title + #notice").toEqual(["This result is superseded by #4."]);
  expect(await page.locator("#description").innerText()).not.toContain("draft");
  await page.locator("#facts h2:text('Source') + ul a").click();
  await shows(page, "#facts h2:text('Clean results') + ul .number").toEqual(["#2"]);
});
