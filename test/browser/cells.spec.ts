import { expect, vi } from "vitest";
import { bothSites, expectFit, PHONE, press, reaches, shows, test } from "./chromium.ts";
import { troubled } from "./experiments.ts";

const box = (page) => page.getByRole("textbox", { name: "Comment" });

test("a failed cell is named, its cause on line 6 is found, and it is retried and dropped", {
  timeout: 900_000,
}, async ({ lab, open }) => {
  const issue = await lab.run({ ...troubled(lab.path("gate")), cells: { seed: [1, 2] } });
  expect(issue.card).toContain("`seed=2`");
  const [served, written] = await bothSites(lab, "/tasks/1", "task-1.html");
  for (const [url, options] of [
    [written, {}],
    [served, PHONE],
  ]) {
    const page = await open(url, options);
    await page.locator("#failures").getByRole("link", { name: "seed=2" }).click();
    await shows(page, "#title .status").toEqual(["failed"]);
    expect(await page.locator(".log > div").count()).toBeGreaterThanOrEqual(405);
    await page.getByRole("searchbox").fill("PAD token");
    await shows(page, ".log span").toEqual(["warning: the <b>tokenizer</b> has no pad token"]);
    await expectFit(page);
    await page.locator(".log a:visible").click();
    await page.locator(".log :target + div", { hasText: "batch 7" }).waitFor();
  }

  const page = await open(served, PHONE);
  await page.locator("#failures").getByRole("link", { name: "seed=2" }).click();
  await press(page, "retry unfinished");
  await page.waitForURL(served);
  await issue.runsEnded();
  expect(issue.runs).toHaveLength(2);
  await page.reload();
  await expectFit(page);
  await box(page).fill("it diverges");
  await press(page, "/drop reason, for seed=2");
  await reaches(page, "awaiting-promotion");
  await shows(page, ".cells .state").toEqual([expect.stringMatching(/^finished/), "dropped it diverges"]);
  await issue.runsEnded();
});

test("a failure shows while the job runs, and an aborted attempt keeps its real progress", {
  timeout: 900_000,
}, async ({ lab, open }) => {
  vi.stubEnv("EPM_PROGRESS_SECONDS", "1");
  const issue = await lab.approve({ ...troubled(lab.path("gate")), cells: { seed: [2, 3] } });
  const page = await open(`${lab.world.origin}/tasks/1`);
  await page.locator("#run", { hasText: "14 of 40" }).waitFor();
  await shows(page, "#failures code").toEqual(["seed=2"]);
  expect(issue.markers("progress")[0].body).toContain("**Failed:** `seed=2`.");
  await box(page).fill("it diverges");
  await press(page, "/drop reason, for seed=2");
  await page.locator("#failures").waitFor({ state: "detached" });

  await issue.comment("abort");
  await issue.runsEnded();
  lab.write("gate");
  await issue.comment("retry");
  await reaches(page, "awaiting-promotion");
  await shows(page, "#attempts summary").toEqual([
    expect.stringMatching(/^Job 2 100%/),
    expect.stringMatching(/^Job 1 earlier attempt aborted · 17%.*seed=3 at step 14 of 40$/),
  ]);
  await shows(page, "#results .readout").toEqual(["60 at step 40"]);
  await issue.runsEnded();
});
