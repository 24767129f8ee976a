import { expect } from "vitest";
import { specBlock } from "../support/texts.ts";
import { bothSites, PHONE, shows, test } from "./chromium.ts";

const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><rect width="30" height="20"/></svg>`;

test("filters are undone by Back, keep Show all, find any word, and say what they ignore", async ({
  onDisk,
  open,
}) => {
  await onDisk.file(`${"Filler. ".repeat(60)}\n\n${specBlock()}\n\nZebras come last.`);
  await onDisk.approve();
  for (const url of await bothSites(onDisk, "/", "index.html")) {
    const page = await open(`${url}?all=1&status=runing`);
    await shows(page, "#table .number").toEqual(["#1", "#2"]);
    expect(await page.locator("#ignored").innerText()).toContain("no status “runing”");
    await page.getByRole("combobox", { name: "Status" }).selectOption("running");
    await shows(page, "#table .number").toEqual(["#2"]);
    expect(page.url()).toBe(`${url}?status=running&all=1`);
    await page.goBack();
    await shows(page, "#table .number").toEqual(["#1", "#2"]);
    await page.getByRole("searchbox").pressSequentially("zebras");
    await shows(page, "#table .number").toEqual(["#1"]);
    await page.goBack();
    await shows(page, "#table .number").toEqual(["#1", "#2"]);
    expect(await page.getByRole("searchbox").inputValue()).toBe("");
  }
});

test("every kind of figure is a thumbnail that links, and clean results can be searched", async ({
  onDisk,
  open,
}) => {
  const figure = `${onDisk.world.origin}/${onDisk.world.fullName}/blob/${await onDisk.push("figures", { "a.svg": SVG })}/a.svg`;
  const bodies = [
    `![plain](${figure})`,
    `![titled](${figure} "A title")`,
    `<img width="300" src="${figure}">`,
    `![named][f]\n\n[f]: ${figure}`,
    '```mermaid\nxychart-beta\n  x-axis [A, B]\n  y-axis "mean" 0 --> 2\n  bar [1, 2]\n```\n\nZebras',
  ];
  for (const body of bodies)
    await onDisk.call("writer", "POST", "/issues", {
      title: "It works (LOW confidence)",
      body,
      labels: ["clean-results"],
    });
  for (const url of await bothSites(onDisk, "/results", "results.html")) {
    const page = await open(url);
    expect(await page.locator("a.thumbnail > :is(img, svg)").count()).toBe(bodies.length);
    await page.waitForFunction(() => [...document.images].every((image) => image.naturalWidth === 30));
    await page.getByRole("searchbox").fill("zebra");
    await shows(page, "#found").toEqual(["1 result"]);
    await page.locator("a.thumbnail:visible").click();
    await page.locator("h1", { hasText: "#5" }).waitFor();
  }
});

test("on a phone, Compute has every number in view, and a file's path has a line to itself", async ({
  lab,
  open,
}) => {
  const path = "evaluation/held-out/per-example-scores.json";
  await lab.run({
    steps: { run: `cd "$EPM_OUTPUT_DIR" && mkdir -p ${path.replace(/[^/]*$/, "")} && echo 1 > ${path}` },
    delivers: [path],
  });
  const page = await open(`${lab.world.origin}/compute`, PHONE);
  const edges = await page
    .locator("td.amount")
    .evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().right));
  expect([edges.length > 8, edges.filter((edge) => edge > 390)]).toEqual([true, []]);
  await page.goto(`${lab.world.origin}/tasks/1`);
  expect((await page.locator("#files td", { hasText: "per-example" }).boundingBox()).width).toBeGreaterThan(
    300,
  );
});
