import { once } from "node:events";
import { request } from "node:http";
import { expect } from "vitest";
import { Exports } from "../../src/dashboard/exports.ts";
import { ownerIn } from "../../src/dashboard/guard.ts";
import { createDashboard } from "../../src/dashboard/server.ts";
import { test } from "../support/lab.ts";
import { serving } from "./serving.ts";
import { Visitor } from "./visitor.ts";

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
  await serving(routes, async (origin) => {
    expect([(await fetch(origin)).status, (await fetch(`${origin}/?key=not-key`)).status]).toEqual([
      401, 401,
    ]);
    const cookie = (await fetch(`${origin}/?key=the-key`, { redirect: "manual" })).headers.get("set-cookie");
    expect(cookie).toContain("HttpOnly");
    expect((await new Visitor(origin, cookie.split(";")[0]).open("/")).text("h1")).toBe("All tasks");
  });
  const line = (state, uid) =>
    `  7: 0100007F:C350 0100007F:1F90 ${state} 00000000:00000000 00:00000000 00000000  ${uid}  0 99`;
  expect([ownerIn(line("01", 1001), 50_000, 8080), ownerIn(line("01", 1001), 8080, 50_000)]).toEqual([
    1001,
    null,
  ]);
  expect(ownerIn(line("06", 0), 50_000, 8080)).toBeNull();
});
