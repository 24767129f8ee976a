import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { readSettings } from "../../src/app/settings.ts";
import { isDispatch } from "../support/faults.ts";
import { expectIsolation } from "../support/isolation.ts";
import { metric, planned, serve } from "../support/serve.ts";
import { Tenant } from "../support/tenant.ts";
import { test, until } from "../support/tenants.ts";

test("a throttled installation delays no other", async ({ github }) => {
  await expectIsolation(github, [await github.app()]);
});

test("/healthz and /metrics answer anyone, and name nobody", async ({ github }) => {
  const app = await github.app();
  const number = github.ours.file();
  await until(() => github.ours.status(number) === "plan-pending" && app.engine.queue.isIdle);
  expect(await (await fetch(`${app.url}/healthz`)).json()).toEqual({ status: "ok" });
  expect(await metric(app, 'epm_reconciles_total{outcome="done"}')).toBeGreaterThan(0);
  expect(await metric(app, 'epm_webhooks_total{event="issues"}')).toBeGreaterThan(0);
  expect(await metric(app, 'epm_github_calls_total{kind="write",status="201"}')).toBe(
    github.ours.world.comments(number).length,
  );
  expect(await (await fetch(`${app.url}/metrics`)).text()).not.toMatch(
    /\bours|theirs|experiments|writer|#\d/,
  );
  expect((await fetch(`${app.url}/elsewhere`)).status).toBe(404);
});

test("with a token, /metrics needs it and /healthz does not", async ({ github }) => {
  const { url } = await github.app({ metricsToken: "for-prometheus" });
  const status = async (path, token) =>
    (await fetch(url + path, { headers: { authorization: `Bearer ${token}` } })).status;
  expect([
    await status("/metrics", "other"),
    await status("/metrics", "for-prometheus"),
    await status("/healthz", "other"),
  ]).toEqual([401, 200, 200]);
});

test("SIGTERM lets a running reconcile finish, and the log holds no secret", async ({ github }) => {
  const { ours } = github;
  const number = await planned(github);
  const app = await serve(github, { LOG_LEVEL: "trace" });
  github.deliverTo(app);
  const stalled = ours.stall(isDispatch);
  ours.say(number, "approve");
  await stalled;
  app.child.kill("SIGTERM");
  await until(() => app.log.some(({ msg }) => msg === "Draining"));
  await expect(fetch(`${app.url}/healthz`)).rejects.toThrow();
  ours.release();
  expect((await app.child).exitCode).toBe(0);
  expect([ours.runs.length, ours.said(number, "Status: `running`").length]).toEqual([1, 1]);
  expect(app.log.at(-1)).toMatchObject({ level: "info", msg: "Drained" });
  expect(JSON.stringify(app.log)).not.toMatch(/ghs_|PRIVATE KEY|a secret for tests/);
});

test("draining gives up on a rate limit", async ({ github }) => {
  const app = await serve(github, { EPM_DRAIN_SECONDS: "1" });
  github.deliverTo(app);
  github.ours.throttle(3_600);
  github.ours.file();
  await until(() => app.log.some(({ msg }) => msg === "GitHub asked for a pause"));
  app.child.kill("SIGTERM");
  expect((await app.child).exitCode).toBe(0);
  expect(app.log.at(-1)).toMatchObject({ level: "warn", msg: expect.stringContaining("unfinished") });
});

test("every bad setting is named at once, without its value", () => {
  const variables = { WEBHOOK_SECRET: " ", REDIS_URL: "http://user:hunter2@host", EPM_LEASE_SECONDS: "0" };
  expect(() => readSettings(variables)).toThrow(
    /^(?!.*hunter2).*APP_ID.*WEBHOOK_SECRET.*REDIS_URL.*EPM_LEASE_SECONDS.*PRIVATE_KEY/s,
  );
});

test("a delivery is refused if it is unsigned, or larger than any of GitHub's", async ({ github }) => {
  const app = await github.app();
  const headers = {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-github-delivery": "1",
    "x-hub-signature-256": "sha256=0",
  };
  const status = async (body, url = app.webhookUrl) =>
    (await fetch(url, { method: "POST", headers, body })).status;
  expect([
    await status('{"title": "A private remark"}'),
    await status(" ".repeat(27_000_000)),
    await status("{}", `${app.webhookUrl}/more`),
  ]).toEqual([400, 413, 404]);
  expect(github.logged[0]).toMatchObject({ level: "error", msg: expect.stringContaining("signature") });
  expect(JSON.stringify(github.logged)).not.toContain("private remark");
});

test("a delivery counts only if it is JSON, with GitHub's headers and the signature of that very body", async ({
  github,
}) => {
  const app = await github.app();
  const signed = (body) => `sha256=${createHmac("sha256", Tenant.SECRET).update(body).digest("hex")}`;
  const status = async ({ body = "{}", after = "", method = "POST", ...changed }) => {
    const headers = {
      "content-type": "application/json; charset=utf-8",
      "x-github-event": "ping",
      "x-github-delivery": "1",
      "x-hub-signature-256": signed(body),
      ...changed,
    };
    return (await fetch(app.webhookUrl + after, { method, headers, body })).status;
  };
  expect([
    await status({}),
    await status({ after: "/?from=proxy" }),
    await status({ body: JSON.stringify({ zen: "é".repeat(200_000) }) }),
    await status({ "x-hub-signature-256": signed("{ }") }),
    await status({ "x-hub-signature-256": "" }),
    await status({ "x-github-event": "" }),
    await status({ body: "{" }),
    await status({ "content-type": "application/x-www-form-urlencoded" }),
    await status({ method: "PUT" }),
    await status({ after: "-old" }),
    await status({ "x-github-event": "issue_comment", body: '{"action": "edited"}' }),
  ]).toEqual([200, 200, 200, 400, 400, 400, 400, 415, 404, 404, 500]);
  expect(await metric(app, 'epm_webhooks_total{event="ping"}')).toBe(3);
});

test("a port that is taken is reported with the settings to change", async ({ github }) => {
  const PORT = new URL(github.origin).port;
  await expect(serve(github, { PORT })).rejects.toThrow(/EADDRINUSE.*Check HOST and PORT/);
});
