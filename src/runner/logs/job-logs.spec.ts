import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { claimedJob } from "../../../test/support/claimed-job.ts";
import { until, withGpus } from "../../../test/support/gpus.ts";
import { WRITE_RESULT } from "../../../test/support/texts.ts";
import { outcomeMarkers } from "../../messages/runs/job-reports.ts";
import { Links } from "../../messages/text/format.ts";
import { StoredRun } from "../stores/stored-run.ts";
import { Supervisor } from "../supervisor/supervise.ts";
import { storeContextOf } from "../supervisor/supervisor-context.ts";
import { SETUP } from "./provenance.ts";

const PYTHON = resolve("action/python");
let folder = "";

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  vi.stubEnv("EPM_WORK_DIR", folder);
  vi.stubEnv("EPM_PROGRESS_SECONDS", "0.2");
  vi.stubEnv("JUDGE_KEY", "a-key-of-the-pool");
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
  withGpus({ folder }, [{}, {}]);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function start(spec, change = {}) {
  const assignment = { ...claimedJob(folder, spec).assignment, secrets: ["JUDGE_KEY"], ...change };
  const supervisor = new Supervisor(assignment, PYTHON);
  const state = {
    ...{ issue: 1, keepFrom: [], attempt: {} },
    run: assignment.run,
    jobs: [{ ...assignment.job, claim: {} }],
  };
  const stored = new StoredRun(state, storeContextOf(assignment, PYTHON));
  return { supervisor, outcome: supervisor.run(), stored };
}

test.for(["directory", "git"])(
  "a %s store keeps each cell's log and what made it, and only a finished cell's files",
  async (kind) => {
    const place = join(folder, "store");
    if (kind === "git") await execa("git", ["init", "--quiet", "--bare", place]);
    const install = `mkdir -p lib/tiny.dist-info; printf 'Name: tiny\\nVersion: 1.2\\n' > lib/tiny.dist-info/METADATA`;
    const setup = `${install}; export PYTHONPATH=$PWD/lib DB_PASSWORD=from-$((6*7))-setup; echo set up $DB_PASSWORD`;
    const train = `echo $EPM_CELL $JUDGE_KEY $DB_PASSWORD; ${WRITE_RESULT}; [ $EPM_CELL_SEED = 1 ]`;
    const stores = { only: kind === "git" ? { git: place, branch: "store" } : { directory: place } };
    const { outcome, stored } = start({ setup, steps: { train }, cells: { seed: [1, 2] } }, { stores });
    const [marker] = outcomeMarkers(
      await outcome,
      { job: "1-1-1", run: "1" },
      new Links("https://h/o/r/issues/1"),
    );
    delete process.env.EPM_SETUP_SECRET_DB_PASSWORD;
    expect(marker.body).toMatch(/`epm logs 1 CELL`.*\n\n- `seed=2`: `.*1-1-1\/seed=2\.log`\n\n/);

    const [[passed], [failed], [prepared]] = await Promise.all(
      ["seed=1", "seed=2", SETUP].map((title) => stored.logs(title)),
    );
    expect([passed.text, failed.text, prepared.text]).toEqual([
      "seed=1 *** ***\n",
      "seed=2 *** ***\n",
      "set up ***\n",
    ]);
    expect([passed.provenance.ended, failed.provenance.ended]).toEqual(["passed", "failed"]);
    expect(failed.provenance).toMatchObject({
      ...{ commit: "0".repeat(40), setup, steps: { train }, parameters: { seed: "2" }, driver: "570.86.15" },
      gpus: [{ index: "1", name: "NVIDIA H100 80GB HBM3" }],
      python: expect.stringMatching(/^3\./),
      packages: { tiny: "1.2" },
    });
    const cells = await stored.cells();
    expect(cells.map(({ title, manifest }) => [title, manifest.files.map(({ path }) => path)])).toEqual([
      ["seed=1", ["results.json"]],
    ]);
  },
);

test("a running cell's log is in the store, and a cancelled one's has its last words", async () => {
  const { supervisor, outcome, stored } = start({
    steps: { train: `trap 'echo saved; exit' TERM; echo begun; ${until("false")}` },
  });
  await vi.waitUntil(async () => (await stored.logs("default")).length > 0, 30_000);
  expect(await stored.logs("default")).toMatchObject([{ text: "begun\n", provenance: { ended: null } }]);
  supervisor.cancel();
  const { logs } = await outcome;
  expect(readFileSync(logs[0].location, "utf8")).toMatch(/^begun\n.*saved\n$/s);
  expect((await stored.logs("default"))[0].provenance.ended).toBe("stopped");
});

test("a failed cell's log is linked before those of cells that were pruned earlier", async () => {
  const diverge = `echo '{"step": 1, "loss": "NaN"}' >> "$EPM_PROGRESS"; ${until("false")}`;
  const { logs } = await start({
    ...{ cells: { lr: [1, 2] }, gpus_per_cell: 2, prune: { metric: "loss", goal: "min" } },
    steps: { train: `[ $EPM_CELL_LR = 1 ]; ${diverge}` },
  }).outcome;
  expect(logs.map(({ cell }) => cell)).toEqual(["lr=2", "lr=1"]);
});

test("a log that the store refuses is a warning, and the run passes", async () => {
  mkdirSync(join(folder, "store/lab/example/issue-1/1-1-1/default.log/in-the-way"), { recursive: true });
  const { failure, warnings } = await start({ steps: { train: WRITE_RESULT } }).outcome;
  expect([failure, warnings]).toEqual([null, [expect.stringContaining("Some logs could not be stored")]]);
  expect(existsSync(join(folder, "store/lab/example/issue-1/sealed.json"))).toBe(true);
});
