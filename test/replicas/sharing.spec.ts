import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { SharedPacer } from "../../src/app/replicas/shared-pacer.ts";
import { SharedRedis } from "../../src/app/replicas/shared-redis.ts";
import { createProject } from "../../src/local/github/projects.ts";
import { campaignText, memberText } from "../support/campaigns.ts";
import { isCommentPost } from "../support/faults.ts";
import { expectIsolation } from "../support/isolation.ts";
import { metric } from "../support/serve.ts";
import { until } from "../support/tenants.ts";
import { LEASE_SECONDS, test } from "./redis.ts";

const DONE = 'epm_reconciles_total{outcome="done"}';

async function twoReplicas(github, redis, options = {}) {
  const apps = [
    await github.app({ ...redis.options, ...options }),
    await github.app({ ...redis.options, ...options }),
  ];
  github.deliverTo(...apps);
  return apps;
}

async function fileAll(tenant, count) {
  const numbers = Array.from({ length: count }, () => tenant.file());
  await until(() => numbers.every((number) => tenant.status(number) === "plan-pending"));
  return numbers;
}

async function quiet(github, apps) {
  let calls = -1;
  while (calls !== github.ours.api.requests.length || (await apps[0].engine.backlog()) > 0) {
    calls = github.ours.api.requests.length;
    await sleep(500);
  }
}

/** Records the most runs that were ever open at once. */
function limitPool({ ours }, concurrency) {
  ours.config += `\nrunners: { box: { labels: [gpu], concurrency: ${concurrency} } }`;
  const open = () => ours.runs.filter(({ status }) => status !== "completed");
  const pool = { most: 0, open };
  ours.world.on("happened", () => {
    pool.most = Math.max(pool.most, open().length);
  });
  return pool;
}

test("two replicas share the issues, and never overfill a pool", async ({ github, redis }) => {
  const { ours } = github;
  const pool = limitPool(github, 2);
  const apps = await twoReplicas(github, redis);
  const numbers = await fileAll(ours, 12);
  let listings = 0;
  ours.api.intercept = async (call, next) => {
    const { query = "", variables } = call.req.path === "/graphql" ? await call.req.json() : {};
    if (query.startsWith("query Issues(") && variables.since === null) listings++;
    return next();
  };
  for (const number of numbers) ours.say(number, "approve");
  await until(() => numbers.every((number) => ours.status(number) === "running"));
  for (const _ of numbers) ours.finish(await until(() => pool.open()[0]));
  await quiet(github, apps);
  expect(pool.most).toBe(2);
  // To learn who holds the slots: at most once for each replica.
  expect(listings).toBeLessThanOrEqual(2);
  expect(ours.runs.map(({ inputs }) => Number(inputs.issue)).sort((a, b) => a - b)).toEqual(numbers);
  expect(numbers.map((number) => ours.said(number, "epm-card").length)).toEqual(numbers.map(() => 1));
  for (const app of apps) expect(await metric(app, DONE)).toBeGreaterThan(0);
  expect(github.logged).toEqual([]);
});

test("a flush while an admission is on its way to GitHub gives its slot to nobody else", async ({
  github,
  redis,
}) => {
  const { ours } = github;
  const pool = limitPool(github, 1);
  const apps = await twoReplicas(github, redis, { sweepSeconds: 2 });
  const [first, second] = await fileAll(ours, 2);
  await quiet(github, apps);
  const stalled = ours.stall(isCommentPost);
  ours.say(first, "approve");
  await stalled;
  await redis.command("FLUSHALL");
  for (const number of [second, first]) ours.say(number, number === first ? "/status" : "approve");
  await sleep((LEASE_SECONDS * 1_000) / 3);
  ours.release();
  await until(() => [first, second].every((number) => ours.status(number) === "running"));
  await until(() => ours.said(second, "in the queue").length > 0);
  expect([pool.most <= 1, ours.runs.filter(({ inputs }) => inputs.issue === String(second))]).toEqual([
    true,
    [],
  ]);
  expect(
    ours
      .said(first, "pproved")
      .filter(({ body }) => !body.includes("epm-card") && !body.includes("### Status")),
  ).toHaveLength(1);
});

test("work waits while Redis is down, and an old snapshot of it is not believed", async ({
  github,
  redis,
}) => {
  const { ours } = github;
  const pool = limitPool(github, 2);
  const apps = await twoReplicas(github, redis);
  const [first, second, third] = await fileAll(ours, 3);
  ours.say(first, "approve");
  await until(() => ours.runs.length === 1);
  await quiet(github, apps);
  await redis.command("SAVE");
  ours.say(second, "approve");
  await until(() => ours.runs.length === 2);
  await quiet(github, apps);

  await redis.kill();
  await until(async () => (await fetch(`${apps[0].url}/healthz`)).status === 503);
  ours.say(third, "approve");
  await sleep(1_500);
  expect(ours.status(third)).toBe("plan-pending");
  await redis.start();
  await until(() => ours.said(third, "in the queue").length > 0);
  expect((await fetch(`${apps[0].url}/healthz`)).status).toBe(200);
  ours.finish(ours.runs[0]);
  await until(() => ours.runs.length === 3);
  expect(pool.most).toBe(2);
});

test("what a flush takes from the queue, the next sweep finds", async ({ github, redis }) => {
  const { ours } = github;
  const apps = await twoReplicas(github, redis);
  const [number] = await fileAll(ours, 1);
  ours.say(number, "approve");
  await until(() => ours.runs.length === 1);
  await quiet(github, apps);
  await redis.command("FLUSHALL");
  // The run's end changes nothing on the issue, and its alarm has gone with the rest.
  ours.receivers = [];
  ours.world.updateRun(ours.runs[0], "cancelled");
  await apps[1].sweep();
  await until(() => ours.status(number) === "blocked");
});

test("replicas take turns to sweep, pace their writes together, and remember for each other", async ({
  github,
  redis,
}) => {
  const { ours } = github;
  const times = [];
  ours.api.intercept = (call, next) => {
    if (call.req.method !== "GET" && call.req.path !== "/graphql") times.push(Date.now());
    return next();
  };
  const apps = await twoReplicas(github, redis, { limits: { gapMilliseconds: 300, perHour: 500 } });
  expect(ours.api.requests.filter(({ path }) => path === "/graphql")).toHaveLength(1);
  const numbers = await fileAll(ours, 4);
  await quiet(github, apps);
  // A write can be late, which brings it closer to the next, but none is early.
  expect(times.at(-1) - times[0]).toBeGreaterThan((times.length - 4) * 300);
  for (const app of apps)
    expect(
      (await app.engine.recall({ name: { owner: "ours", repo: "experiments" } }, 1)).awaited.verbs,
    ).toContain("approve");
  const before = ours.api.requests.length;
  for (const number of numbers) ours.say(number, "Just a remark.");
  await quiet(github, apps);
  expect(ours.api.requests.length).toBe(before);
});

test("comments leave the replicas' last writes of the hour to a dispatch", async ({ github, redis }) => {
  const shared = new SharedRedis(redis.url, "epm:1", 1_000, console);
  await shared.connect();
  github.undo.push(() => shared.client.disconnect());
  const pacers = [1, 2].map(() => new SharedPacer(shared, 1, { gapMilliseconds: 0, perHour: 10 }));
  const goes = (acquire) => Promise.race([acquire.then(() => true), sleep(1_000, false)]);
  for (let write = 0; write < 9; write++) await pacers[write % 2].acquire(true);
  expect([
    await goes(pacers[0].acquire(true)),
    await goes(pacers[0].acquire()),
    await goes(pacers[1].acquire()),
  ]).toEqual([false, true, false]);
});

test("the board follows, whichever replica has the issue", async ({ github, redis }) => {
  const { ours } = github;
  const { options } = createProject(ours.world, "ours", "Experiments");
  ours.config += "\nboard: { project: orgs/ours/projects/1 }";
  await twoReplicas(github, redis);
  const [number] = await fileAll(ours, 1);
  const column = () => options.find(({ id }) => id === ours.world.projectItems.all()[0]?.option)?.name;
  await until(() => column() === "Todo");
  ours.say(number, "approve");
  await until(() => column() === "In Progress");
  expect(ours.world.projectItems.all()).toHaveLength(1);
});

test("a throttled installation delays no other", async ({ github, redis }) => {
  await expectIsolation(github, await twoReplicas(github, redis));
});

test("two replicas never pass a campaign's hours, however many join at once", async ({ github, redis }) => {
  const { ours } = github;
  const pool = limitPool(github, 99);
  const apps = await twoReplicas(github, redis);
  const { number } = ours.world.openIssue("writer", "A question", campaignText({ gpu_hours: 3 }), []);
  await until(() => ours.status(number) === "plan-pending");
  ours.say(number, "approve");
  await until(() => ours.status(number) === "running");
  for (let filed = 0; filed < 8; filed++) ours.world.openIssue("writer", "An idea", memberText(number), []);
  // Each reserves 1.25 hours and uses 0.5, so the fifth no longer fits.
  await until(() => pool.open().length === 2);
  for (let ended = 0; ended < 4; ended++) ours.finish(await until(() => pool.open()[0]));
  await until(() => ours.said(number, "too few of its GPU-hours").length > 0);
  await quiet(github, apps);
  expect([pool.most, ours.runs.length, github.logged]).toEqual([2, 4, []]);
});
