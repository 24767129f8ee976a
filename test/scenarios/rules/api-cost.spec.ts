import { expect } from "vitest";
import { repositoryShape } from "../../../src/local/github/shapes.ts";
import { test } from "../../support/lab.ts";
import { marker } from "../../support/texts.ts";

function watchWebhooks(lab) {
  const seen = [];
  const { route } = lab.local.webhooks;
  lab.local.webhooks.route = (webhook) => route(seen[seen.push(webhook) - 1]);
  return seen;
}

test("the echo of the bot's own write costs no call", async ({ parked }) => {
  const seen = watchWebhooks(parked);
  await parked.issueAt("running");
  const echoes = seen.filter(({ body }) => JSON.parse(body).sender.login === "epm[bot]");
  expect(
    new Set(echoes.map(({ event, body }) => `${event}.${JSON.parse(body).action}`)).size,
  ).toBeGreaterThanOrEqual(5);
  const { calls } = await parked.callsDuring(() =>
    parked.deliver(...echoes.map((echo) => ({ ...echo, id: `again-${echo.id}` }))),
  );
  expect(calls).toEqual([]);
});

test("an ordinary comment costs no call, unless the bot asked a question", async ({ parked }) => {
  const quiet = await parked.file();
  const asked = await parked.file("");
  const chat = async (issue) =>
    (await parked.callsDuring(() => issue.comment("I do not approve of > this\n\n> /abort"))).calls;
  expect(await chat(quiet)).toEqual([]);
  expect((await parked.callsDuring(() => quiet.comment(marker("progress")))).calls).toEqual([]);
  expect(await chat(asked)).not.toEqual([]);
  expect(await chat(asked)).toEqual([]);
});

test("a repeated delivery costs no write, with its old id or a new one", async ({ parked }) => {
  const seen = watchWebhooks(parked);
  await parked.issueAt("running");
  const again = [...seen, ...seen.map((webhook) => ({ ...webhook, id: `again-${webhook.id}` }))];
  const { writes } = await parked.callsDuring(() => parked.deliver(...again));
  expect(writes).toEqual([]);
});

test("an unmanaged issue costs nothing and hears nothing", async ({ parked }) => {
  const { calls } = await parked.callsDuring(async () => {
    const issue = await parked.file("---\ntitle: notes\n---\nA bug report.", { labels: ["bug"] });
    await issue.comment("approve");
  });
  await parked.sweep();
  expect(calls).toEqual([]);
  expect(parked.world.comments(1)).toHaveLength(1);
});

test("a warm sweep over unchanged issues is one call", async ({ parked }) => {
  for (const _ of [1, 2, 3]) await parked.file();
  await parked.sweep();
  expect((await parked.callsDuring(() => parked.sweep())).calls).toHaveLength(1);
});

test("a webhook is answered before the issue is read, and an unsigned one is refused", async ({ parked }) => {
  const issue = await parked.file();
  const [webhook] = await parked.withoutWebhooks(() => issue.comment("approve"));
  const headers = {
    "content-type": "application/json",
    "x-github-event": webhook.event,
    "x-github-delivery": "1",
    "x-hub-signature-256": "sha256=0",
  };
  expect(
    (await fetch(parked.local.app.webhookUrl, { method: "POST", headers, body: webhook.body })).status,
  ).toBe(400);
  expect(parked.errors.splice(0).join()).toContain("signature");

  let release = () => {};
  const released = new Promise((resolve) => {
    release = () => resolve(null);
  });
  parked.local.api.intercept = (_, next) => released.then(next);
  expect(await parked.local.webhooks.send(webhook)).toBe(200);
  expect(issue.status).toBe("plan-pending");
  release();
  await parked.local.idle();
  expect(issue.status).toBe("running");
});

test("a push to the issue's pull request is noticed during review", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await parked.push("issue-1");
  const repository = repositoryShape(parked.world);
  const payload = {
    action: "synchronize",
    pull_request: { head: { ref: "issue-1", repo: repository } },
    repository,
    installation: { id: 1 },
  };
  await parked.deliver({ id: "push", event: "pull_request", body: JSON.stringify(payload) });
  expect(issue.reply).toContain("has moved on");
});

test("with host: actions, the App writes nothing", async ({ parked }) => {
  parked.configure({ host: "actions" });
  expect((await parked.file()).comments).toEqual([]);
});

test("one listing watches every open run, and notices the one that ends without a word", async ({
  parked,
}) => {
  const issues = [await parked.approve(), await parked.approve(), await parked.approve()];
  for (const issue of issues) {
    parked.world.updateRun(issue.runs[0], null);
    await issue.jobSays("launch");
  }
  await parked.sweep();
  expect((await parked.callsDuring(() => parked.sweep())).calls).toHaveLength(2);
  await parked.withoutWebhooks(() => issues[1].endRun("cancelled"));
  await parked.sweep();
  expect(issues.map(({ status }) => status)).toEqual(["running", "blocked", "running"]);
});

test("after a quiet hour, each sweep reads two of the issues with open runs", async ({ parked }) => {
  for (const _ of [1, 2, 3]) {
    const issue = await parked.approve();
    parked.world.updateRun(issue.runs[0], null);
    await issue.jobSays("launch");
  }
  await parked.sweep();
  const counts = [];
  for (const minutes of [61, 1, 1]) {
    const { calls } = await parked.callsDuring(() => parked.sweep(minutes));
    counts.push(calls.filter(({ path }) => /\/actions\/runs\/\d+$/.test(path)).length);
  }
  expect(counts).toEqual([2, 1, 0]);
});

test("approve takes four calls to the dispatch, the record first, and eight in all", async ({ parked }) => {
  const issue = await parked.file();
  const { calls } = await parked.callsDuring(() => issue.comment("approve"));
  const names = calls.map(({ path }) => path.split("/").at(-1));
  expect([names.slice(0, 4), names.length]).toEqual([["graphql", "permission", "comments", "dispatches"], 8]);
});
