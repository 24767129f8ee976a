import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { claimedJob } from "../../../test/support/claimed-job.ts";
import { until, withGpus } from "../../../test/support/gpus.ts";
import { WRITE_RESULT } from "../../../test/support/texts.ts";
import { readJobFile } from "../job-files.ts";
import { Supervisor } from "./supervise.ts";

// Real steps and a real store. Only the date is moved, since these limits are hours long.

const NOTE = 'echo $EPM_CELL >> "$NOTES"';
let folder = "";

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  vi.stubEnv("EPM_WORK_DIR", folder);
  vi.stubEnv("NOTES", join(folder, "notes"));
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function start(spec, gpus = [{}], timeoutMinutes = 600) {
  withGpus({ folder }, gpus);
  const { assignment } = claimedJob(folder, { delivers: ["results.json"], ...spec });
  assignment.job.timeoutMinutes = timeoutMinutes;
  const outcome = new Supervisor(assignment, resolve("action/python")).run();
  return { outcome, progress: () => readJobFile(assignment, "progress") };
}

function notes() {
  const file = join(folder, "notes");
  return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
}

function pass(minutes) {
  const now = Date.now() + minutes * 60_000;
  vi.spyOn(Date, "now").mockReturnValue(now);
}

test.for([
  { work: "GPU work may go on in another job", gpus_per_cell: 1, stopped: "time-limit" },
  { work: "other work may not", gpus_per_cell: 0, stopped: null },
])(
  "a cell can save itself 30 minutes before the time limit, and $work",
  async ({ gpus_per_cell, stopped }) => {
    const train = `trap 'echo saved >> "$NOTES"; exit' TERM; ${NOTE}; ${until("false")}`;
    const { outcome } = start({ gpus_per_cell, steps: { train } });
    await vi.waitUntil(() => notes().length > 0, 30_000);
    pass(569);
    await sleep(700);
    expect(notes()).toEqual(["default"]);
    pass(2);
    expect((await outcome).failure).toMatchObject({ summary: "the job has reached its time limit", stopped });
    expect(notes()).toEqual(["default", "saved"]);
  },
);

test("a job gives up after 12 hours without a free GPU, and is charged nothing", async () => {
  const { outcome, progress } = start({ steps: { train: NOTE } }, [{ pid: 4242 }], 24 * 60);
  await vi.waitUntil(() => progress()?.phase === "waiting", 30_000);
  pass(12 * 60);
  const { failure, results } = await outcome;
  expect(failure).toMatchObject({
    stopped: "preflight",
    problems: [expect.stringContaining("free for 12 hours")],
  });
  expect([results.gpuHours.job, notes()]).toEqual([0, []]);
});

test.for([
  { firstCell: "true", ran: 4, lacking: 4, why: expect.stringContaining("no more were started") },
  { firstCell: WRITE_RESULT, ran: 6, lacking: 5, why: undefined },
])(
  "cells that lack a declared file halt the rest, unless one has it: $ran of 6 run",
  async ({ firstCell, ran, lacking, why }) => {
    // Uploads run beside the cells, so the fourth waits until the first three have been looked at.
    const threeUploaded = until(`[ -e "$NOTES.uploaded" ]`);
    const train = `${NOTE}; case $EPM_CELL_SEED in 1) ${firstCell};; 4) ${threeUploaded};; esac`;
    const { outcome, progress } = start({ cells: { seed: [1, 2, 3, 4, 5, 6] }, steps: { train } });
    await vi.waitUntil(() => progress()?.done === 3 && progress().uploads.waiting === 0, 30_000);
    writeFileSync(join(folder, "notes.uploaded"), "");
    const { failure, verification } = await outcome;
    expect([notes().length, verification.findingCount]).toEqual([ran, lacking]);
    expect(failure?.summary).toEqual(why);
  },
);

test("a pruned cell counts once towards the share that is done", async () => {
  const diverge = `echo '{"step": 1, "total": 2, "loss": "NaN"}' >> "$EPM_PROGRESS"; ${until("false")}`;
  const { outcome, progress } = start({
    ...{ cells: { lr: [1, 2] }, prune: { metric: "loss", goal: "min" } },
    steps: { train: `if [ $EPM_CELL_LR = 1 ]; then ${diverge}; fi; ${WRITE_RESULT}` },
  });
  await outcome;
  expect(progress()).toMatchObject({ done: 2, pruned: 1, total: 2, fraction: 1 });
});
