import { spawn } from "node:child_process";
import { expect, vi } from "vitest";
import { until, withGpus } from "../../support/gpus.ts";
import { test } from "../../support/lab.ts";
import { isAlive, resumable, SECONDS } from "../../support/stopping.ts";
import { WRITE_RESULT } from "../../support/texts.ts";

test("an overrun is warned of, stopped at 125%, and resumed by extend", async ({ lab }) => {
  const issue = await lab.run({
    gpu_hours: 5 * SECONDS,
    steps: { train: resumable(lab), write: WRITE_RESULT },
  });
  expect(issue.status).toBe("blocked");
  expect(issue.markers("budget-warning")).toHaveLength(1);
  expect(issue.markers("budget-warning")[0].body).toMatch(/needs at least 0\.\d+ GPU-hours/);
  expect(Number(issue.markers("failure")[0].attributes.gpu_hours)).toBeGreaterThanOrEqual(6.25 * SECONDS);
  expect(issue.card).toMatch(/125%[\s\S]*`extend 0\.\d+`/);
  await issue.comment("retry");
  expect(issue.reply).toContain("over-budget");
  await issue.comment("extend 1");
  expect([await issue.runsEnded(), issue.runs.length, lab.lines("started")]).toEqual([
    "awaiting-promotion",
    2,
    ["once"],
  ]);
});

test("a running job hears extend, and goes on past its old limit", async ({ lab }) => {
  const setGpus = withGpus(lab, [{ memory: 70_000 }]);
  const issue = await lab.approve({
    gpu_hours: 1 * SECONDS,
    steps: { train: "sleep 2.5", write: WRITE_RESULT },
  });
  await issue.until(() => issue.markers("launch").length > 0);
  await issue.comment("extend 2");
  await issue.until(() => issue.markers("progress")[0]?.body.includes("of 2 approved"));
  setGpus([{}]);
  expect([await issue.runsEnded(), issue.runs.length]).toEqual(["awaiting-promotion", 1]);
});

test("a stalled job is ended and blocks, with its last lines", async ({ lab }) => {
  withGpus(lab, [{}]);
  const issue = await lab.run({
    stall_minutes: 0.02,
    cells: { seed: [1, 2] },
    steps: { hang: `echo $EPM_CELL >> ${lab.path("ran")}; echo loading; sleep 600` },
  });
  expect([issue.status, issue.runs.length, lab.lines("ran")]).toEqual(["blocked", 1, ["seed=1"]]);
  expect(issue.markers("failure")[0].body).toMatch(/stalled[\s\S]*loading/);
});

test("a cell that works its GPU without printing is left alone", async ({ lab }) => {
  withGpus(lab, [{ use: 95 }]);
  const issue = await lab.run({ stall_minutes: 0.01, steps: { quiet: "sleep 2", write: WRITE_RESULT } });
  expect(issue.status).toBe("awaiting-promotion");
});

test("abort gives a step longer to checkpoint than GitHub's ten seconds, and retry resumes", async ({
  lab,
}) => {
  const issue = await lab.approve({ steps: { train: resumable(lab, 11), write: WRITE_RESULT } });
  await issue.until(() => lab.lines("started").length > 0);
  await issue.comment("abort");
  await issue.runsEnded();
  expect(Number(issue.markers("failure")[0].attributes.gpu_hours)).toBeGreaterThan(11 * SECONDS);
  await issue.comment("retry");
  expect([await issue.runsEnded(), lab.lines("started")]).toEqual(["awaiting-promotion", ["once"]]);
});

test("a step that ignores the signal is killed after its grace, with every group that it made, and nothing else is", async ({
  lab,
}) => {
  vi.stubEnv("EPM_STOP_GRACE_SECONDS", "1");
  const bystander = spawn("sleep", ["600"]);
  const issue = await lab.approve({
    steps: { deaf: `set -m; trap '' TERM; sleep 600 & echo $! >> ${lab.path("pid")}; wait` },
  });
  await issue.until(() => lab.lines("pid").length > 0);
  await issue.comment("abort");
  await issue.runsEnded();
  expect([isAlive(lab.lines("pid")[0]), isAlive(bystander.pid)]).toEqual([false, true]);
  bystander.kill();
});

test("when the supervisor is killed, its steps die too and the job is retried", async ({ lab }) => {
  const once = `if [ ! -e ${lab.path("pids")} ]; then echo $PPID $$ >> ${lab.path("pids")}; sleep 600; fi`;
  const issue = await lab.approve({ steps: { once, write: WRITE_RESULT } });
  await issue.until(() => lab.lines("pids").length > 0 && issue.markers("progress").length > 0);
  const [supervisor, step] = lab.lines("pids")[0].split(" ").map(Number);
  process.kill(supervisor, "SIGKILL");
  expect([await issue.runsEnded(), issue.runs.length, isAlive(step)]).toEqual([
    "awaiting-promotion",
    2,
    false,
  ]);
});

test("/drop stops a running cell and skips a waiting one, and the results say which", async ({ lab }) => {
  const hold = `echo $EPM_CELL >> ${lab.path("ran")}; [ $EPM_CELL_ARM = kept ] || ${until("false")}`;
  const issue = await lab.approve({
    cells: { arm: ["slow", "kept", "later"] },
    steps: { hold, write: WRITE_RESULT },
    criteria: { score: "> 0" },
  });
  await issue.until(() => lab.lines("ran").length > 0);
  await issue.comment("/drop arm=slow, arm=later: they diverge");
  expect([await issue.runsEnded(), lab.lines("ran")]).toEqual([
    "awaiting-promotion",
    ["arm=slow", "arm=kept"],
  ]);
  const { body } = issue.markers("results")[0];
  expect(body.match(/[A-Z ]+(?=\*\* \| Dropped: they diverge)/g)).toEqual(["STOPPED", "NOT RUN"]);
  expect(body).toContain("Some arms lost seeds");
});

test("cells outlive a runner that is shut down, checkpoint, and are resumed without using a retry", async ({
  lab,
}) => {
  const issue = await lab.approve({ steps: { train: resumable(lab, 2), write: WRITE_RESULT } });
  await issue.until(() => lab.lines("started").length > 0);
  await lab.restart();
  expect([await issue.runsEnded(), issue.runs.length, lab.lines("started")]).toEqual([
    "awaiting-promotion",
    2,
    ["once"],
  ]);
  expect(issue.replies.map(({ body }) => body).join()).toMatch(/runner was stopped.*without using a retry/);
  expect(Number(issue.markers("results")[0].attributes.lost_hours.split("/")[1])).toBeGreaterThan(
    2 * SECONDS,
  );
});
