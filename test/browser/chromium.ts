import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { afterAll, expect } from "vitest";
import { epm } from "../support/cli.ts";
import { test as withLab } from "../support/lab.ts";
import { launchChromium } from "./launch.ts";

const browser = await launchChromium();
afterAll(() => browser.close());

/** `open` gives a new page. A test fails if one of them throws, breaks its CSP or asks another host for anything. */
export const test = withLab.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest finds a fixture's dependencies by this pattern.
  open: async ({}, use) => {
    const [contexts, faults] = [[], []];
    await use(async (url, options = {}) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      context.setDefaultTimeout(90_000);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
      page.on(
        "request",
        (request) =>
          /^(?:http:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url()) || faults.push(request.url()),
      );
      await page.goto(url);
      return page;
    });
    for (const context of contexts) await context.close();
    expect(faults).toEqual([]);
  },
});

/** Buttons do nothing for a moment after a post, and after they have changed. */
export function settled(page) {
  return page.locator("html:not(.sending)").waitFor();
}

export async function press(page, name) {
  await settled(page);
  await page.getByRole("button", { name, exact: typeof name === "string" }).click();
}

/** The address of a page on the server, and in a static site that is written now. */
export async function bothSites(lab, served, written) {
  const { exitCode, text } = await epm(lab, ["dashboard", "--out", lab.path("site")]);
  expect([exitCode, text]).toEqual([0, expect.stringMatching(/^Wrote/)]);
  return [lab.world.origin + served, pathToFileURL(lab.path(`site/${written}`)).href];
}

export function shows(page, selector) {
  return expect.poll(() => page.locator(`${selector}:visible`).allInnerTexts(), { timeout: 60_000 });
}

export const PHONE = { viewport: { width: 390, height: 800 } };

/** Nothing is wider than the window, and axe finds nothing serious. */
export async function expectFit(page) {
  expect([page.url(), await seriousFindings(page), await overflowOf(page)]).toEqual([page.url(), [], 0]);
}

export function reaches(page, status) {
  return page.locator(`#title .s-${status}`).waitFor();
}

export async function actAs(page, person) {
  await page.getByLabel("Acting as").selectOption(person);
  await page.locator(`main [name=as][value=${person}]`).waitFor({ state: "attached" });
}

/** What axe finds that is serious or critical, with everything unfolded. */
export async function seriousFindings(page) {
  // Buttons are faint while they do nothing.
  await settled(page);
  await page.evaluate(
    `for (const details of document.querySelectorAll("details")) details.open = true; ${axe.source}`,
  );
  const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ html }) => `${page.url()} ${id}: ${html.slice(0, 200)}`),
    );
}

export function overflowOf(page) {
  return page.evaluate("document.documentElement.scrollWidth - innerWidth");
}
