import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, vi } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock, WRITE_RESULT } from "../../support/texts.ts";

const note = (lab) => `echo $EPM_CELL >> ${lab.path("ran")}`;

test("one cell's crash stops no other, is never a zero, and can be dropped", async ({ lab }) => {
  await lab.push("main", {
    "crash.py": 'import os\n\nif os.environ["EPM_CELL_SEED"] == "2":\n    {}["rate"]\n',
  });
  const noise = "for line in {1..60}; do echo shutting down; done";
  const steps = { note: note(lab), train: `python3 crash.py || { ${noise}; exit 1; }`, write: WRITE_RESULT };
  const issue = await lab.run({ cells: { seed: [1, 2, 3] }, steps });
  expect([issue.status, issue.markers("results")]).toEqual(["implementing", []]);
  expect(issue.markers("failure")[0].body).toMatch(
    /class:\*\* code[\s\S]*crash.py", line 4[\s\S]*KeyError: 'rate'[\s\S]*shutting down/,
  );
  await issue.comment("/drop seed=2: its data is corrupt");
  expect([await issue.runsEnded(), lab.lines("ran")]).toEqual([
    "awaiting-promotion",
    ["seed=1", "seed=2", "seed=3"],
  ]);
  expect(issue.markers("results")[0].body).toMatch(/0.5 ± 0 \(n = 2\)[\s\S]*`seed=2` \| \*\*FAILED/);
});

test("retry all trains every cell again, in an empty folder", async ({ lab }) => {
  const steps = {
    note: note(lab),
    fresh: 'test ! -e "$EPM_OUTPUT_DIR/checkpoint"; : > "$EPM_OUTPUT_DIR/checkpoint"',
    write: WRITE_RESULT,
  };
  const issue = await lab.run({ cells: { seed: [1, 2] }, steps });
  for (const command of ["abort", "retry all"]) await issue.comment(command);
  expect([await issue.runsEnded(), lab.lines("ran").length]).toEqual(["awaiting-promotion", 4]);
});

/** The store is sound at the preflight, and a file stands in its place by the upload. */
async function loseTheStore(lab) {
  const breakStore = `[ -e ${lab.path("aside")} ] || python3 -c 'import os; os.makedirs("${lab.store}", exist_ok=True); os.rename("${lab.store}", "${lab.path("aside")}"); open("${lab.store}", "w")'`;
  const issue = await lab.run({ steps: { note: note(lab), write: WRITE_RESULT, breakStore } });
  expect([issue.status, issue.markers("upload-verification")[0].attributes.verdict]).toEqual([
    "blocked",
    "FAIL",
  ]);
  rmSync(lab.store);
  return issue;
}

test("after a failed upload, retry goes to the machine with the files and trains nothing", async ({
  lab,
}) => {
  vi.stubEnv("EPM_RUNNER_LABEL", "box-7");
  const issue = await loseTheStore(lab);
  await issue.comment("retry");
  expect([await issue.runsEnded(), lab.lines("ran")]).toEqual(["awaiting-promotion", ["default"]]);
  expect(JSON.parse(issue.runs[1].inputs.runs_on)).toContain("box-7");
  expect(
    lab
      .filesUnder(join(lab.local.dataFolder, "work"))
      .filter((path) => /outputs\/[^/]*\/results.json$/.test(path)),
  ).toEqual([]);
});

test("a recovery that reaches another machine offers to retrain, and does not just do it", async ({
  lab,
}) => {
  const issue = await loseTheStore(lab);
  renameSync(join(lab.local.dataFolder, "work"), lab.path("the other machine"));
  await issue.comment("retry");
  expect([await issue.runsEnded(), lab.lines("ran").length]).toEqual(["blocked", 1]);
  expect(issue.markers("preflight")[0].body).toContain("`retry` trains those cells again");
  await issue.comment("retry");
  expect([await issue.runsEnded(), lab.lines("ran").length]).toEqual(["awaiting-promotion", 2]);
});

test("a stage that lacks a declared file blocks before the next one runs", async ({ lab }) => {
  const stages = [
    { name: "train", steps: { write: WRITE_RESULT }, delivers: ["adapter/*"] },
    { name: "eval", steps: { note: note(lab) } },
  ];
  const issue = await lab.run({ steps: undefined, stages });
  expect([issue.status, lab.lines("ran")]).toEqual(["blocked", []]);
  expect(issue.markers("upload-verification")[0].body).toContain("| `adapter/*` | missing |");
});

test("files go to the store that the spec names, and epm verify checks them by hand", async ({ lab }) => {
  await execa("git", ["init", "--quiet", "--bare", "-b", "main", lab.path("weights.git")]);
  lab.configure({ stores: { disk: { directory: lab.store }, weights: { git: lab.path("weights.git") } } });
  const steps = { write: WRITE_RESULT, save: 'echo weights > "$EPM_OUTPUT_DIR/model.bin"' };
  const issue = await lab.run({ steps, delivers: ["results.json", { path: "model.bin", store: "weights" }] });
  expect(issue.status).toBe("awaiting-promotion");
  const { stdout } = await execa("git", [
    "-C",
    lab.path("weights.git"),
    "ls-tree",
    "-r",
    "--name-only",
    "epm-store",
  ]);
  expect(stdout).toMatch(/model.bin$/m);
  const verify = () =>
    execa("node", ["dist/cli.js", "verify", join(lab.store, lab.world.fullName, "issue-1")], {
      reject: false,
    });
  expect((await verify()).exitCode).toBe(0);
  rmSync(lab.filesUnder(lab.store).find((path) => path.endsWith("/results.json")));
  expect(await verify()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("Missing (1)") });
});

test("a failed attempt's numbers are never published under the fix", async ({ lab }) => {
  const issue = await lab.run({ steps: { train: `test -e fix.txt || { ${WRITE_RESULT}; exit 1; }` } });
  await lab.push("main", { "fix.txt": "" });
  for (const command of ["/ready main", "/review pass"]) await issue.comment(command);
  expect(await issue.runsEnded()).toBe("blocked");
  expect(issue.markers("upload-verification")[0].body).toContain("| `results.json` | missing |");
});

test("correcting a pattern in delivers costs no training", async ({ lab }) => {
  const steps = { note: note(lab), write: WRITE_RESULT };
  const issue = await lab.run({ steps, delivers: ["reslts.json"] });
  for (const comment of [marker("plan", specBlock({ steps })), "approve"]) await issue.comment(comment);
  expect([await issue.runsEnded(), lab.lines("ran")]).toEqual(["awaiting-promotion", ["default"]]);
});

test("a job that went down with epm local is not charged for the time that it was off", async ({
  onDisk,
}) => {
  const issue = await onDisk.approve();
  await issue.jobSays("launch");
  onDisk.world.updateRun(issue.runs[0], null);
  await issue.comment("abort");
  await onDisk.restart(() => {
    onDisk.pass(24 * 60);
    onDisk.runner = true;
  });
  expect(issue.runs[0].conclusion).toBe("failure");
  await onDisk.sweep();
  expect(issue.card).toMatch(/ 0(\.0\d+)? used/);
});

test("the relaunch after a bug runs the reviewed fix", async ({ lab }) => {
  const issue = await lab.issueAt("implementing", { steps: { train: "python3 job.py" } });
  await issue.submit({ "job.py": "raise KeyError('lr')" });
  await issue.comment("/review pass");
  expect(await issue.runsEnded()).toBe("implementing");
  expect(issue.markers("failure")[0].body).toContain("KeyError: 'lr'");

  const fix = await issue.submit({
    "job.py": "import os\nopen(os.environ['EPM_OUTPUT_DIR'] + '/results.json', 'w').write('{\"loss\": 1}')",
  });
  expect(issue.reply).toContain("round 1 is open");
  await issue.comment("/review pass");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect(issue.markers("launch").at(-1).attributes.commit).toBe(fix);
});
