import { expect } from "vitest";
import { Catalog } from "../../src/dashboard/catalog.ts";
import { Exports } from "../../src/dashboard/exports.ts";
import { createDashboard } from "../../src/dashboard/server.ts";
import { createClient, repositoryOf } from "../../src/github/client.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { readFileBytes } from "../../src/github/repository/read-file.ts";
import { test } from "../support/lab.ts";
import { serving } from "./serving.ts";
import { Visitor } from "./visitor.ts";

function repositoryIn({ world }) {
  const token = async () => world.tokens.writer;
  const client = createClient({ baseUrl: world.origin, token, clock: world.clock, limits: NO_WRITE_LIMITS });
  return repositoryOf(client, world.fullName);
}

test("a refresh reads only the issues that changed, and a new config needs no read", async ({ parked }) => {
  const issues = [await parked.file(), await parked.file(), await parked.file()];
  const catalog = new Catalog(repositoryIn(parked));
  const reads = async () => {
    parked.pass(0.1);
    const before = parked.local.api.requests.length;
    await catalog.refresh();
    return parked.local.api.requests.length - before - 1;
  };
  expect([await reads(), await reads()]).toEqual([3, 0]);
  await issues[1].comment("archive");
  expect([await reads(), await reads()]).toEqual([1, 0]);
  expect(catalog.tasks.get(2).status).toBe("archived");
  parked.configure({ caps: { plan: 5 } });
  expect(await reads()).toBe(0);
  expect(catalog.tasks.get(1).folded.policy.config.caps.plan).toBe(5);
});

test("a figure of over 1 MB is fetched raw, byte for byte", async ({ parked }) => {
  const bytes = Buffer.from([0x89, 0xff, 0xfe, 0x00]);
  parked.local.api.intercept = async (call) =>
    call.req.header("accept").includes("raw")
      ? call.body(bytes, 200, { "content-type": "application/vnd.github.raw; charset=utf-8" })
      : call.json({ type: "file", encoding: "none", content: "", size: 2_000_000 });
  expect(await readFileBytes(repositoryIn(parked), "abc1234", "a.png", 5_000_000)).toEqual(bytes);
  expect(await readFileBytes(repositoryIn(parked), "abc1234", "a.png", 1_000_000)).toBeNull();
});

test("an export holds no figures, so a served one links to them", async () => {
  const figure = "https://github.com/lab/work/blob/abc1234/loss.png";
  const source = new Exports();
  const issue = {
    number: 1,
    url: "https://github.com/lab/work/issues/1",
    body: `![Loss](${figure})`,
    comments: [],
  };
  source.add(JSON.stringify(issue), "1.json");
  await serving(
    createDashboard({ source, key: "the-key", isOwnUser: async () => true }).routes,
    async (origin) => {
      const page = await new Visitor(origin).open("/tasks/1");
      expect([page.texts("#description img"), page.texts(`#description [href="${figure}"]`)]).toEqual([
        [],
        ["Image: Loss"],
      ]);
    },
  );
});
