import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect } from "vitest";
import { rentPool, statuses } from "../support/renting.ts";
import { actAs, overflowOf, press, reaches, seriousFindings, test } from "./chromium.ts";

const PHONE = { viewport: { width: 375, height: 700 } };

test("a newcomer files, approves, overrides and promotes an experiment, all in the browser", {
  timeout: 600_000,
}, async ({ lab, open }) => {
  const page = await open(lab.world.origin);
  await page.getByRole("link", { name: "New issue" }).click();
  await actAs(page, "writer");
  await page.getByLabel("Title").fill("Two spirals");
  const spec = page.getByLabel("Run spec");
  await spec.fill((await spec.inputValue()).replace("ref: main\n", ""));
  await press(page, "File the issue");
  await reaches(page, "plan-pending");

  await actAs(page, "stranger");
  await press(page, "approve");
  await page.locator("#refusals", { hasText: "write access" }).waitFor();
  await actAs(page, "maintainer");
  await press(page, "approve");
  const review = async (verdict, notes) => {
    await press(page, "Push an empty commit");
    await press(page, /^\/ready/);
    await reaches(page, "code-reviewing");
    await page.getByRole("textbox", { name: "Comment" }).fill(notes);
    await press(page, new RegExp(`^/review ${verdict}`));
  };
  for (const round of [1, 2, 3]) await review("fail", `Flaw ${round}`);
  await reaches(page, "blocked");
  expect(await seriousFindings(page)).toEqual([]);
  await press(page, "override-round-4");
  await review("pass", "");

  // From here on the page changes by itself.
  await reaches(page, "awaiting-promotion");
  expect(await page.locator(".rounds").first().locator("tbody td").allInnerTexts()).toEqual([
    "FAIL",
    "FAIL",
    "FAIL",
    "PASS",
  ]);
  expect(await page.locator("#files").textContent()).toMatch(/Verified by hash[\s\S]*results\.json/);
  const figure = page.locator("#results img").first();
  await figure.scrollIntoViewIfNeeded();
  await expect
    .poll(() => figure.evaluate((image) => image.naturalWidth), { timeout: 30_000 })
    .toBeGreaterThan(0);
  await press(page, "promote");
  await reaches(page, "done-experiment");
  await page.getByRole("navigation", { name: "Pages" }).getByText("Clean results").click();
  await page.locator("#low .published img").waitFor();

  await lab.file();
  const result = `/tasks/${lab.issue(1).draft.number}`;
  for (const options of [{ colorScheme: "light" }, { colorScheme: "dark", ...PHONE }]) {
    const other = await open(lab.world.origin, options);
    for (const path of ["/", "/tasks/1", result, "/compute", "/compare?task=1&task=3", "/results", "/new"]) {
      await other.goto(lab.world.origin + path);
      expect([path, await seriousFindings(other), await overflowOf(other)]).toEqual([path, [], 0]);
    }
  }
});

test("a rented machine's kept volume is shown, and discarded only once that is confirmed", {
  timeout: 600_000,
}, async ({ lab, open }) => {
  rentPool(lab);
  const issue = await lab.run({ delivers: ["absent.bin"] });
  const page = await open(lab.world.origin, { colorScheme: "dark", ...PHONE });
  for (const path of ["/compute", "/tasks/1"]) {
    await page.goto(lab.world.origin + path);
    await page.locator("#machines", { hasText: "volume kept" }).waitFor();
    expect([path, await seriousFindings(page), await overflowOf(page)]).toEqual([path, [], 0]);
  }
  await press(page, /^\/discard epm-/);
  expect(issue.comments.filter(({ actor }) => actor === "maintainer")).toEqual([]);
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, /^\/discard epm-/);
  await page.locator("#machines", { hasText: "deleted after" }).waitFor();
  expect(statuses(lab)).toEqual(["TERMINATED"]);
  await issue.runsEnded();
});

test("without script, a plan can still be read and approved", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const page = await open(`${onDisk.world.origin}/tasks/1`, { javaScriptEnabled: false });
  await page.getByLabel("Acting as").selectOption("writer");
  await press(page, "Switch");
  await press(page, "approve");
  await reaches(page, "running");
  expect(issue.card).toContain("approved by writer");
});

test("the keyboard alone finds a task and approves it", async ({ onDisk, open }) => {
  await onDisk.file();
  await (await onDisk.file()).update({ title: "Zebras" });
  const page = await open(onDisk.world.origin);
  const tabTo = async (text) => {
    for (let presses = 0; presses < 20; presses++) {
      await page.keyboard.press("Tab");
      if (text.test(await page.evaluate("document.activeElement.textContent")))
        return page.keyboard.press("Enter");
    }
    throw new Error(`Tab never reached ${text}.`);
  };
  await page.keyboard.type("/zebra");
  expect(page.url()).toMatch(/\?q=zebra$/);
  await page.locator("#w1").waitFor({ state: "detached" });
  await tabTo(/^#\d/);
  await page.waitForURL("**/tasks/2");
  await tabTo(/^approve$/);
  await reaches(page, "running");
});

test("demo --open leaves the dashboard running, with a plan to approve", async ({ open }) => {
  const home = mkdtempSync(join(tmpdir(), "epm-demo-test-"));
  const demo = execa("node", [resolve("dist/cli.js"), "demo", "--open"], {
    env: { HOME: home, TMPDIR: home, BROWSER: "no-such-browser" },
    reject: false,
  });
  try {
    const lines = createInterface({ input: demo.stdout });
    lines.on(
      "line",
      (line) => line.startsWith("The dashboard is at ") && lines.emit("link", line.split(" ").at(-1)),
    );
    const page = await open((await once(lines, "link"))[0]);
    expect(page.url()).not.toContain("key");
    await page.locator("#waiting li", { hasText: "approve" }).waitFor();
    await page.locator("#column-done-experiment").waitFor();
  } finally {
    demo.kill("SIGINT");
    expect((await demo).exitCode).toBe(0);
    rmSync(home, { recursive: true, force: true });
  }
});
