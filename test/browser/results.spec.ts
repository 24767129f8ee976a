import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { hideResults } from "../../src/protocol/results/run-results.ts";
import { epm } from "../support/cli.ts";
import { withGpus } from "../support/gpus.ts";
import { hiddenOf, specBlock, tableOf } from "../support/texts.ts";
import { bothSites, expectFit, PHONE, press, shows, test } from "./chromium.ts";
import { METHODS, SWEEP } from "./experiments.ts";

const [SGD, ADAM] = METHODS;

test("a sweep's answer, table, curves and plots can be read, served or static, wide or on a phone", {
  timeout: 900_000,
}, async ({ lab, open }) => {
  await lab.run(SWEEP);
  const csv = (await epm(lab, ["results", "1", "--csv"])).text;
  const { cells } = (await epm(lab, ["results", "1", "--json", "--curves"])).json;
  const winners = cells.filter(({ parameters }) => parameters.method === ADAM && parameters.lr === "0.01");
  const [served, written] = await bothSites(lab, "/tasks/1", "task-1.html");
  for (const [url, options] of [
    [served, {}],
    [written, PHONE],
  ]) {
    const page = await open(url, options);
    expect(await page.locator("#answer > :first-child").innerText()).toMatch(
      /^Answer: .*adam,lr=0\.01.* has better accuracy/,
    );
    expect(new Set(await page.locator(".intervals code").allInnerTexts()).size).toBe(4);

    await shows(page, ".cells thead th").toEqual(["Cell", "accuracy", "method", "lr", "seed", "loss"]);
    expect(await page.locator(".cells .best td:nth-child(3)").allInnerTexts()).toEqual([ADAM, ADAM]);
    expect(await page.locator(".constants").innerText()).toContain("batch = 32, examples = 500");
    await page.getByLabel("Show as columns").check();
    await page.getByRole("button", { name: "examples" }).waitFor();
    const accuracies = async () =>
      (await page.locator(".cells tbody td:nth-child(2)").allInnerTexts()).map(Number);
    const falling = cells.map(({ metrics }) => Number(metrics.accuracy.toPrecision(6))).sort((a, b) => b - a);
    await press(page, "accuracy");
    expect(await accuracies()).toEqual(falling);
    await press(page, /^accuracy/);
    expect(await accuracies()).toEqual(falling.toReversed());

    // A static site's link is to a file, which a browser shows or saves as it sees fit.
    const link = page.getByRole("link", { name: "Download CSV" });
    const file =
      url === served
        ? await (await Promise.all([page.waitForEvent("download"), link.click()]))[0].path()
        : new URL(await link.evaluate(({ href }) => href));
    expect(readFileSync(file, "utf8").trim()).toBe(csv);

    const figures = page.locator("#results-sweep figure");
    expect(await figures.locator("figcaption").allInnerTexts()).toEqual([
      "accuracy by method",
      "accuracy by lr",
    ]);
    await figures.first().scrollIntoViewIfNeeded();
    await figures.first().locator(".winner circle").hover();
    await figures.first().locator(".tip", { hasText: "2 of 2 seeds" }).waitFor();
    expect(await figures.first().locator("svg").textContent()).toMatch(/-sgd.*-adam|-adam.*-sgd/);

    await page.locator("#results-curves").scrollIntoViewIfNeeded();
    await expect.poll(() => page.locator("#results-curves .band path").count(), { timeout: 60_000 }).toBe(4);
    await page.getByLabel("Filter the cells").fill("lr>=0.01 adam acuracy<1");
    await shows(page, ".range").toEqual(["2 cells, filtered from 8"]);
    expect(await page.locator("#results-cells .problem").innerText()).toContain("no column “acuracy”");
    await page.getByLabel("Metric of the curves").selectOption({ label: "val_accuracy" });
    const plot = page.locator("#results-curves svg[aria-label^=val_accuracy]");
    await page.locator("#results-curves").scrollIntoViewIfNeeded();
    await plot.hover();
    const [, mean, step] = /^([\d.]+) ± [\d.]+ at step (\d+)$/.exec(
      await page.locator("#results-curves .readout").innerText(),
    );
    const [a, b] = winners.map(({ curves }) => curves.val_accuracy.points[step - 1][1]);
    expect([Number(step) < 20, Number(mean)]).toEqual([true, expect.closeTo((a + b) / 2, 3)]);
    await expectFit(page);

    await page.locator(".cells tbody a").first().click();
    await page.locator("#parameters", { hasText: ADAM }).waitFor();
    expect(await page.locator("#files").innerText()).toContain("results.json");
    await shows(page, "#curves .readout").toHaveLength(2);
    await expectFit(page);
    await page.goBack();
    await shows(page, ".range").toEqual(["2 cells, filtered from 8"]);
  }
});

test("experiments are picked and compared, served or static", async ({ onDisk, open }) => {
  for (const [seed, score] of [
    [1, 0.25],
    [2, 0.75],
  ])
    await (await onDisk.approve({ cells: { arm: [SGD, ADAM], seed } })).finishJob({
      [SGD]: { score: 0.1 },
      [ADAM]: { score },
    });
  await onDisk.file(specBlock({ gpu_hours: 2, cells: { arm: [ADAM, SGD], seed: 1 } }));
  const [served, written] = await bothSites(onDisk, "/compare", "compare.html");
  for (const [url, options] of [
    [served, PHONE],
    [written, {}],
  ]) {
    const page = await open(url, options);
    for (const number of [1, 2]) await page.locator(`#p${number} input`).check();
    await shows(page, "#differences .key > *").toEqual(["cells.seed", "1", "2"]);
    expect(await page.locator("#outcomes tr:last-child > *").allInnerTexts()).toEqual([
      "score, highest mean",
      `0.25 (arm=${ADAM}, n = 1)`,
      `0.75 (arm=${ADAM}, n = 1)`,
    ]);
    await page.locator("#p3 input").check();
    await shows(page, "#differences .key th").toEqual(["gpu_hours", "cells.seed", "commit"]);
    await expectFit(page);
    await page.goBack();
    await shows(page, "#differences .key th").toEqual(["cells.seed"]);
    expect(await page.locator("#p3 input").isChecked()).toBe(false);
  }
});

test("a pruned cell shows its last value and is in no mean, stages have their own tables, and names stay text", async ({
  onDisk,
  open,
}) => {
  const name = `"><img src=x onerror=window.ran=1>\`\${window.ran=1}\\`;
  const cell = (lr, seed, more) => ({
    stage: "search",
    parameters: { lr, [name]: name + lr, seed },
    ...more,
  });
  const pruned = {
    state: "pruned",
    reason: "It was behind.",
    pruned: { metric: "score", step: 12, value: 0.99 },
  };
  const table = tableOf([
    cell("0.0001", "1", { metrics: { score: 0.5, [name]: 1 } }),
    cell("0.0001", "2", { metrics: { score: 0.7, [name]: 2 } }),
    cell("0.01", "1", { metrics: { score: 0.2, [name]: 3 } }),
    cell("0.01", "2", { metrics: { score: 0.4, [name]: 4 }, reusedFrom: 7 }),
    cell("1", "1", { metrics: { score: 0.9, [name]: "NaN" } }),
    cell("1", "2", pruned),
    { name: "report", stage: "report", parameters: {}, metrics: { gap: 0.3 } },
  ]);
  const issue = await onDisk.approve();
  await issue.jobSays("launch");
  await issue.jobSays("results", "gpu_hours=0.5", undefined, hideResults(hiddenOf(table)));
  await issue.jobSays("upload-verification", "verdict=PASS");
  await issue.endRun("success");

  const page = await open(`${onDisk.world.origin}/tasks/1`, { bypassCSP: true });
  await shows(page, ".cells tbody td:nth-child(2)").toEqual([
    "0.5",
    "0.7",
    "0.2",
    "0.4",
    "0.9",
    "0.99 at step 12",
  ]);
  await shows(page, ".cells .best .good").toEqual(["highest", "highest"]);
  expect(await page.locator(".cells").innerText()).toContain("Reused from #7.");
  expect(await page.locator("#answer").innerText()).toContain("Saved: 1 cell pruned; 1 cell reused from #7.");
  const plot = page.locator("#results-sweep figure").first();
  await plot.scrollIntoViewIfNeeded();
  await plot.getByText("lr (log scale)").waitFor();
  await plot.locator("g[fill=none] > circle").hover({ force: true });
  await plot.locator(".tip", { hasText: "0.9, 1 of 2 seeds" }).waitFor();
  await page.getByLabel("Stage", { exact: true }).selectOption("report");
  await shows(page, ".cells tr > :last-child").toEqual(["gap", "0.3"]);
  await page.getByLabel("Stage", { exact: true }).selectOption("search");
  expect([await page.evaluate("window.ran"), await page.locator("main img").count()]).toEqual([undefined, 0]);
  await page.locator(".cells tbody a").last().click();
  await page.locator("#metrics", { hasText: "0.99 at step 12" }).waitFor();
  expect([await page.evaluate("window.ran"), await page.locator("main img").count()]).toEqual([undefined, 0]);
});

test("a search shows its pruned cells' curves and logs, and the stage that confirms its winners", {
  timeout: 900_000,
}, async ({ lab, open }) => {
  withGpus(lab, [{}]);
  const train = `python3 -S - <<'END'
import json, math, os, time
lr, seed = float(os.environ["EPM_CELL_LR"]), int(os.environ.get("EPM_CELL_SEED", 0))
progress = open(os.environ["EPM_PROGRESS"], "a")
for step in range(1, 11):
    loss = abs(math.log10(lr) + 3) + 1 / step + seed / 1000
    print("step", step, flush=True)
    print(json.dumps({"step": step, "total": 10, "loss": loss}), file=progress)
    if step > 1:  # One point is no curve.
        progress.flush()
        time.sleep(0 if seed else 0.25)
json.dump({"loss": loss}, open(os.environ["EPM_OUTPUT_DIR"] + "/results.json", "w"))
END`;
  const goal = { metric: "loss", goal: "min" };
  await lab.run({
    steps: undefined,
    stages: [
      { name: "search", cells: { lr: { log: ["1e-6", "1e-1"] } }, samples: 10, prune: goal },
      { name: "confirm", cells: { seed: [1, 2] }, from: { stage: "search", best: 2, ...goal } },
    ].map((stage) => ({ ...stage, steps: { train } })),
    compare: goal,
  });
  const { cells } = (await epm(lab, ["results", "1", "--json"])).json;
  const pruned = cells.filter(({ state }) => state === "pruned");
  expect(pruned.length).toBeGreaterThan(0);

  const page = await open(`${lab.world.origin}/tasks/1`);
  await shows(page, ".range").toEqual(["4 cells"]);
  expect(await page.locator("#answer").innerText()).toMatch(/Saved: \d+ cells? pruned/);
  await page.getByLabel("Stage", { exact: true }).selectOption("search");
  await shows(page, ".cells .last").toHaveLength(pruned.length);
  await page.locator("#results-curves").scrollIntoViewIfNeeded();
  await expect
    .poll(() => page.locator("#results-curves [stroke-dasharray]").count(), { timeout: 60_000 })
    .toBe(pruned.length);
  expect(await page.locator(".cells .state code").allInnerTexts()).toEqual(pruned.map(() => "loss"));
  await shows(page, "#results-curves li code").toEqual(
    Array(10).fill(expect.stringMatching(/^lr=[\d.e-]+$/)),
  );
  await page.locator("#results-sweep").scrollIntoViewIfNeeded();
  await page.getByText("lr (log scale)").waitFor();
  await expectFit(page);
  await page.locator(".cells tbody a").last().click();
  await shows(page, "#title .status").toEqual(["pruned"]);
  await shows(page, ".log > :first-child span").toEqual(["step 1"]);
});
