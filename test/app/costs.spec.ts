import { expect } from "vitest";
import { test, until } from "../support/tenants.ts";

test("of many approvals at once, all are answered before any card is refreshed", async ({ github }) => {
  const { ours } = github;
  const app = await github.app({ limits: { gapMilliseconds: 10, perHour: 5_000 } });
  const numbers = Array.from({ length: 24 }, () => ours.file());
  await until(
    () => numbers.every((number) => ours.status(number) === "plan-pending") && app.engine.queue.isIdle,
  );
  const before = ours.api.requests.length;
  ours.receivers = [];
  for (const number of numbers) ours.say(number, "approve");
  await app.sweep();
  await app.engine.queue.idle();
  const methods = ours.api.requests
    .slice(before)
    .filter(({ path }) => /comments(\/\d+)?$/.test(path))
    .map(({ method }) => method);
  expect(methods).toEqual([...numbers.map(() => "POST"), ...numbers.map(() => "PATCH")]);
  expect([ours.runs.length, ours.world.reactions.all().length]).toEqual([24, 24]);
});
