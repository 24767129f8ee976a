import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { Store, storeFolders, storeVariables, uploadSpacing } from "./store.ts";
import { StorePython } from "./store-python.ts";

const context = {
  stores: { disk: { directory: "~/store" }, runs: { wandb: "lab/runs" } },
  repository: "lab/project",
  issue: 7,
  job: "7-1",
  commit: "c0ffee",
  pythonFolder: resolve("action/python"),
  env: { HOME: "/home/user" },
  scratch: "/scratch",
};
const cell = { output: "", folder: "cell", stage: "train", name: "seed=1", parameters: {}, delivers: [] };

async function machine() {
  const root = await mkdtemp(join(tmpdir(), "epm-store-spec-"));
  onTestFinished(() => rm(root, { recursive: true }));
  return { root, env: { PATH: process.env.PATH, HOME: root }, scratch: join(root, "scratch") };
}

test("a cell goes to two stores, leaves the machine, and comes back for another issue", async () => {
  const { root, env, scratch } = await machine();
  const output = join(root, "out");
  await mkdir(output);
  await writeFile(join(output, "results.json"), '{"accuracy": 0.5}');
  await writeFile(join(output, "model.bin"), "weights");
  await execa("git", ["init", "--bare", join(root, "out.git")], { env, extendEnv: false });
  const stores = { disk: { directory: "~/store" }, repo: { git: "~/out.git", branch: "outputs" } };
  const store = new Store({ ...context, stores, env, scratch });

  expect(await store.preflight(["disk", "repo"], [])).toEqual([]);
  const [manifest] = await store.upload([{ ...cell, output, delivers: [{ path: "*.bin", store: "repo" }] }]);
  expect(manifest.metrics).toEqual({ accuracy: 0.5 });
  expect(await store.verify([manifest], { cell: output })).toEqual([{ manifest, findings: [] }]);
  await store.release([manifest], { cell: output });
  expect(await readdir(output)).toEqual([]);
  expect(await store.finished(["7-1"], ["other", "cell"])).toEqual([manifest]);
  await store.seal([manifest]);

  const later = new Store({ ...context, stores, env, scratch, issue: 8 });
  const [sealed] = await later.sealed(7, "train");
  await later.fetch([{ manifest: sealed, into: join(root, "in") }]);
  expect(await readFile(join(root, "in/model.bin"), "utf8")).toBe("weights");
  expect(await readdir(scratch)).toEqual([]);
});

test("an absent interpreter and a stop are errors of their own", async () => {
  const { root, env, scratch } = await machine();
  const absent = new Store({ ...context, env: { ...env, EPM_PYTHON: join(root, "python") }, scratch });
  await expect(absent.sealed(7, null)).rejects.toThrow(/set EPM_PYTHON/);
  const stopped = new Store({ ...context, env, scratch }, AbortSignal.abort(new Error("Cancelled.")));
  await expect(stopped.sealed(7, null)).rejects.toThrow("Cancelled.");
});

/** A store with a kept Python, which runs `before` first, and the id of each process that has been started for it. */
async function withKeptPython(before = "") {
  const { root, env, scratch } = await machine();
  const [program, notes] = [join(root, "python"), join(root, "pids")];
  await writeFile(notes, "");
  await writeFile(program, `#!/bin/sh\necho $$ >> ${notes}\n${before}\nexec python3 "$@"`, { mode: 0o755 });
  // No client can be imported, whatever is installed.
  await writeFile(join(root, "wandb.py"), "raise ImportError");
  const python = new StorePython(context.pythonFolder, { ...env, EPM_PYTHON: program, PYTHONPATH: root });
  onTestFinished(() => python.close());
  const pids = async () => (await readFile(notes, "utf8")).split("\n").filter(Boolean).map(Number);
  const storeOf = (stop?: AbortSignal) => new Store({ ...context, env, scratch, python }, stop);
  return { store: storeOf(), storeOf, python, pids };
}

test("calls share one Python, overlapping ones do not, and none is left at the end", async () => {
  const { store, python, pids } = await withKeptPython();
  python.startEarly();
  expect([await store.preflight(["disk"], []), await store.sealedTable(7)]).toEqual([[], null]);
  expect(await pids()).toHaveLength(1);
  expect(await Promise.all([store.sealedTable(7), store.sealed(7, null)])).toEqual([null, []]);
  await python.close();
  expect(await pids()).toHaveLength(2);
  for (const pid of await pids()) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("a Python that was killed while idle is replaced, and so is one that needed a client", async () => {
  const { store, pids } = await withKeptPython();
  await store.sealed(7, null);
  process.kill((await pids())[0], "SIGKILL");
  expect(await store.preflight(["runs"], [])).toMatchObject([{ what: "runs", answer: "unwritable" }]);
  expect(await store.sealed(7, null)).toEqual([]);
  expect(await pids()).toHaveLength(3);
});

test("a call that crashes says why, and is not made again", async () => {
  const { store, python, pids } = await withKeptPython();
  await store.sealed(7, null);
  await expect(python.call("sealed", {})).rejects.toThrow(/The store's sealed failed: .*KeyError/s);
  expect(await pids()).toHaveLength(1);
});

test("a stop ends a call that is under way", async () => {
  const { storeOf, pids } = await withKeptPython("exec sleep 60");
  const stop = new AbortController();
  const call = storeOf(stop.signal).sealed(7, null);
  await vi.waitUntil(async () => (await pids()).length > 0, 30_000);
  stop.abort(new Error("Cancelled."));
  await expect(call).rejects.toThrow("Cancelled.");
  const [pid] = await pids();
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("only a cell that uses a W&B store gets a run group, and a retry gets another", () => {
  expect(storeVariables(context, cell)).toEqual({});
  const logging = { ...cell, delivers: [{ path: "model", store: "runs" }] };
  const variables = storeVariables(context, logging);
  expect(variables).toMatchObject({ WANDB_ENTITY: "lab", WANDB_PROJECT: "runs" });
  expect(storeVariables({ ...context, job: "7-2" }, logging).WANDB_RUN_GROUP).not.toBe(
    variables.WANDB_RUN_GROUP,
  );
});

test("batches are spaced for the slowest store, and each disk that is written to is named", () => {
  expect(uploadSpacing([context.stores.disk, { git: "/srv/out.git", branch: "a" }])).toBe(0);
  expect(3_600_000 / uploadSpacing([context.stores.disk, { huggingface: "lab/models" }])).toBeLessThan(128);
  expect(storeFolders(context)).toEqual(["/home/user/store", "/scratch"]);
});
