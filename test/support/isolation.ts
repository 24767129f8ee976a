import { expect } from "vitest";
import { until } from "./tenants.ts";

const MORE_THAN_THE_SLOTS = 20;

/** With one installation throttled and its slots full, the other's webhooks and sweeps are still acted on. */
export async function expectIsolation(github, apps) {
  const { ours, theirs } = github;
  github.deliverTo(...apps);
  const throttle = theirs.throttle(3_600);
  for (let count = 0; count < MORE_THAN_THE_SLOTS; count++) theirs.file();
  await theirs.webhooks.idle();
  await until(() => throttle.refused > 0);
  for (const app of apps) void app.sweep();

  const heard = ours.file();
  await until(() => ours.status(heard) === "plan-pending");
  ours.receivers = [];
  ours.say(heard, "approve");
  await until(() => apps.map((app) => app.sweep()) && ours.runs.length > 0);
  // The throttled installation made the calls that were already on their way, and no more.
  expect(throttle.refused).toBeLessThanOrEqual(apps.length * 9);
  // A process that is told to stop gives up on them after EPM_DRAIN_SECONDS. One in a test cannot.
  github.undo.length = 1;
  for (const app of apps) void app.stop();
}
