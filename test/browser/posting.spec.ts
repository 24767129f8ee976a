import { expect } from "vitest";
import { specBlock } from "../support/texts.ts";
import { press, reaches, settled, test } from "./chromium.ts";

const box = (page) => page.getByRole("textbox", { name: "Comment" });
const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
const said = (issue) => issue.comments.filter(({ actor }) => actor === "maintainer").map(({ body }) => body);

/** At one place, whatever is there by the second click. */
async function clickTwice(page, target, apart) {
  await target.scrollIntoViewIfNeeded();
  const { x, y } = await target.boundingBox();
  await page.mouse.click(x + 20, y + 10);
  await page.waitForTimeout(apart);
  await page.mouse.click(x + 20, y + 10);
}

test.for([
  ["approve", "plan-pending", "running"],
  ["promote", "awaiting-promotion", "done-experiment"],
])(
  "%s is refused until the new version is acknowledged",
  async ([command, before, after], { onDisk, open }) => {
    onDisk.configure({ roles: { interpretation: "builtin" } });
    const issue = await onDisk.file(specBlock({ gpu_hours: 0.1 }));
    if (command === "promote") {
      await issue.comment("approve");
      await issue.finishJob({ a: { score: 0.25 }, b: { score: 0.75 } });
    }
    const page = await open(`${onDisk.world.origin}/tasks/1`);
    if (command === "approve") await issue.update({ body: specBlock({ gpu_hours: 15 }) });
    else await issue.draft.update({ body: `Another first line.\n\n${issue.draft.row.body}` });
    const attempts = [
      () => button(page, command).dblclick(),
      () => clickTwice(page, button(page, command), 450),
      () => button(page, command).press("Enter"),
      () => press(page, "Comment"),
      async () => {
        await page.getByText("Other commands").click();
        await press(page, "/status");
      },
    ];
    for (const attempt of attempts) {
      await attempt();
      await settled(page);
      await button(page, command).press("Enter");
      await settled(page);
      expect([issue.status, await page.locator("#problem").innerText()]).toEqual([
        before,
        expect.stringContaining("has changed"),
      ]);
    }
    await page.getByLabel("I have read the new one").check();
    await press(page, command);
    await reaches(page, after);
    expect(said(issue)).toEqual(["/status", command]);
  },
);

test("a second click does not land on the button that took the first one's place", async ({
  onDisk,
  open,
}) => {
  const issue = await onDisk.issueAt("code-reviewing");
  const page = await open(`${onDisk.world.origin}/tasks/1`);
  await box(page).fill("It leaks.");
  await clickTwice(page, button(page, /^\/review fail/), 450);
  await reaches(page, "implementing");
  await settled(page);
  expect(said(issue)).toEqual(["/review fail It leaks."]);
});

test("half a comment stays through approve, and a refused drop keeps its text beside the reason", async ({
  onDisk,
  open,
}) => {
  const issue = await onDisk.file(specBlock({ cells: { seed: [1, 2] } }));
  const page = await open(`${onDisk.world.origin}/tasks/1`, { viewport: { width: 390, height: 500 } });
  await box(page).fill("Half a");
  await press(page, "approve");
  await reaches(page, "running");
  expect(await box(page).inputValue()).toBe("Half a");

  await page.getByText("Other commands").click();
  for (const [text, reason] of [
    ["seed=1", "CELLS: reason"],
    ["seed=7: it diverges", "No cell matches"],
  ]) {
    await box(page).fill(text);
    await press(page, /^\/drop/);
    const problem = page.locator("#problem", { hasText: reason });
    await problem.waitFor();
    const { y } = await problem.boundingBox();
    expect([await box(page).inputValue(), y >= 0 && y < 500]).toEqual([text, true]);
  }
  expect(said(issue)).toEqual(["approve"]);
});

test("a comment whose reply was lost is not posted again, even after a reload", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const page = await open(`${onDisk.world.origin}/tasks/1`);
  let isLost = false;
  await page.route("**/tasks/1", async (route) => {
    if (isLost || route.request().method() !== "POST") return route.continue();
    isLost = true;
    await route.fetch();
    await route.abort();
  });
  await box(page).fill("Only once");
  await press(page, "Comment");
  await page.locator("#problem", { hasText: "does not answer" }).waitFor();
  await page.reload();
  await press(page, "Comment");
  await expect.poll(() => box(page).inputValue(), { timeout: 30_000 }).toBe("");
  expect(said(issue)).toEqual(["Only once"]);
});
