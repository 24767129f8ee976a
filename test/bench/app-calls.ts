import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { runsEnded } from "../../src/local/participant.ts";
import { startLocal } from "../../src/local/start.ts";
import { Rig } from "../support/rig.ts";
import { specBlock } from "../support/texts.ts";

export async function callsToDispatch() {
  const rig = new Rig();
  await rig.callsDuring(() => rig.tenant.file());
  const calls = await rig.callsDuring(() => rig.tenant.say(1, "approve"));
  const count = calls.findIndex(({ path }) => path.endsWith("/dispatches")) + 1;
  return {
    what: "API calls from approve to dispatch",
    target: "at most 5, and 8 in all",
    measured: `${count}, and ${calls.length - count} after it`,
    isMet: count > 0 && count <= 5 && calls.length <= 8,
  };
}

/** A real job, from filing to promotion. */
export async function commentsOfCleanRun() {
  const folder = mkdtempSync(join(tmpdir(), "epm-bench-"));
  const config = join(folder, "epm.yml");
  writeFileSync(config, `stores: { disk: { directory: ${folder}/store } }`);
  const local = await startLocal({ data: join(folder, "data"), config });
  const { world } = local;
  world.openIssue("writer", "An experiment", specBlock(), ["type:experiment"]);
  for (const command of ["approve", "promote"]) {
    await local.idle();
    world.addComment("writer", 1, command);
    await local.idle();
    await runsEnded(local, 1);
  }
  const isDone = world.issues.get(1).labels.includes("status:done-experiment");
  const count = world.comments(1).filter(({ actor }) => actor !== "writer").length;
  await local.stop();
  rmSync(folder, { recursive: true, force: true });
  return {
    what: "Comments by bot and jobs in a clean run",
    target: "at most 14",
    measured: isDone ? count : "it did not finish",
    isMet: isDone && count <= 14,
  };
}

export async function warmSweep() {
  const rig = new Rig();
  const { tenant } = rig;
  const { route } = tenant.webhooks;
  tenant.webhooks.route = () => {};
  for (let count = 0; count < 1_950; count++)
    tenant.world.openIssue("writer", "Finished", specBlock(), ["type:experiment", "status:done-experiment"]);
  tenant.webhooks.route = route;
  rig.clock.at += 7 * 24 * 3_600_000;
  const active = Array.from({ length: 50 }, () => tenant.file());
  await rig.engine.queue.idle();
  await rig.callsDuring(() => active.map((number) => tenant.say(number, "approve")));
  // Ten are left waiting for a runner.
  await rig.callsDuring(() => tenant.runs.slice(10).map((run) => tenant.launch(run)));
  for (const minutes of [1, 10, 1, 6]) await rig.sweepAfter(minutes);
  const counts = [];
  for (let minute = 0; minute < 60; minute++)
    counts.push((await rig.callsDuring(() => rig.sweepAfter(1))).length);
  const sorted = counts.toSorted((a, b) => a - b);
  const mean = counts.reduce((sum, count) => sum + count) / counts.length;
  return {
    what: `Calls of a warm sweep over 2,000 issues, ${tenant.runs.length} with open runs`,
    target: "a mean of at most 5, and never over 10",
    measured: `over an hour, median ${sorted[30]} and mean ${mean.toFixed(1)}; most ${sorted.at(-1)}`,
    isMet: sorted.at(-1) <= 10 && mean <= 5,
  };
}

async function reconcileLong(comments) {
  const rig = new Rig();
  const { tenant } = rig;
  await rig.callsDuring(() => tenant.file());
  tenant.webhooks.route = () => {};
  for (let count = 0; count < comments; count++, rig.clock.at += 60_000)
    tenant.say(
      1,
      `Remark ${count} of ${comments}. ${"The loss went *down* after step 40, see `log`. ".repeat(64)}`,
    );
  const reconcile = async () => {
    const [startedAt, before] = [performance.now(), rig.gitHubTime];
    const calls = await rig.callsDuring(() => rig.engine.request(rig.repository, 1));
    const milliseconds = performance.now() - startedAt - (rig.gitHubTime - before);
    return { milliseconds, reads: calls.filter(({ path }) => path === "/graphql").length };
  };
  tenant.say(1, "/status");
  const cold = await reconcile();
  tenant.say(1, "/status");
  const warm = await reconcile();
  rig.boot(NO_WRITE_LIMITS);
  return { cold, warm, restarted: await reconcile() };
}

export async function longIssues() {
  await reconcileLong(251);
  const [short, long] = [await reconcileLong(250), await reconcileLong(2_490)];
  const both = (pick) => [short, long].map((one) => Math.round(pick(one))).join(" and ");
  return [
    {
      what: "First reconcile of 250 and 2,490 comments of 3 KB, less GitHub's time",
      target: "no worse than linear",
      measured: `${both(({ cold }) => cold.milliseconds)} ms; the next takes ${both(({ warm }) => warm.milliseconds)} ms`,
      isMet: long.cold.milliseconds <= 10 * short.cold.milliseconds,
    },
    {
      what: "Reads of those with a recent record",
      target: "one",
      measured: both(({ warm }) => warm.reads),
      isMet: long.warm.reads === 1,
    },
    {
      what: "The same, first after a restart",
      target: "one",
      measured: both(({ restarted }) => restarted.reads),
      isMet: long.restarted.reads === 1,
    },
  ];
}
