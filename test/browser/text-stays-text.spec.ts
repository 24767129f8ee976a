import { pathToFileURL } from "node:url";
import { Hono } from "hono";
import { expect } from "vitest";
import { serving } from "../dashboard/serving.ts";
import { epm } from "../support/cli.ts";
import { marker, specBlock } from "../support/texts.ts";
import { test } from "./chromium.ts";

const SHORT = `"'><img src=x onerror=window.ran=1>`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20" onload="window.ran=1"><script>window.ran=1</script><rect width="30" height="20"/></svg>`;

test("script in a title, body, marker, label or figure does not run, even with the CSP off", async ({
  onDisk,
  open,
}) => {
  const asked = [];
  const elsewhere = new Hono().all("*", (call) => call.text(String(asked.push(call.req.url))));
  await serving(elsewhere, async (other) => {
    const commit = await onDisk.push("figures", { "a.svg": SVG });
    const text = [
      `${SHORT} </textarea></title><script>window.ran=1</script>`,
      '<a href="javascript:window.ran=1">click</a> [click](javascript:window.ran=1)',
      "<details open ontoggle=window.ran=1><summary>s</summary></details><svg onload=window.ran=1>",
      `<iframe srcdoc="<script>parent.ran=1</script>"></iframe><form action="${other}"><button>approve</button></form>`,
      `<style>@import "${other}/a.css";</style><meta http-equiv="refresh" content="0;${other}"><base href="${other}">`,
      `![remote](${other}/a.png) <img src="${other}/b.png" srcset="${other}/c.png">`,
      `![own](${onDisk.world.origin}/${onDisk.world.fullName}/blob/${commit}/a.svg)`,
    ].join("\n\n");
    const issue = await onDisk.file(`${text}\n\n${specBlock()}`, { labels: ["type:experiment", SHORT] });
    const title = `</title>${SHORT}<script>window.ran=1</script>`;
    await issue.update({ title });
    for (const said of [
      text,
      marker("plan", text, `v1 a="${SHORT.slice(3, -1)}"`),
      marker("note", text),
      `/ready ${SHORT}`,
    ])
      await issue.comment(said);
    await issue.label(`status:${SHORT}`);
    await onDisk.call("writer", "POST", "/issues", {
      title: `${title} (LOW confidence)`,
      body: text,
      labels: ["clean-results"],
    });
    await epm(onDisk, ["dashboard", "--out", onDisk.path("site")]);

    const served = [
      "/",
      `/?q=${encodeURIComponent(SHORT)}`,
      "/results",
      "/compute",
      "/tasks/2",
      "/tasks/1",
    ].map((path) => onDisk.world.origin + path);
    const written = ["index", "results", "task-2", "task-1"].map(
      (name) => pathToFileURL(onDisk.path(`site/${name}.html`)).href,
    );
    for (const [urls, bypassCSP] of [
      [served, true],
      [written, true],
      [served, false],
      [written, false],
    ]) {
      const page = await open(urls[0], { bypassCSP });
      for (const url of urls) {
        await page.goto(url);
        await page.evaluate(
          `for (const one of document.querySelectorAll("details")) one.open = true; for (const one of document.images) one.loading = "eager"`,
        );
        await page.waitForFunction(() => [...document.images].every((image) => image.naturalWidth === 30));
        const planted =
          "body :is(script, style, iframe, meta, base, [onerror], [ontoggle], [href^=javascript]), .prose :is(form, button)";
        expect([url, await page.evaluate("window.ran"), await page.locator(planted).count()]).toEqual([
          url,
          undefined,
          0,
        ]);
      }
      expect(await page.locator("h1").innerText()).toBe(`${title} #1`);
      expect(await page.locator("#title .label").allInnerTexts()).toContain(SHORT);
      await page.goto(await page.locator("#description img").evaluate((image) => image.src));
      expect(await page.evaluate("window.ran")).toBeUndefined();
    }
  });
  expect(asked).toEqual([]);
});

test("another page's form cannot approve", async ({ onDisk, open }) => {
  const issue = await onDisk.file();
  const form = `<form method="post" action="${onDisk.world.origin}/tasks/1"><input name="as" value="maintainer"><input name="text" value="archive"><button>Go</button></form>`;
  await serving(
    new Hono().get("/", (call) => call.html(form)),
    async (other) => {
      const page = await open(`${onDisk.world.origin}/?key=${onDisk.local.dashboardKey}`);
      await page.goto(other);
      await page.getByRole("button").click();
      await page.getByText("Requests from other origins are refused.").waitFor();
    },
  );
  expect(issue.status).toBe("plan-pending");
});
