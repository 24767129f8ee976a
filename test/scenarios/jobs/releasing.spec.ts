import { existsSync } from "node:fs";
import { expect } from "vitest";
import { runAction } from "../../support/action.ts";
import { test } from "../../support/lab.ts";
import { refuseAccount, rentPool, runsOf, statuses, until } from "../../support/renting.ts";
import { specBlock, WRITE_RESULT } from "../../support/texts.ts";

const LACKS_A_FILE = { delivers: ["results.json", "adapter.bin"] };

/** Trains without printing until the test says so. */
function quietSpec(lab) {
  const wait = `touch ${lab.path("started")}; until [ -e ${lab.path("go")} ]; do sleep 0.1; done`;
  return { steps: { run: WRITE_RESULT, wait } };
}

function startReaper(lab, issue, more = {}) {
  const inputs = { issue: String(issue), job: `${issue}-by-hand`, app: "epm", ...more };
  return lab.call("writer", "POST", "/actions/workflows/epm-reaper.yml/dispatches", { ref: "main", inputs });
}

function reaped(lab) {
  return until(() =>
    lab.world.runs
      .all()
      .every(({ workflow, status }) => workflow !== "epm-reaper.yml" || status === "completed"),
  );
}

function filesOn(lab, pod) {
  return lab.filesUnder(lab.local.rentals.folderOf(pod)).join("\n");
}

test("unverified files keep their volume until a writer discards it", async ({ lab }) => {
  const runPod = rentPool(lab);
  const issue = await lab.run(LACKS_A_FILE);
  const [pod] = runPod.pods;
  expect([issue.status, pod.status]).toEqual(["blocked", "EXITED"]);
  expect(filesOn(lab, pod)).toMatch(/outputs\/.*results.json/);
  expect(issue.markers("pod-stopped")[0].body).toMatch(
    /\\\$40.00 a month[\s\S]*without a GPU[\s\S]*\/discard epm-/,
  );
  expect(issue.labels).toContain("pod:stopped");

  // Somebody starts it again to copy the files.
  await runPod.switch(pod, "RUNNING");
  await startReaper(lab, issue.number);
  await issue.comment("/discard", { by: "triager" });
  await issue.comment("/discard another");
  await issue.comment("archive");
  await issue.runsEnded();
  expect([pod.status, issue.card]).toEqual(["RUNNING", expect.stringContaining(`/discard ${pod.name}`)]);

  await issue.comment(`/discard ${pod.name}`);
  expect([await issue.runsEnded(), pod.status]).toEqual(["archived", "TERMINATED"]);
  expect([issue.markers("pod-terminated")[0].body, issue.card]).toEqual([
    expect.stringContaining("A writer discarded"),
    expect.not.stringContaining("/discard"),
  ]);
});

test("a machine that never joins is deleted, and the job gets another", async ({ lab }) => {
  const runPod = rentPool(lab, { boot_minutes: 0.02 });
  const { jitRunners } = lab.world;
  const { join } = jitRunners;
  jitRunners.join = (secret) => (runPod.pods.length > 1 ? join.call(jitRunners, secret) : null);
  const issue = await lab.approve();
  await until(() => runPod.pods.length > 0);
  rentPool(lab);
  expect([await issue.runsEnded(), statuses(lab)]).toEqual([
    "awaiting-promotion",
    ["TERMINATED", "TERMINATED"],
  ]);
  expect(issue.markers("pod-terminated")[0].body).toContain("never started work");
  expect(new Set(runPod.pods.map(({ name }) => name)).size).toBe(2);
});

test("the reaper leaves a quiet trainer and others' machines alone, and releases one that finished unnoticed", async ({
  lab,
}) => {
  const runPod = rentPool(lab);
  const issue = await lab.approve(quietSpec(lab));
  await until(() => existsSync(lab.path("started")));
  const [own] = runPod.pods;
  for (const name of ["someone's notebook", own.name.replace(/^epm-\w+/, "epm-0123456789")])
    runPod.pods.push({ ...own, id: name.slice(0, 4), name, createdAt: 0, startedAt: 0 });
  await startReaper(lab, issue.number, { discard: own.name });
  await reaped(lab);
  expect(statuses(lab)).toEqual(["RUNNING", "RUNNING", "RUNNING"]);

  refuseAccount(runPod, () => runsOf(issue, "pod")[0].status !== "completed");
  lab.write("go");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual([
    "awaiting-promotion",
    ["TERMINATED", "RUNNING", "RUNNING"],
  ]);
  expect(issue.markers("pod-terminated")[0].attributes.run).toBe(String(runsOf(issue, "reaper").at(-1).id));
});

test("the watchdog stops a machine that nothing else can reach, and the reaper tries until it can", async ({
  lab,
}) => {
  const runPod = rentPool(lab, { idle_minutes: 0.01 });
  let isDown = true;
  const issue = await lab.approve();
  refuseAccount(runPod, () => isDown && issue.markers("launch").length > 0);
  await issue.runsEnded();
  await until(() => runPod.pods[0].status === "EXITED");
  for (const minutes of [6, 11]) {
    await lab.sweep(minutes);
    await issue.runsEnded();
  }
  expect([runsOf(issue, "reaper").length, issue.card]).toEqual([
    3,
    expect.stringContaining("the reaper has not released it"),
  ]);

  isDown = false;
  await lab.restart(() => {});
  await lab.sweep(21);
  await issue.runsEnded();
  expect([statuses(lab), issue.markers("pod-terminated")[0].body]).toEqual([
    ["TERMINATED"],
    expect.stringContaining("at most"),
  ]);
});

test("abort stops the machine, and its checkpoints stay", async ({ lab }) => {
  const runPod = rentPool(lab);
  const issue = await lab.approve(quietSpec(lab));
  await until(() => existsSync(lab.path("started")));
  await issue.comment("/discard");
  expect(issue.reply).toContain("`no-machine`");
  await issue.comment("abort");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["blocked", ["EXITED"]]);
  expect(filesOn(lab, runPod.pods[0])).toMatch(/outputs\/.*results.json/);
});

test("a machine that dies at work keeps its volume, even if its launch is deleted", async ({ lab }) => {
  const runPod = rentPool(lab);
  const issue = await lab.approve(quietSpec(lab));
  await until(() => existsSync(lab.path("started")));
  await issue.deleteComment(issue.comments.find(({ body }) => body.startsWith("<!-- epm:launch")).id);
  runPod.hasBalance = false;
  await runPod.switch(runPod.pods[0], "EXITED");
  await issue.runsEnded();
  expect([statuses(lab), issue.markers("pod-stopped").length]).toEqual([["EXITED"], 1]);
});

test("a writer's keep-running holds the machine, for a bounded time", async ({ lab }) => {
  const runPod = rentPool(lab, { idle_minutes: 0.01, keep_hours: 1 });
  const issue = await lab.file(specBlock());
  await issue.label("keep-running", { by: "triager" });
  expect(issue.labels).not.toContain("keep-running");
  await issue.label("keep-running");
  await issue.comment("approve");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["awaiting-promotion", ["RUNNING"]]);
  expect(issue.card).toMatch(/\\\$2.99 an hour since .* UTC, held until/);
  await lab.sweep(50);
  expect(runsOf(issue, "reaper").length).toBe(1);

  // The jobs keep the real time, so the hour that passes for the engine cannot end the hold for them.
  await lab.sweep(11);
  await issue.runsEnded();
  expect(runsOf(issue, "reaper").length).toBe(2);
  await issue.unlabel("keep-running");
  await issue.runsEnded();
  expect(runPod.pods[0].status).toBe("TERMINATED");
});

test("a machine that no record knows is stopped, and deleted only when somebody names it", async ({
  lab,
}) => {
  const runPod = rentPool(lab);
  await lab.run();
  const name = runPod.pods[0].name.replace(/-1-/, "-99-");
  runPod.pods.push({ ...runPod.pods[0], id: "stray", name, status: "RUNNING", startedAt: 1 });
  await startReaper(lab, 1);
  await reaped(lab);
  expect(statuses(lab)).toEqual(["TERMINATED", "EXITED"]);
  await startReaper(lab, 99, { discard: name });
  await reaped(lab);
  expect(statuses(lab)).toEqual(["TERMINATED", "TERMINATED"]);
});

test("a machine that its run and the reaper delete at the same moment is said to be deleted once", async ({
  onDisk,
}) => {
  const runPod = rentPool(onDisk);
  const issue = await onDisk.approve();
  const [run] = issue.runs;
  const env = { ...onDisk.local.rentals.secrets, GITHUB_RUN_ID: String(run.id) };
  const { machine } = await runAction(onDisk, "rent", run.inputs, env);
  await issue.jobSays("failure", "failure_class=data untouched=true", run);
  let deleting = 0;
  runPod.intercept = async (call, next) => {
    if (call.req.method === "DELETE" && ++deleting) await until(() => deleting === 2);
    await next();
  };
  await Promise.all([
    runAction(onDisk, "release", { ...run.inputs, machine }, env),
    runAction(onDisk, "reap", { ...run.inputs, job: "1-by-hand" }, { ...env, GITHUB_RUN_ID: "7" }),
  ]);
  expect(issue.markers("pod-terminated").map(({ attributes }) => attributes.run)).toEqual([String(run.id)]);
});
