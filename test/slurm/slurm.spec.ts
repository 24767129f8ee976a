import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, beforeEach, expect, onTestFinished, vi } from "vitest";
import { epm } from "../support/cli.ts";
import { test as base } from "../support/lab.ts";
import { WRITE_RESULT } from "../support/texts.ts";
import { reconfigure, slurm, startCluster } from "./cluster.ts";

vi.setConfig({ testTimeout: 300_000 });
beforeAll(startCluster);

let firstId = 0;
const listed = () =>
  slurm("squeue", "--noheader", "--states=all", "--sort=i", "--format=%A|%T|%j|%D|%b|%c|%l")
    .split("\n")
    .map((line) => line.split("|"))
    .map(([id, state, name = "", nodes, gres, cpus, limit]) => ({
      id,
      state,
      name,
      nodes,
      gres,
      cpus,
      limit,
    }));
/** Those that this test's runs have asked for. */
const allocations = () => listed().filter(({ id, name }) => Number(id) > firstId && name.startsWith("epm-"));
const occupy = (partition, command) =>
  slurm(
    "sbatch",
    "--parsable",
    `--partition=${partition}`,
    "--nodes=2",
    "--gres=gpu:2",
    "--output=/dev/null",
    `--wrap=${command}`,
  );

async function expectNoneLeft() {
  await vi.waitFor(() => expect(slurm("squeue", "--noheader")).toBe(""), { timeout: 40_000, interval: 250 });
}

beforeEach(() => {
  vi.stubEnv("EPM_SLURM_POLL_SECONDS", "1");
  firstId = Number(listed().at(-1).id);
  onTestFinished(async () => {
    slurm("scancel", "--me");
    await expectNoneLeft();
  });
});

function test(name, settings, run) {
  base(name, async ({ lab }) => {
    lab.configure({ runners: { cluster: { labels: ["login"], slurm: settings } } });
    await run(lab);
    await expectNoneLeft();
  });
}

const note = (lab, text) => `echo "${text}" >> "${lab.path("ran")}"`;
/** Saves a checkpoint two seconds after it is told to stop, and finishes when it finds one. */
const resumable = (lab) =>
  [
    `if [ -e "$EPM_OUTPUT_DIR/saved" ]; then ${note(lab, "resumed")}; ${WRITE_RESULT}; exit; fi`,
    // Slurm sends SIGTERM twice at a preemption, and the second must not end the `sleep`.
    `trap 'trap "" TERM; sleep 2; touch "$EPM_OUTPUT_DIR/saved"; ${note(lab, "saved")}; exit' TERM`,
    `echo training; ${note(lab, "started")}; sleep 200 & wait`,
  ].join("\n");

test("`machines: 2` is two allocations with no spare GPU, and the setup holds none", {
  partition: "gpu",
  cpus_per_gpu: 2,
  gpu_type: "h100",
}, async (lab) => {
  const meet = `until [ $(wc -l < "${lab.path("ran")}") = 4 ]; do sleep 0.1; done`;
  const issue = await lab.run({
    ...{ steps: undefined, setup: `${note(lab, "setup:$SLURM_JOB_ID")}; export FROM_SETUP=yes` },
    stages: [
      {
        ...{ name: "sweep", machines: 2, cells: { seed: [1, 2, 3] } },
        steps: {
          run: `${note(lab, "$SLURMD_NODENAME$CUDA_VISIBLE_DEVICES $FROM_SETUP$SLURM_NTASKS")}; ${meet}; ${WRITE_RESULT}`,
        },
      },
      {
        name: "plot",
        gpus_per_cell: 0,
        steps: { run: `[ -n "$SLURM_JOB_ID" -a -z "$CUDA_VISIBLE_DEVICES" ]; ${WRITE_RESULT}` },
      },
    ],
  });
  expect(issue.markers("failure").map(({ body }) => body)).toEqual([]);
  expect(lab.lines("ran").slice(0, 4).sort()).toEqual(["a0 yes", "a1 yes", "b0 yes", "setup:"]);
  expect(allocations().map(({ gres, cpus }) => `${gres} ${cpus}`)).toEqual([
    "gres:gpu:h100:2 4",
    "gres:gpu:h100:1 2",
    "N/A 2",
  ]);
  const { json } = await epm(lab, ["doctor", "--smoke", "--json"]);
  expect(json.checks.filter(({ result }) => result === "problem")).toEqual([]);
  expect(allocations()).toHaveLength(4);
});

test("the queue is free, is no stall and shows on the card, and `abort` leaves it", {}, async (lab) => {
  const other = occupy("gpu", "sleep 200");
  const issue = await lab.approve({ stall_minutes: 0.02 });
  await issue.until(() =>
    /waits in Slurm's queue as `\d+`, for the reason `(Resources|Priority)`/.test(issue.card),
  );
  await sleep(2_000);
  await issue.comment("abort");
  expect(await issue.runsEnded()).toBe("blocked");
  expect(issue.markers("failure")[0].attributes).toMatchObject({ cancelled: "true", gpu_hours: "0.000000" });
  expect(allocations()).toMatchObject([{ state: "CANCELLED" }]);
  slurm("scancel", other);
});

for (const [how, partition] of [
  ["preemption", "gpu"],
  ["preemption with a grace time", "graceful"],
  ["the partition's time limit", "short"],
])
  test(`after ${how}, a cell goes on from its checkpoint with no retry`, { partition }, async (lab) => {
    const issue = await lab.approve({ steps: { run: resumable(lab) } });
    await issue.until(() => lab.lines("ran").length > 0);
    if (partition !== "short") occupy("high", "sleep 1");
    expect(await issue.runsEnded()).toBe("awaiting-promotion");
    expect(lab.lines("ran")).toEqual(["started", "saved", "resumed"]);
    expect([allocations().length, issue.markers("launch").length, issue.markers("failure")]).toEqual([
      2,
      1,
      [],
    ]);
    const { logs } = (await epm(lab, ["logs", "1", "--json"])).json;
    expect(logs).toMatchObject([
      { text: expect.stringContaining("training"), provenance: { ended: "passed" } },
    ]);
  });

test("where Slurm warns of a preemption, a script is stopped before the `tee` that it prints to", {
  partition: "graceful",
}, async (lab) => {
  // From 23.02 it is `PreemptParameters=send_user_signal`.
  onTestFinished(reconfigure("SlurmctldParameters=preempt_send_user_signal"));
  await lab.push("main", { "train.sh": resumable(lab).replace("sleep 2;", "sleep 1; echo saving;") });
  const issue = await lab.approve({ steps: { run: "bash -e train.sh | tee train.log" } });
  await issue.until(() => lab.lines("ran").length > 0);
  occupy("high", "sleep 1");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect([lab.lines("ran"), issue.markers("failure")]).toEqual([["started", "saved", "resumed"], []]);
});

test("a suspended allocation is free, and is no stall", {}, async (lab) => {
  const run = `${note(lab, "started")}; until [ -e "${lab.path("go")}" ]; do echo $((++step)); sleep 0.2; done; ${WRITE_RESULT}`;
  const issue = await lab.approve({ stall_minutes: 0.15, steps: { run } });
  await issue.until(() => lab.lines("ran").length > 0);
  slurm("scontrol", "suspend", allocations()[0].id);
  await sleep(13_000);
  writeFileSync(lab.path("go"), "");
  slurm("scontrol", "resume", allocations()[0].id);
  expect([await issue.runsEnded(), lab.lines("ran")]).toEqual(["awaiting-promotion", ["started"]]);
  const { cells } = (await epm(lab, ["results", "1", "--json"])).json;
  const { seconds } = (await epm(lab, ["logs", "1", "--json"])).json.logs.at(-1).provenance;
  expect(seconds - cells[0].gpuSeconds).toBeGreaterThan(8);
});

test("the budget gives time to checkpoint, and a failed node is `infra`", {}, async (lab) => {
  const stopped = await lab.run({ gpu_hours: 0.0015, steps: { run: resumable(lab) } });
  expect([stopped.markers("failure")[0].attributes.stopped, lab.lines("ran")]).toEqual([
    "budget",
    ["started", "saved"],
  ]);
  await expectNoneLeft();

  const issue = await lab.approve({
    steps: { run: `[ $SLURMD_NODENAME = b ] || { ${note(lab, "on a")}; sleep 200; }; ${WRITE_RESULT}` },
  });
  await issue.until(() => lab.lines("ran").includes("on a"));
  slurm("scontrol", "update", "NodeName=a", "State=DOWN", "Reason=test");
  await issue.runsEnded().finally(() => slurm("scontrol", "update", "NodeName=a", "State=RESUME"));
  expect(issue.markers("failure").map(({ body }) => body)).toEqual([
    expect.stringMatching(/class:\*\* infra[\s\S]*NODE\\?_FAIL/),
  ]);
  expect(issue.status).toBe("awaiting-promotion");
});

test("a refusal blocks with Slurm's words, and so does somebody's `scancel`", {
  partition: "gpu",
}, async (lab) => {
  const refused = await lab.run({ gpus_per_cell: 4 });
  expect([refused.status, allocations()]).toMatchObject(["blocked", [{ state: "FAILED" }]]);
  expect(refused.markers("failure")[0].body).toContain("Requested node configuration is not available");

  const issue = await lab.approve({ steps: { run: resumable(lab) } });
  await issue.until(() => lab.lines("ran").length > 0);
  slurm("scancel", allocations()[1].id);
  expect(await issue.runsEnded()).toBe("blocked");
  expect([issue.markers("failure")[0].attributes.stopped, allocations().length]).toEqual([
    "allocation-cancelled",
    2,
  ]);
});

test("an `sbatch` without an answer is not sent again, and a supervisor that dies leaves no allocation", {}, async (lab) => {
  const real = "/usr/bin/sbatch";
  writeFileSync(
    lab.path("sbatch"),
    `#!/bin/sh\n${real} "$@" > /dev/null\necho "sbatch: error: Socket timed out on send/recv operation" >&2\nexit 1\n`,
    { mode: 0o755 },
  );
  // So only the allocation's own script can end it.
  writeFileSync(lab.path("scancel"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const path = process.env.PATH;
  vi.stubEnv("PATH", `${lab.folder}:${path}`);
  const issue = await lab.approve({ steps: { run: resumable(lab) } });
  await issue.until(() => lab.lines("ran").length > 0);
  expect(allocations()).toHaveLength(1);
  const file = readdirSync(lab.folder, { recursive: true }).find((name) => name.endsWith("processes.json"));
  process.kill(JSON.parse(readFileSync(lab.path(file), "utf8")).supervisor, "SIGKILL");
  await vi.waitFor(() => expect(allocations()[0].state).toBe("COMPLETED"), {
    timeout: 60_000,
    interval: 500,
  });
  vi.stubEnv("PATH", path);
  await issue.comment("retry");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
  expect(lab.lines("ran")).toEqual(["started", "saved", "resumed"]);
});

test("torchrun spans two nodes with no flags, and one rank's failure ends both with its cause", {}, async (lab) => {
  const script = [
    "import json, os, torch, torch.distributed as dist",
    "dist.init_process_group('gloo')",
    "if os.environ['EPM_CELL_MODE'] == 'crash' and dist.get_rank() == 1: raise ValueError('a bad shard')",
    "total = torch.tensor(1 + int(os.environ['NODE_RANK']))",
    "dist.all_reduce(total)",
    "if dist.get_rank() == 0: json.dump({'total': total.item(), 'nodes': int(os.environ['NNODES'])}, open(os.environ['EPM_OUTPUT_DIR'] + '/results.json', 'w'))",
    "dist.destroy_process_group()",
  ];
  await lab.push("main", { "spanning.py": script.join("\n") });
  const issue = await lab.run({
    ...{ setup: `source ${resolve(".ci/tools/recipes/bin/activate")}`, nodes_per_cell: 2 },
    ...{ cells: { mode: ["sum", "crash"] }, steps: { run: "torchrun spanning.py" } },
  });
  const [failure] = issue.markers("failure");
  expect([failure.attributes.failure_class, failure.body]).toEqual([
    "code",
    expect.stringContaining("ValueError: a bad shard"),
  ]);
  // While an allocation is completing, Slurm counts only the nodes that are not yet done.
  await expectNoneLeft();
  expect(allocations()).toMatchObject([{ nodes: "2", gres: "gres:gpu:1" }]);
  await issue.comment("/drop mode=crash: it is meant to");
  await issue.runsEnded();
  const { cells } = (await epm(lab, ["results", "1", "--json"])).json;
  expect(cells[0].metrics).toEqual({ total: 3, nodes: 2 });
  const { seconds } = (await epm(lab, ["logs", "1", "mode=sum", "--json"])).json.logs[0].provenance;
  expect(cells[0].gpuSeconds / seconds).toBeCloseTo(2, 0);
});
