import { readFileSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { hiddenResults } from "../../../src/protocol/results/run-results.ts";
import { test } from "../../support/lab.ts";

const write = (json) => `echo "${json.replaceAll('"', '\\"')}" > "$EPM_OUTPUT_DIR/results.json"`;
const note = (lab) => `echo $EPM_STAGE/$EPM_CELL >> ${lab.path("ran")}`;
const SUM = (folder) =>
  `python3 -c 'import json, pathlib, sys; print(json.dumps({"sum": sum(json.loads(p.read_text())["score"] for p in pathlib.Path(sys.argv[1]).rglob("results.json"))}))' "${folder}" > "$EPM_OUTPUT_DIR/results.json"`;

function staged(lab, stages, rest = {}) {
  return {
    steps: undefined,
    stages: stages.map(({ run, ...stage }) => ({ ...stage, steps: { note: note(lab), run } })),
    ...rest,
  };
}

const SWEEP = { name: "sweep", cells: { seed: [1, 2, 3] }, run: write('{"score": $EPM_CELL_SEED}') };
const REPORT = {
  name: "report",
  gpus_per_cell: 0,
  run: `test -z "$CUDA_VISIBLE_DEVICES"; ${SUM("$EPM_RUN_DIR/sweep")}`,
};

test("stages run in order in one job, read earlier outputs, and obey their conditions", async ({ lab }) => {
  const stages = [
    { name: "pilot", run: write('{"rate": 0.6}'), require: { rate: ">= 0.5" } },
    SWEEP,
    REPORT,
    { name: "skipped", if: { "report.sum": "== 0" }, run: "false" },
    { name: "extra", if: { "report.sum": "== 6" }, run: write('{"more": 1}') },
  ];
  const criteria = { "report.sum": ">= 6", score: ">= 2" };
  const issue = await lab.run(staged(lab, stages, { setup: `echo setup >> ${lab.path("ran")}`, criteria }));
  expect(lab.lines("ran")).toEqual([
    "setup",
    "pilot/default",
    "sweep/seed=1",
    "sweep/seed=2",
    "sweep/seed=3",
    "report/default",
    "extra/default",
  ]);
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 1]);
  const { body } = issue.markers("results")[0];
  expect(body).toMatch(/`skipped` \| \*\*NOT RUN\*\* \| .*report.sum == 0.*gave 6/);
  expect(hiddenResults(body).criteria).toMatchObject([
    { met: 1, of: 1 },
    { met: 2, of: 3 },
  ]);
});

test("a missed requirement blocks; retry runs the stage again, and accept goes on", async ({ lab }) => {
  const issue = await lab.run(
    staged(lab, [{ name: "pilot", run: write('{"rate": 0.2}'), require: { rate: ">= 0.5" } }, SWEEP]),
  );
  expect(issue.status).toBe("blocked");
  expect(issue.markers("failure")[0].body).toContain("`pilot` gave 0.2");
  await issue.comment("retry");
  expect(await issue.runsEnded()).toBe("blocked");
  await issue.comment("accept: the pilot was too short");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect(lab.lines("ran")).toEqual([
    "pilot/default",
    "pilot/default",
    "sweep/seed=1",
    "sweep/seed=2",
    "sweep/seed=3",
  ]);
  expect(issue.draft.row.body).toContain("the pilot was too short");
});

test("a condition on a value that no cell gave is a failure, and not a no", async ({ lab }) => {
  const issue = await lab.run(
    staged(lab, [
      { name: "sweep", run: `(cat fixed.json || echo {}) > "$EPM_OUTPUT_DIR/results.json"` },
      { name: "twins", if: { "sweep.twins": "== 0" }, run: "true" },
    ]),
  );
  expect(issue.status).toBe("implementing");
  expect(issue.markers("failure")[0].body).toContain("gave no value");
  await lab.push("main", { "fixed.json": '{"twins": 3}' });
  for (const command of ["/ready main", "/review pass"]) await issue.comment(command);
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
});

test("machines share a stage, a retry runs only the cell that failed, and the next stage sees them all", async ({
  lab,
}) => {
  const flaky = `if [ $EPM_CELL_SEED = 2 ] && [ ! -e ${lab.path("tried")} ]; then : > ${lab.path("tried")}; echo NCCL error: timeout; exit 1; fi`;
  const issue = await lab.run(
    staged(lab, [{ ...SWEEP, machines: 2, run: `${flaky}; ${SWEEP.run}` }, REPORT]),
  );
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 4]);
  expect(lab.lines("ran").sort()).toEqual([
    "report/default",
    "sweep/seed=1",
    "sweep/seed=2",
    "sweep/seed=2",
    "sweep/seed=3",
  ]);
  expect(issue.markers("results")).toHaveLength(1);
  expect(hiddenResults(issue.markers("results")[0].body).cells.map(({ metrics }) => metrics)).toEqual([
    { score: 1 },
    { score: 2 },
    { score: 3 },
    { sum: 6 },
  ]);
});

test("a sharded last stage ends with one job that gathers and verifies every cell", async ({ lab }) => {
  const issue = await lab.run({ cells: { seed: [1, 2] }, machines: 2, require: { score: "> 0" } });
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 3]);
  expect(issue.markers("upload-verification")[0].body).toContain("2 files");
});

test("a stage runs again when what it reads has changed, and others are kept", async ({ lab }) => {
  const broken = { name: "last", run: `test -e ${lab.path("fixed")} || exit 65; ${write("{}")}` };
  const variants = { a: {}, b: { stages: [{ name: "sweep", cells: { seed: [1, 2, 3, 4] } }] } };
  const issue = await lab.approve(staged(lab, [SWEEP, REPORT, broken], { variants }));
  await issue.comment("approve a");
  expect(await issue.runsEnded()).toBe("blocked");
  rmSync(lab.path("ran"));
  lab.write("fixed");
  await issue.comment("approve b");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect(lab.lines("ran")).toEqual(["sweep/seed=4", "report/default", "last/default"]);
  expect(issue.markers("results")[0].body).toContain("| `report` | 10 |");
});

test("an epm:// input is another issue's verified outputs, and must exist", async ({ lab }) => {
  const needy = { needs: ["epm://2/sweep"], steps: { sum: SUM("$EPM_INPUT_DIR/2/sweep") } };
  const issue = await lab.run(needy);
  expect(issue.status).toBe("blocked");
  expect(issue.markers("preflight")[0].body).toContain("`epm://2/sweep` does not exist");
  await lab.run(staged(lab, [SWEEP]));
  await issue.comment("retry");
  await issue.runsEnded();
  const stored = lab.filesUnder(lab.store).find((path) => /issue-1\/.*results.json$/.test(path));
  expect(JSON.parse(readFileSync(stored, "utf8"))).toEqual({ sum: 6 });
});

test("cells that start from an earlier stage's files never write into each other's", async ({ lab }) => {
  const base = {
    name: "base",
    delivers: ["model"],
    run: 'cd "$EPM_OUTPUT_DIR"; echo base > model; : > scratch',
  };
  const tune = `cd "$EPM_OUTPUT_DIR"; python3 -c 'import shutil, sys; shutil.copytree(sys.argv[1], "start", symlinks=True)' "$EPM_RUN_DIR/base/default"; test ! -e start/scratch; echo $EPM_CELL >> start/model`;
  await lab.run(
    staged(lab, [base, { name: "tune", cells: { seed: [1, 2] }, delivers: ["start/model"], run: tune }]),
  );
  const models = lab.filesUnder(lab.store).filter((path) => path.endsWith("/model"));
  expect(models.map((path) => readFileSync(path, "utf8")).sort()).toEqual([
    "base\n",
    "base\nseed=1\n",
    "base\nseed=2\n",
  ]);
});
