import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { claimedJob } from "../../../test/support/claimed-job.ts";
import { until, withGpus } from "../../../test/support/gpus.ts";
import { readResults } from "../../protocol/results/read-results.ts";
import { isFinished } from "../../protocol/results/table.ts";
import { readJobFile, writeJobFile } from "../job-files.ts";
import { startTree } from "../process/process-tree.ts";
import { Supervisor } from "./supervise.ts";

// Real steps and a real store.

let folder = "";

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  vi.stubEnv("EPM_WORK_DIR", folder);
  vi.stubEnv("NOTES", join(folder, "notes"));
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
  withGpus({ folder }, [{}, {}]);
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function job(spec, { id = "1-1-1", commit = "0".repeat(40), ...rest } = {}) {
  const { assignment, jobFolder } = claimedJob(folder, spec);
  const stages = spec.stages?.map(({ name }) => name) ?? ["main"];
  Object.assign(assignment.job, { id, commit, stages });
  mkdirSync(join(jobFolder, "..", id, "checkout"), { recursive: true });
  return { ...assignment, ...rest, run: { ...assignment.run, ...rest.run } };
}

function run(assignment) {
  return new Supervisor(assignment, resolve("action/python")).run();
}

function report(value) {
  return `echo "{\\"value\\": ${value}}" > "$EPM_OUTPUT_DIR/results.json"`;
}

function values({ results }) {
  const finished = readResults(results).table().cells.filter(isFinished);
  return Object.fromEntries(finished.map(({ name, metrics }) => [name, metrics.value]));
}

test("cells side by side read their own files, and a later stage reads what earlier ones left", async () => {
  const train = [
    "[ ! -e saved/best.txt ]",
    "for file in saved/best.txt tracked.txt saved/$EPM_CELL_WIDTH; do echo $EPM_CELL_WIDTH > $file; done",
    'ln -s "$PWD/saved/best.txt" "$EPM_OUTPUT_DIR/model"',
    `echo png > "$EPM_OUTPUT_DIR/$(printf 'caf\\351\\n.png')"`,
    'touch "$NOTES.$EPM_CELL_WIDTH"',
    until('[ -e "$NOTES.8" -a -e "$NOTES.16" ]'),
  ].join("; ");
  const outcome = await run(
    job({
      setup: "mkdir saved; echo 0 > tracked.txt",
      stages: [
        { name: "prepare", steps: { prepare: `echo 1000 > base.txt; ${report(0)}` } },
        {
          name: "sweep",
          cells: { width: [8, 16, 32] },
          steps: {
            train,
            evaluate: report("$(( $(cat base.txt) + $(cat saved/best.txt) + $(cat tracked.txt) ))"),
          },
        },
        {
          name: "sum",
          steps: {
            check:
              '[ ! -e saved/best.txt ]; for w in 8 16 32; do grep -x $w "$EPM_RUN_DIR/sweep/width=$w/model"; done',
            sum: report("$(( $(cat saved/8) + $(cat saved/16) + $(cat saved/32) + $(cat tracked.txt) ))"),
          },
        },
      ],
    }),
  );
  expect(outcome.failure).toBeNull();
  expect(values(outcome)).toEqual({
    prepare: 0,
    "sweep/width=8": 1016,
    "sweep/width=16": 1032,
    "sweep/width=32": 1064,
    sum: 56,
  });
  expect(outcome.warnings).toEqual([
    expect.stringContaining("wrote different things to `tracked.txt`, `saved/best.txt`"),
    expect.stringContaining("`caf%E9%0A.png`"),
  ]);
});

test("a retry that writes no results reports those of a step that passed, and not of one that failed", async () => {
  const once = (work) =>
    `[ -e "$EPM_OUTPUT_DIR/$EPM_CELL_BY" ] || { touch "$EPM_OUTPUT_DIR/$EPM_CELL_BY"; ${work}; }`;
  const spec = {
    cells: { by: ["passed", "failed"] },
    steps: {
      train: `[ $EPM_CELL_BY = failed ] || [ $EPM_JOB != 1-1-1 ] || ${report(1)}`,
      evaluate: once(`[ $EPM_CELL_BY = passed ] || ${report(2)}; exit 137`),
    },
  };
  await run(job(spec));
  const retry = await run(job(spec, { id: "1-1-2" }));
  expect(values(retry)).toEqual({ "by=passed": 1 });
  expect(retry.failure).toMatchObject({
    cells: ["by=failed"],
    problems: [expect.stringContaining("earlier attempt")],
  });
});

test("a retry without GPUs waits for an attempt that is still saving, whether or not its supervisor lives", async () => {
  const note = (word) => `echo ${word} >> "$NOTES"`;
  const slowSave = `trap 'sleep 1; ${note("saved")}; exit' TERM; ${note("old")}; ${until("false")}`;
  const spec = {
    gpus_per_cell: 0,
    steps: { train: `if [ $EPM_JOB = 1-1-1 ]; then ${slowSave}; fi; ${note("new")}; exit 1` },
  };
  const notes = () => readFileSync(process.env.NOTES, "utf8").trim().split("\n");
  const old = new Supervisor(job(spec), resolve("action/python"));
  const ended = old.run();
  await vi.waitFor(() => expect(notes()).toEqual(["old"]), 30_000);
  old.cancel();
  const second = job(spec, { id: "1-1-2" });
  await Promise.all([ended, run(second)]);
  expect(notes()).toEqual(["old", "saved", "new"]);

  const { tree } = startTree("bash", ["-c", slowSave], { cwd: folder, env: process.env, stdio: "ignore" });
  writeJobFile(second, "processes", { ...readJobFile(second, "processes"), trees: [tree.id] });
  await vi.waitFor(() => expect(notes()).toHaveLength(4), 30_000);
  await run(job(spec, { id: "1-1-3" }));
  expect(notes().slice(3)).toEqual(["old", "saved", "new"]);
});
