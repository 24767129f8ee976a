import { rmSync } from "node:fs";
import { expect } from "vitest";
import { decodeRecord } from "../../src/pipeline/history/record.ts";
import { isAlive, resumable, SECONDS } from "../support/stopping.ts";
import { WRITE_RESULT } from "../support/texts.ts";
import { test, until } from "./actions.ts";

const GPU_RUNNER = "self-hosted";

function stateOf(issue) {
  const last = issue.replies.at(-1);
  return decodeRecord({ ...last, id: String(last.id) }).state;
}

test("abort on a locked issue leaves time for a slow checkpoint, and kills a step that ignores signals", async ({
  actions,
  onDisk,
}) => {
  await actions.startRunner(GPU_RUNNER, { EPM_STOP_GRACE_SECONDS: "14" });
  const deaf = `(trap '' TERM INT; exec sleep 600) & echo $! > ${onDisk.path("pid")}`;
  const issue = await onDisk.approve({ steps: { train: `${deaf}; ${resumable(onDisk, 11)}` } });
  const played = actions.play(issue.runs[0]);
  await until(() => onDisk.lines("started").length > 0);
  await onDisk.call("maintainer", "PUT", "/issues/1/lock");
  await issue.comment("abort");
  await played;
  expect(onDisk.filesUnder(onDisk.path("work")).filter((path) => path.endsWith("/checkpoint"))).toHaveLength(
    1,
  );
  expect(isAlive(onDisk.lines("pid")[0])).toBe(false);
  expect(issue.markers("failure")[0].attributes).toMatchObject({ cancelled: "true", left: "checkpoints" });
  expect([issue.status, issue.row.lock]).toEqual(["blocked", { reason: null }]);
});

test("when the runner is shut down, cells checkpoint, the next job resumes, and what was used is charged", async ({
  actions,
  onDisk,
}) => {
  const issue = await onDisk.approve({ steps: { train: resumable(onDisk, 12), write: WRITE_RESULT } });
  const played = actions.play(issue.runs[0]);
  await until(() => onDisk.lines("started").length > 0);
  await actions.shutDown(GPU_RUNNER);
  await played;
  expect(actions.ended).toMatchObject([
    { name: "run", conclusion: "failed", steps: { finish: expect.stringMatching(/skipped|canceled/) } },
  ]);
  expect(stateOf(issue)).toMatchObject({ status: "running", failures: { infra: 0 } });
  await actions.play(issue.runs[1]);
  expect([issue.status, onDisk.lines("started")]).toEqual(["awaiting-promotion", ["once"]]);
  expect(stateOf(issue).jobs[0].gpuHours).toBeGreaterThan(12 * SECONDS);
});

test("a pod's preStop hook makes the job checkpoint and report before its runner goes", async ({
  actions,
  onDisk,
}) => {
  await actions.startRunner(GPU_RUNNER, { EPM_DRAIN_FILE: onDisk.path("job") });
  const issue = await onDisk.approve({ steps: { train: resumable(onDisk, 1) } });
  const played = actions.play(issue.runs[0]);
  await until(() => onDisk.lines("started").length > 0);
  rmSync(onDisk.path("job"));
  await played;
  expect(issue.markers("failure")[0].attributes).toMatchObject({
    stopped: "runner-stopped",
    left: "checkpoints",
  });
  expect([stateOf(issue).failures.infra, issue.status, issue.runs.length]).toEqual([0, "running", 2]);
});
