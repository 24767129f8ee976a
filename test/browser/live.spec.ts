import { expect } from "vitest";
import { specBlock } from "../support/texts.ts";
import { press, reaches, settled, test } from "./chromium.ts";

const box = (page) => page.getByRole("textbox", { name: "Comment" });

test("an update keeps half-written text, the caret and what is unfolded", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const first = await issue.comment("The first remark.\n\nIts **second** paragraph.");
  await onDisk.withoutWebhooks(() => {
    for (let index = 0; index < 45; index++) onDisk.world.addComment("writer", 1, `Remark ${index}`);
  });
  const page = await open(`${onDisk.world.origin}/tasks/1`);
  await page.locator(`#issuecomment-${first} > summary`).click();
  const fetched = page.locator(`#issuecomment-${first} strong`);
  await fetched.waitFor();
  await page.getByText("Other commands").click();
  await box(page).fill("Half thought");
  for (let steps = 0; steps < 7; steps++) await page.keyboard.press("ArrowLeft");

  // Archiving moves the composer to the foot of the page.
  for (const [said, status] of [
    ["approve", "running"],
    ["archive", "archived"],
  ]) {
    await issue.comment(said);
    await reaches(page, status);
    await page.keyboard.type(`${status} `);
  }
  expect(await box(page).inputValue()).toBe("Half running archived thought");
  expect([await fetched.isVisible(), await page.locator("#commands dl").isVisible()]).toEqual([true, true]);
  await page.reload();
  expect(await box(page).inputValue()).toBe("Half running archived thought");
});

test("a plan that changes under an open page is not approved until its reader says so", async ({
  onDisk,
  open,
}) => {
  const issue = await onDisk.file();
  const page = await open(`${onDisk.world.origin}/tasks/1`);
  await issue.update({ body: specBlock({ gpu_hours: 4 }) });
  await page.locator("#outdated", { hasText: "The plan has changed" }).waitFor();
  await press(page, "approve");
  await page.locator("#problem", { hasText: "Nothing was posted" }).waitFor();
  expect(issue.status).toBe("plan-pending");

  await issue.update({ body: specBlock({ gpu_hours: 3 }) });
  await page.locator("#plan > header", { hasText: "3 GPU-hours" }).waitFor();
  await settled(page);
  await page.getByLabel("I have read the new one").check();
  await press(page, "approve");
  await reaches(page, "running");

  await press(page, "abort");
  expect(issue.status).toBe("running");
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, "abort");
  await reaches(page, "blocked");
});

test("a post that fails keeps its text, and one that arrives clears it", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const page = await open(`${onDisk.world.origin}/tasks/1`);
  await box(page).fill("Worth keeping");
  await page.context().setOffline(true);
  await press(page, "Comment");
  await page.locator("#problem", { hasText: "does not answer" }).waitFor();
  await page.locator("#caveat", { hasText: "out of date" }).waitFor();
  await page.context().setOffline(false);
  await page.locator("#caveat .banner").waitFor({ state: "detached" });
  await settled(page);
  await box(page).press("Control+Enter");
  await page.locator(".timeline", { hasText: "Worth keeping" }).waitFor();
  expect([await box(page).inputValue(), issue.comments.at(-1).body]).toEqual(["", "Worth keeping"]);
});

test("the list keeps its filter through an update and a reload, and the theme is remembered", async ({
  onDisk,
  open,
}) => {
  await onDisk.approve();
  const page = await open(onDisk.world.origin);
  await page.getByRole("combobox", { name: "Status" }).selectOption("plan-pending");
  await page.getByText("No task matches").waitFor();
  await onDisk.file();
  await page.locator("#w2").waitFor();
  const paper = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await paper();
  await press(page, /light and dark/);
  await page.reload();
  expect([await page.locator("#table .number:visible").allInnerTexts(), await paper()]).toEqual([
    ["#2"],
    expect.not.stringContaining(light),
  ]);
});
