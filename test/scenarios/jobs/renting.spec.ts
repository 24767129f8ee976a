import { existsSync } from "node:fs";
import { expect, vi } from "vitest";
import { serveGit } from "../../support/git-server.ts";
import { test } from "../../support/lab.ts";
import { rentPool, runsOf, statuses } from "../../support/renting.ts";
import { specBlock, WRITE_RESULT } from "../../support/texts.ts";

const H100 = "NVIDIA H100 80GB HBM3";

test("a machine is rented after approval, runs the job, and is deleted once that is verified", async ({
  lab,
}) => {
  const runPod = rentPool(lab);
  const steps = {
    where: `echo "$EPM_OUTPUT_DIR" > ${lab.path("where")}; env > ${lab.path("env")}`,
    run: WRITE_RESULT,
  };
  const issue = await lab.file(specBlock({ gpu_hours: 2, shape: "ft-7b", steps }));
  expect(issue.markers("plan")[0].body).toMatch(
    /about \\\$45.00[\s\S]*4 × H100, at up to \\\$18.00 an hour. Only 1 of its 4/,
  );
  expect([issue.card.includes("about \\$45.00"), runPod.pods]).toEqual([true, []]);

  await issue.comment("approve");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["awaiting-promotion", ["TERMINATED"]]);
  const [pod] = runPod.pods;
  expect([pod.gpu, pod.mounts.persistent.size]).toEqual([
    { id: H100, count: 4, minCudaVersion: "13.0" },
    500,
  ]);
  expect(lab.lines("where")[0]).toContain(`${lab.local.rentals.folderOf(pod)}/workspace/epm/work/`);
  expect(lab.lines("env").join()).not.toMatch(/rpa_|ghp_|ghs_|EPM_BOOT/);
  const [{ attributes }, ...others] = issue.markers("pod-terminated");
  expect([attributes.machine, others]).toEqual([pod.name, []]);
  expect(Number(attributes.usd) / Number(attributes.hours)).toBeCloseTo(4 * 2.99, 1);
  expect(issue.card).toMatch(/Rent \| \\\$0.\d\d spent[\s\S]*deleted after/);
  expect(issue.labels).toContain("pod:deleted");
  expect(runsOf(issue, "reaper").map(({ conclusion }) => conclusion)).toEqual(["success"]);
  expect(lab.world.jitRunners.rows.size).toBe(0);
});

test.for([
  ["a file that the job needs", { needs: ["data/absent.jsonl"] }, "`data/absent.jsonl` does not exist"],
  ["a GPU for each that a cell needs", { gpus_per_cell: 2 }, "the shape `lora-7b` has 1"],
  [
    "a store that outlives the machine",
    { delivers: [{ path: "results.json", store: "own" }] },
    "would be deleted with the machine",
  ],
])("nothing is rented without %s", async ([, spec, words], { lab }) => {
  rentPool(lab, {}, { stores: { disk: { directory: lab.store }, own: { directory: "~/outputs" } } });
  const issue = await lab.run(spec);
  expect([issue.status, statuses(lab), issue.markers("pod-terminated")]).toEqual(["blocked", [], []]);
  expect(issue.markers("preflight")[0].body).toContain(words);
  expect(issue.labels.join()).not.toContain("pod:");
});

test("nothing is rented until a secret may register its runner", async ({ lab }) => {
  rentPool(lab);
  const { secrets } = lab.local.rentals;
  secrets.EPM_RUNNER_TOKEN = "";
  const issue = await lab.run();
  secrets.EPM_RUNNER_TOKEN = lab.world.tokens.writer;
  await issue.comment("retry");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["blocked", []]);
  expect(issue.markers("preflight").map(({ body }) => body)).toEqual([
    expect.stringMatching(/could not join.*EPM_RUNNER_TOKEN/),
    expect.stringMatching(/refused to register a runner \(403\).*EPM_RUNNER_TOKEN/),
  ]);
});

test("a real RunPod has no shared folder, so nothing is rented for a store in one", async ({ lab }) => {
  rentPool(lab);
  // Without the key too, nothing could be sent to it.
  Object.assign(lab.local.rentals.secrets, { RUNPOD_API_URL: "", RUNPOD_API_KEY: "" });
  const issue = await lab.run();
  expect(issue.markers("preflight")[0].body).toContain("mounts no network volume on RunPod");
});

test("with no capacity it says so once, tries the fallbacks, and blocks at the deadline", async ({ lab }) => {
  const shapes = { mine: { gpu: "H100", fallbacks: ["H200", "A100"], max_usd_per_hour: 3.5 } };
  const runPod = rentPool(lab, { shape: "mine", wait_minutes: 0.02 }, { shapes });
  runPod.soldOut.add(H100).add("NVIDIA A100-SXM4-80GB");
  const issue = await lab.run();
  expect([issue.status, statuses(lab), issue.markers("pod-pending").length]).toEqual(["blocked", [], 1]);
  expect(issue.markers("failure")[0].body).toMatch(
    /H100: RunPod answered 400[\s\S]*H200: It costs \\\$3.99[\s\S]*A100: RunPod/,
  );
  expect(issue.card).toMatch(/`retry` to ask again.*`fallbacks`.*`revise: notes`.*`archive`/);

  runPod.soldOut.delete("NVIDIA A100-SXM4-80GB");
  await issue.comment("retry");
  expect([await issue.runsEnded(), runPod.pods.map(({ gpu }) => gpu.id)]).toEqual([
    "awaiting-promotion",
    ["NVIDIA A100-SXM4-80GB"],
  ]);
});

test("with no balance it blocks at once", async ({ lab }) => {
  rentPool(lab).hasBalance = false;
  const issue = await lab.run();
  expect([issue.status, issue.markers("pod-pending"), runsOf(issue, "pod").length]).toEqual([
    "blocked",
    [],
    1,
  ]);
  expect(issue.card).toContain("adds funds");
});

test("an order that is made and answered with 502 rents one machine, even if the job gets two runs", async ({
  lab,
}) => {
  const runPod = rentPool(lab);
  runPod.intercept = async (call, next) => {
    await next();
    if (call.req.method === "POST") call.res = new Response("Bad gateway", { status: 502 });
  };
  const issue = await lab.approve();
  await lab.call("writer", "POST", "/actions/workflows/epm-pod.yml/dispatches", {
    ref: "main",
    inputs: issue.runs[0].inputs,
  });
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["awaiting-promotion", ["TERMINATED"]]);
});

test("several machines share the cells, and the job that gathers rents none", async ({ lab }) => {
  const remote = await serveGit(lab.path("remote"));
  rentPool(lab, { shared_folders: [] }, { stores: { outputs: { git: remote.url } } });
  const issue = await lab.run({ cells: { seed: [1, 2] }, machines: 2 }).finally(remote.close);
  expect([issue.status, statuses(lab), runsOf(issue, "pod").length]).toEqual([
    "awaiting-promotion",
    ["TERMINATED", "TERMINATED"],
    3,
  ]);
});

test("the user's own commands rent and release a machine, and see each value only as a variable", async ({
  lab,
}) => {
  const machines = lab.path("machines");
  // What a script leaves running may keep its output open.
  await lab.push("main", { ".github/epm/boot.sh": `python3 ${lab.path("boot.py")} &\n` });
  lab.local.rentals.secrets.GITHUB_WORKSPACE = "";
  const commands = {
    create: `[ "$EPM_POD_GPU" = "Big one" ] || exit 75
      mkdir -p "${machines}/$EPM_POD_NAME"; env > ${lab.path("env")}; cp "$EPM_POD_BOOT" ${lab.path("boot.py")}
      EPM_VOLUME="${machines}/$EPM_POD_NAME" bash .github/epm/boot.sh`,
    list: `python3 -c 'import glob, json, os; print(json.dumps([{"name": os.path.basename(path), "state": "running", "usd_per_hour": 2} for path in glob.glob("${machines}/*")]))'`,
    stop: "exit 1",
    delete: `rm -r "${machines}/$EPM_POD_NAME"`,
    stop_self: `touch ${lab.path("off")}`,
  };
  const shapes = { mine: { gpu: "H100", fallbacks: ["Big one"], max_usd_per_hour: 3 } };
  rentPool(lab, { provider: "command", commands, shape: "mine", idle_minutes: 0.01 }, { shapes });
  const issue = await lab.run();
  expect([issue.status, lab.filesUnder(machines), statuses(lab)]).toEqual(["awaiting-promotion", [], []]);
  expect(issue.markers("pod-provisioned")[0].body).toContain("1 × Big one, at \\$2.00");
  expect(lab.lines("env").join()).not.toMatch(/ghp_|ghs_/);
  await vi.waitUntil(() => existsSync(lab.path("off")), 10_000);
});
