import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { expect, vi } from "vitest";
import { withGpus } from "../support/gpus.ts";
import { test } from "../support/lab.ts";
import { isAlive } from "../support/stopping.ts";

vi.setConfig({ testTimeout: 400_000 });

const script = (name) => resolve("test/launchers/scripts", name);
const worker = (mode, more = "") => `${script("distributed.py")} ${mode} "$EPM_OUTPUT_DIR" ${more}`;
const TORCHRUN = "torchrun --nproc_per_node 2";
/** Only `setup` puts the launchers on the PATH. */
const BASE = { setup: `source ${resolve(".ci/tools/recipes/bin/activate")}`, delivers: undefined };

test("two torchrun cells run side by side, then accelerate, Hydra with Lightning, and a Trainer", async ({
  lab,
}) => {
  withGpus(lab, [{}, {}]);
  const accelerate = 'accelerate launch --multi_gpu --num_processes 2 --main_process_port "$MASTER_PORT"';
  const stages = [
    { name: "torchrun", cells: { seed: [1, 2] }, steps: { run: `${TORCHRUN} ${worker("sum")}` } },
    { name: "accelerate", steps: { run: `${accelerate} ${worker("sum")}` } },
    {
      name: "hydra",
      cells: { lr: [0.1], seed: [1] },
      steps: { run: `python ${script("with_hydra.py")} +lr=$EPM_CELL_LR hydra.run.dir="$EPM_OUTPUT_DIR"` },
    },
    { name: "trainer", steps: { run: `python ${script("with_trainer.py")} "$EPM_OUTPUT_DIR"` } },
  ];
  const criteria = {
    "torchrun.workers": "== 2",
    "accelerate.workers": "== 2",
    "hydra.train_loss": ">= 0",
    "trainer.train_loss": "> 0",
  };
  const issue = await lab.run({ ...BASE, steps: undefined, stages, criteria });
  expect(issue.markers("failure").map(({ body }) => body)).toEqual([]);
  expect(issue.markers("results")[0].body.match(/\| \*{0,2}met\b/g)).toHaveLength(4);
});

test.for([
  // The first kills its child after 5 seconds. The second's workers are in sessions of their own.
  ["accelerate", `accelerate launch --num_processes 1 ${worker("forever", 8)}`, 1],
  [
    "torchrun, in a wrapper script",
    `bash -c '"$@"; echo done' wrapper ${TORCHRUN} --max-restarts 3 ${worker("forever", 8)}`,
    2,
  ],
  [
    "torch's spawn, with DataLoaders and tee",
    `python ${script("with_loader.py")} "$EPM_OUTPUT_DIR" | tee log`,
    2,
  ],
])(
  "under %s, every worker has its time to checkpoint, and none is left",
  async ([, run, workers], { lab }) => {
    const issue = await lab.approve({ ...BASE, steps: { run } });
    const files = (name) => lab.filesUnder(lab.folder).filter((path) => path.includes(`/${name}-`));
    await vi.waitUntil(() => issue.markers("progress").length > 0 && files("started").length === workers, {
      timeout: 200_000,
      interval: 500,
    });
    await issue.comment("abort");
    await issue.runsEnded();
    expect(files("saved")).toHaveLength(workers);
    expect(files("started").filter((path) => isAlive(readFileSync(path, "utf8")))).toEqual([]);
  },
);

test.for([
  ["a bug in one rank", `${TORCHRUN} ${worker("bug")}`, "code", "KeyError: 'warmup'"],
  ["a rank that is killed", `${TORCHRUN} ${worker("killed")}`, "infra", "exitcode: -9"],
  ["a DataLoader worker that is killed", `python ${worker("loader")}`, "infra", "DataLoader worker"],
  ["a port that is taken", `${TORCHRUN} --master_port TAKEN ${worker("sum")}`, "infra", "EADDRINUSE"],
])(
  "%s is classed rightly, and the report shows the cause",
  async ([, command, failureClass, cause], { lab }) => {
    const taken = createServer();
    await new Promise((listening) => taken.listen(0, "127.0.0.1", listening));
    // The job that follows an `infra` failure passes at once.
    const once = `[ ! -e ${lab.path("ran")} ] || exit 0; touch ${lab.path("ran")}`;
    const issue = await lab.run({
      ...BASE,
      steps: { run: `${once}; ${command.replace("TAKEN", taken.address().port)}` },
    });
    taken.close();
    const [{ attributes, body }] = issue.markers("failure");
    expect([attributes.failure_class, body.includes(cause), body.includes("ChildFailedError")], body).toEqual(
      [failureClass, true, false],
    );
  },
);
