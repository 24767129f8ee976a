import { expect } from "vitest";
import { specBlock } from "../support/texts.ts";
import { expectFit, PHONE, press, reaches, settled, shows, test } from "./chromium.ts";

test("a mistyped spec is mended in place, at the box's own line numbers", async ({ onDisk, open }) => {
  const around = (spec) => `Some words.\n\nAnd more.\n\n${spec}\n\nA last line.`;
  const issue = await onDisk.file(around(specBlock().replace("delivers", "delivres")));
  const page = await open(`${onDisk.world.origin}/tasks/1`, PHONE);
  await page.locator("#next").getByRole("link", { name: "Edit the spec" }).click();
  const spec = page.getByLabel("Run spec");
  const text = await spec.inputValue();
  const line = text.split("\n").indexOf("delivres:") + 1;
  await shows(page, "#findings li b").toEqual([`Line ${line}`]);
  await spec.fill(`# One more line\n${text}`);
  await shows(page, "#findings li b").toEqual([`Line ${line + 1}`]);
  expect(await page.locator(".lines .contradicted").textContent()).toBe("delivres:");
  await press(page, "Save");
  await page.locator("#problem", { hasText: "nothing was saved" }).waitFor();
  await expectFit(page);

  await spec.fill(text.replace("delivres", "delivers"));
  await press(page, "Save");
  await reaches(page, "plan-pending");
  expect(issue.row.body).toBe(around(specBlock()));
});

test("an edit does not replace a newer one unseen, even after a reload", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const page = await open(`${onDisk.world.origin}/tasks/1/edit`);
  const spec = page.getByLabel("Run spec");
  await spec.fill((await spec.inputValue()).replace("gpu_hours: 1", "gpu_hours: 2"));
  await issue.update({ body: `Their words.\n\n${specBlock({ gpu_hours: 3 })}` });
  await page.reload();
  for (const _ of [1, 2]) {
    await press(page, "Save");
    await page.locator("#problem", { hasText: "Nothing was saved" }).waitFor();
  }
  await shows(page, "#conflict ins").toEqual(["+ gpu_hours: 3"]);
  expect(issue.row.body).toContain("gpu_hours: 3");
  await settled(page);
  await page.getByLabel("I have read it").check();
  await press(page, "Save");
  await reaches(page, "plan-pending");
  expect(issue.row.body).toBe(`Their words.\n\n${specBlock({ gpu_hours: 2 })}`);
});

test("a draft is edited beside its preview, keeps its source, and is promoted from its own page", async ({
  onDisk,
  open,
}) => {
  onDisk.configure({ roles: { interpretation: "builtin" } });
  const issue = await onDisk.approve();
  await issue.finishJob({ a: { score: 0.25 }, b: { score: 0.75 } });
  const page = await open(`${onDisk.world.origin}/tasks/2`, PHONE);
  await page.locator("#next").getByRole("link", { name: "Edit the draft" }).click();
  const box = page.getByLabel("Write-up");
  const text = await box.inputValue();
  expect(text).not.toContain("<!--");
  const saying = (words) => text.replace("**Main takeaways:**\n", `$&\n${words}\n`);
  await box.fill(saying("The score of arm b is 0.99, and {{ score arm=a }} is that of a."));
  await shows(page, "#preview mark.contradicted").toEqual(["0.99"]);
  expect(await page.locator("#preview").innerText()).toContain("and 0.25 is that of a");
  expect(await page.locator(".lines .contradicted").textContent()).toContain("0.99");
  await box.fill(saying("Something came out at 0.75, and {{ score arm=a }} is that of a."));
  await shows(page, "#preview mark.unconfirmed").toEqual(["0.75"]);
  await expectFit(page);
  await press(page, "Save");
  await shows(page, "#description mark").toEqual(["0.75"]);
  expect(issue.draft.row.body).toMatch(
    /-->0\.25<!--\/--> is that of a[\s\S]*<!-- epm-source 1 result after 0 -->$/,
  );

  await issue.draft.update({ title: `Another ${issue.draft.row.title}` });
  await press(page, "promote");
  await page.locator("#problem", { hasText: "has changed" }).waitFor();
  await settled(page);
  await page.getByLabel("I have read the new one").check();
  await press(page, "promote");
  await page.locator("#title .label", { hasText: /^clean-results$/ }).waitFor();
  expect([issue.status, await page.locator("main").innerText()]).toEqual([
    "done-experiment",
    expect.not.stringMatching(/edit (the|this) draft/i),
  ]);
});
