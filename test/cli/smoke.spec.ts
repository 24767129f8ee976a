import { expect } from "vitest";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";

async function smoke(lab, ...more) {
  const { exitCode, json, text } = await epm(lab, ["doctor", "--json", "--smoke", ...more]);
  return {
    exitCode,
    text,
    links: Object.fromEntries((json?.checks ?? []).map((check) => [check.link, check])),
  };
}

test.for(["app", "actions"])(
  "with the host %s, every link works, and one archived issue is left",
  async (host, { lab }) => {
    lab.hasEngineWorkflow = host === "actions";
    lab.configure({ host });
    await lab.restart();
    const { exitCode, text, links } = await smoke(lab);
    expect([exitCode, Object.keys(links).length], text).toEqual([0, 12]);
    expect(Object.values(links).filter(({ result }) => result !== "ok")).toEqual([]);
    expect(text).toMatch(/^This creates/);
    expect(lab.world.issues.all()).toMatchObject([
      { labels: expect.arrayContaining(["status:archived"]), closedAt: expect.any(Number), lock: null },
    ]);
  },
);

test("a store that cannot be written to is named, with what to do", async ({ lab }) => {
  lab.write("file");
  lab.configure({ stores: { disk: { directory: lab.path("file/store") } } });
  const { exitCode, links } = await smoke(lab);
  expect([exitCode, links.runner.result, links.store.result, lab.issue(1).status]).toEqual([
    1,
    "ok",
    "unknown",
    "archived",
  ]);
  expect(links.job).toMatchObject({ result: "problem", message: expect.stringContaining("file/store") });
});

test("a job that no runner takes is cancelled, and the labels are named", async ({ onDisk }) => {
  const { exitCode, links } = await smoke(onDisk, "--timeout", "0.05");
  expect([exitCode, links.runner.fix]).toEqual([1, expect.stringContaining("self-hosted, gpu, h100")]);
  expect(onDisk.issue(1).runs).toMatchObject([{ conclusion: "cancelled" }]);
});

test("an unknown pool creates nothing", async ({ onDisk }) => {
  const { exitCode, text } = await smoke(onDisk, "nowhere");
  expect([exitCode, text, onDisk.world.issues.all()]).toEqual([1, expect.stringContaining("no pool"), []]);
});
