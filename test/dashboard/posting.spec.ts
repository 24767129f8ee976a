import { once } from "node:events";
import { createServer, request } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { expect } from "vitest";
import { closeServer, listenOn } from "../../src/app/http.ts";
import { Exports } from "../../src/dashboard/exports.ts";
import { ownerIn } from "../../src/dashboard/guard.ts";
import { createDashboard } from "../../src/dashboard/server.ts";
import { test } from "../support/lab.ts";
import { marker, specBlock } from "../support/texts.ts";
import { Visitor } from "./visitor.ts";

const saidBy = (issue, person) =>
  issue.comments.filter(({ actor }) => actor === person).map(({ body }) => body);

test("approve is not posted for a plan that the page did not show", async ({ parked }) => {
  const issue = await parked.file();
  const visitor = Visitor.at(parked);
  const stale = await visitor.open("/tasks/1");
  await issue.update({ body: specBlock({ steps: { run: "something else" } }) });
  for (const fields of [
    { say: "approve", text: "Fine." },
    { text: "approve" },
    { text: marker("approval") },
  ]) {
    const page = await stale.send(fields);
    expect([page.status, page.text("#problem")]).toEqual([
      422,
      expect.stringContaining("The plan has changed"),
    ]);
    expect(page.text("#text")).toMatch(/Fine\.|approv/);
  }

  // The bot has yet to see this one, and would take an approval below it for its own.
  const shown = await visitor.open("/tasks/1");
  const held = await parked.withoutWebhooks(() => issue.comment(marker("plan", specBlock({ gpu_hours: 4 }))));
  expect((await shown.send({ say: "approve" })).status).toBe(422);
  expect(saidBy(issue, "maintainer")).toEqual([]);

  await parked.deliver(...held);
  expect((await stale.send({ text: "A remark decides nothing." })).status).toBe(200);
  await (await visitor.open("/tasks/1")).send({ say: "approve", text: "Fine." });
  expect([issue.status, saidBy(issue, "maintainer").at(-1)]).toEqual(["running", "approve\n\nFine."]);
});

test("a verdict is not posted for a commit that the page did not show", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  const stale = await Visitor.at(parked).open("/tasks/1");
  await issue.submit();
  expect((await stale.send({ say: "/review pass" })).text("#problem")).toContain("Something newer");
  expect(issue.status).toBe("code-reviewing");
});

test("buttons take their arguments from the box, and post the markers that are awaited", async ({
  parked,
}) => {
  parked.configure({ roles: { gate: "manual" } });
  const issue = await parked.file(
    specBlock({ variants: { small: { gpu_hours: 1 }, big: { gpu_hours: 90 } } }),
  );
  let page = await Visitor.at(parked).open("/tasks/1");
  expect(page.buttons().slice(0, 3)).toEqual(["gate RUN", "gate MODIFY", "gate SKIP"]);
  page = await page.send({ say: "gate RUN", text: "Worth it." });
  expect(page.buttons().slice(0, 2)).toEqual(["approve small", "approve-large big"]);
  page = await page.send({ say: "approve small" });
  expect(issue.status).toBe("running");

  expect((await page.send({ say: "extend" })).text("#problem")).toContain("Write that first");
  expect((await page.send({ say: "extend", text: "a lot" })).text("#problem")).toContain("would not read");
  expect((await page.send({ say: "promote" })).text("#problem")).toContain("no longer applies");
  expect((await page.send({ text: " " })).text("#problem")).toContain("Write something");
  expect((await page.send({ text: "x".repeat(70_000) })).text("#problem")).toContain("70,000");
  await Promise.all([1, 2].map(() => page.send({ say: "extend", text: "2" })));
  expect(saidBy(issue, "maintainer").slice(1)).toEqual(["approve small", "extend 2"]);
});

test("when GitHub refuses or is away, the text is kept and the pages stay", async ({ parked }) => {
  const issue = await parked.file();
  const visitor = Visitor.at(parked);
  const [task, form] = [await visitor.open("/tasks/1"), await visitor.open("/new")];
  parked.local.api.intercept = async (call, next) =>
    call.req.method === "POST" && call.req.path.includes("/issues")
      ? call.json({ message: "Locked" }, 403)
      : next();
  const text = "</textarea><b>An hour's thinking";
  const refused = await task.send({ text });
  expect([refused.status, refused.text("#problem")]).toEqual([502, expect.stringContaining("Locked")]);
  expect(refused.source).toContain("&lt;/textarea&gt;&lt;b&gt;An hour&#39;s thinking</textarea>");
  const unfiled = await form.send({ title: "Mine", type: "infra", text: "Kept too" });
  expect([unfiled.status, unfiled.text("#issue-text")]).toEqual([502, "Kept too"]);

  await issue.update({ title: "Renamed" });
  parked.local.api.intercept = async (call) => call.json({ message: "Bad credentials" }, 401);
  const list = await visitor.open("/");
  expect([list.text("#caveat"), list.text("#t1")]).toEqual([
    expect.stringContaining("Bad credentials"),
    expect.stringContaining("#1"),
  ]);
});

test("no other page can post or read, and no token is in a page", async ({ parked }) => {
  const issue = await parked.file();
  const visitor = Visitor.at(parked);
  const statusWith = async (method, headers, path = "/tasks/1") => {
    const sent = request(visitor.origin + path, { method, headers });
    const [response] = await once(
      sent.end(method === "POST" ? "as=maintainer&text=archive" : undefined),
      "response",
    );
    return response.resume().statusCode;
  };
  const { port } = new URL(visitor.origin);
  const rebound = { host: `rebound.example:${port}`, origin: `http://rebound.example:${port}` };
  for (const headers of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }, rebound])
    for (const path of ["/tasks/1", "/new", "/act-as"])
      expect(await statusWith("POST", headers, path)).toBe(403);
  expect(await statusWith("GET", { host: rebound.host })).toBe(403);
  expect(await statusWith("GET", { "sec-fetch-site": "same-site", "sec-fetch-dest": "image" })).toBe(403);
  expect(await statusWith("GET", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" })).toBe(200);
  expect(issue.status).toBe("plan-pending");

  for (const path of ["/", "/tasks/1", "/compute", "/results", "/new"]) {
    const response = await visitor.fetch(path);
    expect(response.headers.get("content-security-policy")).toMatch(
      /^default-src 'none';(?!.*unsafe).*frame-ancestors 'none'/,
    );
    expect(await response.text()).not.toMatch(/ghp_|<style| style=|<script>/);
  }
  const commit = await parked.push("figures", { "a.svg": "<svg/>", "page.html": "<p>" });
  const statusOf = async (path) => (await visitor.fetch(path)).status;
  expect(await statusOf(`/files/${commit}/a.svg`)).toBe(200);
  for (const path of [
    `${commit}/page.html`,
    "main/a.svg",
    `${commit}/x%2F..%2Fa.svg`,
    `${commit}/absent.png`,
  ])
    expect(await statusOf(`/files/${path}`)).toBe(404);

  const app = new URL(parked.local.app.webhookUrl).origin;
  for (const path of ["/", "/tasks/1", "/compute", "/assets/app.js"])
    expect(await (await fetch(app + path)).text()).not.toMatch(/All tasks|epm-theme/);
});

test("another user of the machine needs the key", async () => {
  const { routes } = createDashboard({ source: new Exports(), key: "the-key", isOwnUser: async () => false });
  const server = createServer(getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  const origin = await listenOn(server, "127.0.0.1", 0);
  try {
    expect([(await fetch(origin)).status, (await fetch(`${origin}/?key=not-key`)).status]).toEqual([
      401, 401,
    ]);
    const cookie = (await fetch(`${origin}/?key=the-key`, { redirect: "manual" })).headers.get("set-cookie");
    expect(cookie).toContain("HttpOnly");
    expect((await new Visitor(origin, cookie.split(";")[0]).open("/")).text("h1")).toBe("All tasks");
  } finally {
    await closeServer(server);
  }
  const line = (state, uid) =>
    `  7: 0100007F:C350 0100007F:1F90 ${state} 00000000:00000000 00:00000000 00000000  ${uid}  0 99`;
  expect([ownerIn(line("01", 1001), 50_000, 8080), ownerIn(line("01", 1001), 8080, 50_000)]).toEqual([
    1001,
    null,
  ]);
  expect(ownerIn(line("06", 0), 50_000, 8080)).toBeNull();
});
