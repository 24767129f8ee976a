import { mkdirSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { connect } from "../../src/actions/connect.ts";
import { startApp } from "../../src/app/server.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { jobFolder } from "../../src/runner/assignment.ts";
import { claim } from "../../src/runner/claim.ts";
import { readJobFile, writeJobFile } from "../../src/runner/job-files.ts";
import { Reporter } from "../../src/runner/progress/reporter.ts";
import { test } from "../support/lab.ts";
import { metric } from "../support/serve.ts";
import { WRITE_RESULT } from "../support/texts.ts";
import { PROGRESS } from "./progress.ts";

const GRANTED = 'epm_run_requests_total{status="200"}';
const progressBy = (issue, login) =>
  issue.comments.filter(({ actor, body }) => actor === login && body.startsWith("<!-- epm:progress"));

test("a job whose token expires keeps in touch through an App that has restarted", async ({ lab }) => {
  const first = await startApp(lab.local.appOptions);
  lab.configure({ app_url: first.url });
  const hold = `env >> ${lab.path("env")}; [ $EPM_CELL_ARM = kept ] || sleep 600`;
  const draw = `echo '<svg/>' > "$EPM_OUTPUT_DIR/loss.svg"`;
  const issue = await lab.approve({
    gpu_hours: 15,
    cells: { arm: ["slow", "kept"] },
    steps: { hold, write: WRITE_RESULT, draw },
    delivers: ["results.json", "loss.svg"],
  });
  await issue.until(async () => lab.lines("env").length > 0 && (await metric(first, GRANTED)) > 0);
  await issue.until(() => progressBy(issue, JOB_LOGIN).length > 0);
  await first.stop();
  const second = await startApp({ ...lab.local.appOptions, port: Number(new URL(first.url).port) });
  await second.engine.stop();
  try {
    lab.pass(25 * 60);
    await issue.until(() => progressBy(issue, "epm[bot]").length > 0);
    await issue.comment("extend 3");
    await issue.until(() => progressBy(issue, "epm[bot]")[0].body.includes("of 18 approved"));
    await issue.comment("/drop arm=slow: it diverges");
    expect([await issue.runsEnded(), issue.runs.length]).toEqual(["awaiting-promotion", 1]);
  } finally {
    await second.stop();
  }
  expect(progressBy(issue, "epm[bot]").map(({ body }) => body)).toEqual([
    expect.stringContaining("Progress: ended"),
  ]);
  expect(issue.comments.filter(({ actor, edit }) => edit && edit.by !== actor)).toEqual([]);
  const [, commit, path] = /!\[.*\/blob\/(\w+)\/(\S+)\?raw/.exec(issue.markers("results")[0].body);
  expect(String(await lab.world.git.readFile(commit, decodeURIComponent(path)))).toBe("<svg/>\n");

  const kept = lab
    .filesUnder(lab.local.dataFolder)
    .filter((file) => /\/(work|runs)\/.*(\.json|log)$/.test(file));
  for (const file of [lab.path("env"), ...kept])
    expect(readFileSync(file, "utf8")).not.toMatch(/ACTIONS_ID_TOKEN|idr_\w{20}|eyJhbGciOi/);
});

test.for([
  ["points to the App's", true, "goes on in a comment of the App's"],
  ["says that it stops, if the App cannot be reached", false, "no longer updated"],
])("at 24 hours a job's comment %s", async ([, isReachable, note], { onDisk }) => {
  onDisk.configure({ app_url: `${onDisk.local.app.url}${isReachable ? "" : "/nothing-here"}` });
  const issue = await onDisk.approve({ gpu_hours: 15 });
  const [run] = issue.runs;
  onDisk.world.updateRun(run, null);
  onDisk.pass(0.1);
  vi.stubEnv("EPM_WORK_DIR", onDisk.path("work"));
  vi.stubEnv("EPM_PROGRESS_SECONDS", "0.2");
  const { origin, fullName } = onDisk.world;
  const repository = connect(origin, fullName, onDisk.local.credentials.issue(JOB_LOGIN, 3_600_000));
  const [identity, app] = [
    { job: run.inputs.job, run: String(run.id) },
    { login: "epm", bot: true },
  ];
  const { won: assignment } = await claim(repository, { ...identity, app, issue: 1, attempt: 1, gpus: 1 });
  mkdirSync(jobFolder(assignment), { recursive: true });
  writeJobFile(assignment, "progress", { ...PROGRESS, at: Date.now() });
  const [url, token] = Object.values(onDisk.local.credentials.oidc.variablesFor(run));
  const reporter = new Reporter(repository, assignment, identity, app, { url, token });
  const reporting = reporter.run();
  await issue.until(() => progressBy(issue, JOB_LOGIN).length > 0 && (!isReachable || reporter.line));
  assignment.claimedAt -= 24 * 3_600_000;
  await issue.until(() => progressBy(issue, JOB_LOGIN)[0].body.includes(note));
  writeJobFile(assignment, "outcome", {});
  if (isReachable)
    writeJobFile(assignment, "progress", { ...readJobFile(assignment, "progress"), phase: "ended" });
  await reporting;
  expect(progressBy(issue, "epm[bot]")).toHaveLength(isReachable ? 1 : 0);
});
