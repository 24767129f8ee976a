import { pathToFileURL } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { expect } from "vitest";
import { serving } from "../dashboard/serving.ts";
import { epm } from "../support/cli.ts";
import { seriousFindings, test } from "./chromium.ts";

test("a static site searches and filters, from a file and under a sub-path", async ({ onDisk, open }) => {
  await (await onDisk.file()).update({ title: "Zebras" });
  await onDisk.approve();
  await epm(onDisk, ["dashboard", "--out", onDisk.path("www/lab/site")]);
  await serving(new Hono().use(serveStatic({ root: onDisk.path("www") })), async (origin) => {
    for (const index of [pathToFileURL(onDisk.path("www/lab/site/index.html")).href, `${origin}/lab/site/`]) {
      const page = await open(`${index}?status=running`);
      const listed = () => page.locator("#table .number:visible").allInnerTexts();
      expect(await listed()).toEqual(["#2"]);
      await page.getByRole("combobox", { name: "Status" }).selectOption("");
      await page.getByRole("searchbox").fill("zebra");
      expect([await listed(), page.url()]).toEqual([["#1"], `${index}?q=zebra`]);
      await page.locator("#w1 a").click();
      await page.locator("#track").waitFor();
      expect([await page.locator("form").count(), await seriousFindings(page)]).toEqual([0, []]);
    }
  });
});
