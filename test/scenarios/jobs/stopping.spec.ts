import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { until, withGpus } from "../../support/gpus.ts";
import { test } from "../../support/lab.ts";
import { WRITE_RESULT } from "../../support/texts.ts";

const SECONDS = 1 / 3_600;

function isAlive(pid) {
  return existsSync(`/proc/${pid}/stat`) && !/ Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

/** Trains for ever, unless it finds the checkpoint that SIGTERM makes it write. */
function resumable(lab, checkpointSeconds = 0.2) {
  return `python3 -c 'import os, pathlib, signal, sys, time, epm
checkpoint = pathlib.Path(os.environ["EPM_OUTPUT_DIR"], "checkpoint")
if checkpoint.exists(): sys.exit()
def save(*_): time.sleep(${checkpointSeconds}); checkpoint.write_text("saved"); sys.exit()
signal.signal(signal.SIGTERM, save)
open("${lab.path("started")}", "a").write("once\\n")
for step in range(10**6): epm.progress(step=step, total=10**4); time.sleep(0.1)'; echo after`;
}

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

test("/drop stops a running cell and skips a waiting one, and the results say NOT RUN", async ({ lab }) => {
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
  expect(body.match(/NOT RUN\*\* \| Dropped: they diverge/g)).toHaveLength(2);
  expect(body).toContain("1 of 3 cells; 2 without a value");
});
