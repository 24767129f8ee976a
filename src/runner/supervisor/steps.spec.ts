import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { claimedJob } from "../../../test/support/claimed-job.ts";
import { withGpus } from "../../../test/support/gpus.ts";
import { Supervisor } from "./supervise.ts";

let folder = "";

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  vi.stubEnv("EPM_WORK_DIR", folder);
  vi.stubEnv("NOTES", join(folder, "notes"));
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
});

afterEach(() => rmSync(folder, { recursive: true }));

function run(spec, gpus = [{}]) {
  withGpus({ folder }, gpus);
  return new Supervisor(claimedJob(folder, spec).assignment, resolve("action/python")).run();
}

const notes = () => readFileSync(join(folder, "notes"), "utf8").trim().split("\n");

test("each cell has a port of its own, and an output path of plain characters", async () => {
  const note = 'echo $MASTER_PORT $PET_MASTER_PORT $(basename "$EPM_OUTPUT_DIR") >> "$NOTES"; sleep 0.5';
  await run({ cells: { lr: ["1e+3"], seed: [1, 2] }, steps: { note } }, [{}, {}]);
  expect(notes()).toEqual(Array(2).fill(expect.stringMatching(/^(\d{5}) \1 [\w.-]+$/)));
  expect(new Set(notes().map((line) => line.split(" ")[0])).size).toBe(2);
});

test("a checkpoint is found in the folder that release 0.1.0 named, and by its old path", async () => {
  const train =
    'cd "$EPM_OUTPUT_DIR"; [ -e checkpoint ] || { echo 7 > checkpoint; exit 1; }; cat checkpoint > "$NOTES"';
  const spec = { cells: { lr: [0.1], seed: [1] }, steps: { train } };
  await run(spec);
  const outputs = join(folder, "lab/example/issue-1/outputs");
  const former = (name) => join(outputs, name.replace(/^lr-0\.1_seed-1/, "lr=0.1,seed=1"));
  const names = readdirSync(outputs).sort();
  for (const name of names) renameSync(join(outputs, name), former(name));
  expect(readdirSync(outputs)).not.toContain(names[0]);

  writeFileSync(join(former(names[0]), "checkpoint"), "8");
  await run(spec);
  expect(notes()).toEqual(["8"]);
  expect(realpathSync(former(names[0]))).toBe(realpathSync(join(outputs, names[0])));
});

test.for(["", "; exit 0", "; trap true EXIT", " # done"])(
  "what setup exports and unsets reaches the steps, when it ends with %j",
  async (end) => {
    vi.stubEnv("UNWANTED", "there");
    mkdirSync(join(folder, "tools"));
    writeFileSync(join(folder, "tools/mine"), "#!/bin/sh\necho mine\n", { mode: 0o755 });
    const setup = `export PATH=${folder}/tools:$PATH PYTHONPATH=lib TWO=$'a\\nb' MY_TOKEN=made-in-setup; unset UNWANTED; cd /${end}`;
    const look = `python3 -c 'import epm'; echo $(mine) $TWO \${UNWANTED-gone} \${PYTHONPATH%%:*} > "$NOTES"; echo $MY_TOKEN; false`;
    const { failure } = await run({ setup, steps: { look } });
    expect([notes(), failure.log]).toEqual([["mine a b gone lib"], "***"]);
  },
);

test("a setup whose last command fails still fails", async () => {
  expect((await run({ setup: "false && true", steps: { run: "true" } })).failure.summary).toBe(
    "setup exited with code 1",
  );
});

const HANG = "python3 -c 'import time\ndef all_reduce(): time.sleep(60)\nall_reduce()'";

test("a GPU that spins with no memory traffic is a stall, and the report has the stack", async () => {
  const { failure } = await run({ stall_minutes: 0.03, steps: { HANG } }, [{ use: 100, traffic: 0 }]);
  expect(failure).toMatchObject({ stopped: "stall", traceback: expect.stringContaining("in all_reduce") });
});

test("a line that repeats beside an idle GPU is a stall", async () => {
  const wait = "while sleep 0.1; do echo no connection, trying again; done";
  expect((await run({ stall_minutes: 0.02, steps: { wait } })).failure.stopped).toBe("stall");
});

test("each different error among the cells is reported", async () => {
  const train = `python3 -c "import sys; {}['lr'] if $EPM_CELL_SEED < 3 else 1 / 0"`;
  const { failure } = await run({ cells: { seed: [1, 2, 3] }, steps: { train } });
  expect(failure.errors).toEqual([
    { text: "KeyError: 'lr'", cell: "seed=1", count: 2 },
    { text: "ZeroDivisionError: division by zero", cell: "seed=3", count: 1 },
  ]);
});
