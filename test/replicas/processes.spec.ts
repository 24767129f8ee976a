import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { isCommentPost, isDispatch } from "../support/faults.ts";
import { metric, planned, serve } from "../support/serve.ts";
import { until } from "../support/tenants.ts";
import { LEASE_SECONDS, test } from "./redis.ts";

const RECORD = "<!-- epm-record";

/** An issue that waits for approval, and one process. A second joins once the first is in the middle of the approval. */
async function stage(github, redis) {
  const { ours } = github;
  const number = await planned(github);
  const first = await serve(github, redis.variables);
  await until(() => metric(first, 'epm_reconciles_total{outcome="done"}'));
  github.deliverTo(first);
  const approveUntil = async (matches, options) => {
    const stalled = ours.stall(matches, options);
    ours.say(number, "approve");
    await stalled;
    const second = await serve(github, redis.variables);
    github.deliverTo(second);
    return second;
  };
  return { ours, number, first, approveUntil, records: ours.said(number, RECORD).length };
}

async function settled(app) {
  await until(
    async () =>
      (await metric(app, 'epm_reconciles_total{outcome="done"}')) > 0 &&
      (await metric(app, "epm_backlog_issues")) === 0,
  );
}

test.for([
  ["before its record is posted", isCommentPost, false],
  ["after its dispatch has taken effect", isDispatch, true],
])(
  "a replica that is killed %s loses nothing and repeats nothing",
  async ([, matches, applied], { github, redis }) => {
    const { ours, number, first, approveUntil, records } = await stage(github, redis);
    const second = await approveUntil(matches, { applied });
    // However long a reconcile takes, nobody else starts on its issue while its replica lives.
    ours.world.setLabel("writer", number, "prio:high", true);
    await sleep(2 * LEASE_SECONDS * 1_000);
    expect(await metric(second, 'epm_reconciles_total{outcome="done"}')).toBe(0);
    first.child.kill("SIGKILL");
    ours.release(false);
    await until(() => ours.said(number, "Status: `running`").length > 0);
    await settled(second);
    expect([ours.status(number), ours.runs.length, ours.said(number, RECORD).length]).toEqual([
      "running",
      1,
      records + 1,
    ]);
  },
);

// A dispatch that may have been sent is repeated only once its run would surely be listed, two minutes on.
test("a replica that is killed between its record and its dispatch has the job dispatched once", {
  timeout: 300_000,
}, async ({ github, redis }) => {
  const { ours, number, first, approveUntil, records } = await stage(github, redis);
  await approveUntil(isCommentPost, { applied: true });
  first.child.kill("SIGKILL");
  await until(() => ours.runs.length > 0, 240_000);
  expect([ours.status(number), ours.runs.length, ours.said(number, RECORD).length]).toEqual([
    "running",
    1,
    records + 1,
  ]);
});

test("a replica that was frozen writes nothing once another has taken its issue", async ({
  github,
  redis,
}) => {
  const { ours, number, first, approveUntil, records } = await stage(github, redis);
  const second = await approveUntil((call) => call.req.path.endsWith("/permission"));
  first.child.kill("SIGSTOP");
  ours.release();
  await until(() => ours.runs.length > 0);
  first.child.kill("SIGCONT");
  await until(() => first.log.some(({ err }) => err?.message.includes("no longer holds")));
  await settled(second);
  expect([ours.runs.length, ours.said(number, RECORD).length]).toEqual([1, records + 1]);
});

test("SIGTERM finishes a replica's running reconcile", async ({ github, redis }) => {
  const { ours, number, first, approveUntil } = await stage(github, redis);
  await approveUntil(isCommentPost);
  first.child.kill("SIGTERM");
  await until(() => first.log.some(({ msg }) => msg === "Draining"));
  ours.release();
  expect((await first.child).exitCode).toBe(0);
  expect([ours.status(number), ours.runs.length, first.log.at(-1).msg]).toEqual(["running", 1, "Drained"]);
});

test("it refuses to start without the Redis that it is given, and keeps the password out of the error", async ({
  github,
  redis,
}) => {
  await redis.kill();
  const refusal = serve(github, { REDIS_URL: redis.url.replace("//", "//:hunter2@") });
  await expect(refusal).rejects.toThrow(/^(?!.*hunter2).*Could not use Redis at 127.0.0.1.*Check REDIS_URL/s);
});
