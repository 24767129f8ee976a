import { expect } from "vitest";
import { runAction } from "../../support/action.ts";
import { test } from "../../support/lab.ts";

/** The claim ended well, said why, and gave no output for a later step to act on. */
const STOOD_DOWN = { exitCode: 0, stdout: expect.stringContaining("::notice::") };

test("of two runs for one job, exactly one gets to train", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("running");
  const { inputs } = issue.runs[0];
  const second = onDisk.world.startRun(issue.runs[0]);
  const ids = [issue.runs[0].id, second.id];
  const claims = await Promise.all(
    ids.map((id) => runAction(onDisk, "claim", inputs, { GITHUB_RUN_ID: String(id) })),
  );
  expect(claims.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect(claims.filter(({ assignment }) => assignment)).toHaveLength(1);
  expect(issue.markers("launch")).toHaveLength(1);
});

test("a claim that loses the race after posting stands down", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("running");
  const [{ id, inputs }] = issue.runs;
  onDisk.local.api.intercept = (call, next) => {
    if (
      call.req.method === "POST" &&
      call.req.path.endsWith("/comments") &&
      issue.markers("launch").length === 0
    ) {
      onDisk.world.addComment("github-actions[bot]", 1, `<!-- epm:launch v1 job=${inputs.job} run=${id} -->`);
    }
    return next();
  };
  const claim = await runAction(onDisk, "claim", inputs, { GITHUB_RUN_ID: "2" });
  expect(claim).toEqual(STOOD_DOWN);
  expect(issue.comments.at(-1).body).toContain("without doing any work");
});

test("a retry waits until the old run has ended", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.jobSays("launch");
  parked.world.updateRun(issue.runs[0], null);
  await issue.comment("abort");
  await issue.comment("retry");
  await parked.sweep();
  expect(issue.runs).toHaveLength(1);
  await issue.endRun("cancelled");
  expect(new Set(issue.runs.map(({ inputs }) => inputs.job)).size).toBe(2);
});

test("a re-run, a made-up job and an aborted job never launch", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("running");
  const { inputs } = issue.runs[0];
  const attempts = [await runAction(onDisk, "claim", inputs, { GITHUB_RUN_ATTEMPT: "2" })];
  await onDisk.withoutWebhooks(() => issue.comment("abort"));
  attempts.push(
    await runAction(onDisk, "claim", inputs),
    await runAction(onDisk, "claim", { ...inputs, job: "1-1-1" }),
  );
  expect(attempts.map(({ assignment }) => assignment)).toEqual([undefined, undefined, undefined]);
  expect(issue.markers("launch")).toEqual([]);
});

test("reporting twice posts each marker once", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("running");
  const [{ id, inputs }] = issue.runs;
  const env = { GITHUB_RUN_ID: String(id) };
  const { assignment } = await runAction(onDisk, "claim", inputs, env);
  const { outcome } = await runAction(onDisk, "run", { assignment });
  for (const _ of [1, 2]) await runAction(onDisk, "report", { ...inputs, outcome }, env);
  expect([issue.markers("results").length, issue.markers("upload-verification").length]).toEqual([1, 1]);
  expect(issue.status).toBe("awaiting-promotion");
});

test.for(["edited", "deleted"])(
  "a second run does not train when the first one's launch is %s",
  async (how, { onDisk }) => {
    const issue = await onDisk.issueAt("running");
    const launch = await issue.jobSays("launch");
    await (how === "edited" ? issue.editComment(launch, "Tidied.") : issue.deleteComment(launch));
    expect(await runAction(onDisk, "claim", issue.runs[0].inputs, { GITHUB_RUN_ID: "2" })).toEqual(
      STOOD_DOWN,
    );
    await issue.jobSays("results");
    expect(issue.status).toBe("uploading");
  },
);
