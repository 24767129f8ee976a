import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { dump } from "js-yaml";
import { expect, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { epm, variablesOf } from "../support/cli.ts";
import { until } from "../support/gpus.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

const report = (value) => `echo "{\\"value\\": ${value}}" > "$EPM_OUTPUT_DIR/results.json"`;

function specFile(lab, spec, name = "spec.yml") {
  writeFileSync(lab.path(name), dump({ gpu_hours: 1, ref: "main", ...spec }));
  return lab.path(name);
}

const STAGES = [
  { name: "data", steps: { make: 'echo 20 > "$EPM_OUTPUT_DIR/size"' }, delivers: ["size"] },
  {
    name: "fit",
    cells: { seed: [1, 2] },
    steps: {
      fit: report("$(( $(cat $EPM_RUN_DIR/data/*/size) + $(cat bonus) + EPM_CELL_SEED + DRIFT ))"),
    },
  },
];

test("try runs the working tree as a job would, and leaves it as it was", async ({ onDisk }) => {
  const repo = onDisk.local.repoFolder;
  writeFileSync(join(repo, "bonus"), "100");
  writeFileSync(join(repo, ".git/info/exclude"), "ignored\n");
  writeFileSync(join(repo, "ignored"), "");
  const staged = specFile(onDisk, { stages: STAGES });
  expect((await epm(onDisk, ["try", staged, "--json"])).json).toMatchObject({
    cell: "data",
    ok: true,
    files: ["size"],
  });
  expect((await epm(onDisk, ["try", staged, "seed=2", "--json"])).json).toMatchObject({
    metrics: { value: 122 },
  });

  const train = `echo litter > litter; git status --short; [ ! -e ignored ]; echo "token: $GH_TOKEN."; ${report(7)}`;
  const lacking = await epm(onDisk, ["try", specFile(onDisk, { steps: { train }, delivers: ["model.pt"] })]);
  expect(lacking.exitCode).toBe(1);
  expect(lacking.text).toMatch(/\?\? bonus\n.*token: \.\n.*value +7\n.*Missing deliverable model\.pt/s);
  const crashing = await epm(onDisk, ["try", specFile(onDisk, { steps: { train: "exit 3" } }), "--json"]);
  expect([crashing.exitCode, crashing.json.failure]).toEqual([
    1,
    expect.stringContaining("exited with code 3"),
  ]);
  expect([await git(repo, "status", "--porcelain"), existsSync(onDisk.store)]).toEqual(["?? bonus", false]);
});

test("get checks each file, and rerun uses the cell's own commit and inputs", async ({ lab }) => {
  const commit = await lab.push("main", { bonus: "100" });
  await lab.run({ stages: STAGES, steps: undefined, delivers: undefined });
  await lab.push("main", { bonus: "500" });
  const rerun = (out, env = {}, ...flags) =>
    epm(lab, ["rerun", "1", "seed=2", "--out", lab.path(out), "--json", ...flags], { env });
  expect((await rerun("same")).json).toMatchObject({
    commit,
    agree: true,
    metrics: [{ stored: 122, rerun: 122 }],
  });
  expect(readFileSync(lab.path("same/results.json"), "utf8")).toContain("122");
  expect(await rerun("other", { DRIFT: "1" })).toMatchObject({ exitCode: 1, json: { agree: false } });
  expect((await rerun("near", { DRIFT: "1" }, "--tolerance", "0.01")).json.agree).toBe(true);
  expect(await rerun("same")).toMatchObject({ exitCode: 2, text: expect.stringContaining("not empty") });

  const get = async (...words) => {
    const out = lab.path(`got-${words}`);
    const { json, text } = await epm(lab, ["get", "1", ...words, "--out", out, "--json"]);
    return json?.files.map(({ file }) => existsSync(file) && file.slice(out.length + 1)) ?? text;
  };
  expect(await get()).toEqual(["data/size", "fit/seed=1/results.json", "fit/seed=2/results.json"]);
  expect(await get("seed=1")).toEqual(["results.json"]);
  expect(await get("si*")).toEqual(["data/size"]);
  expect(await get("fit", "*.pt")).toContain("Their files are: results.json");
  writeFileSync(
    lab.filesUnder(lab.store).find((path) => path.endsWith("/size")),
    "21\n",
  );
  expect(await get("data")).toContain("SHA-256 differs");
  expect(readdirSync(lab.path("got-data"))).toEqual([]);
});

test("a run is followed live, and its failure leads to the whole log", async ({ lab }) => {
  const gate = until(`[ -e ${lab.path("go")} ]`);
  const train = `seq 3000; [ $EPM_CELL_SEED = 1 ] || { ${gate}; echo the end; exit 1; }; ${report(1)}`;
  await lab.approve({ steps: { train }, cells: { seed: [1, 2] } });
  const start = (program, ...args) => {
    const child = execa(program, args, { env: variablesOf(lab), extendEnv: false, reject: false });
    const seen = { child, text: "" };
    child.stdout.on("data", (chunk) => (seen.text += chunk));
    return seen;
  };
  const cli = ["node", resolve("dist/cli.js")];
  const follower = start(...cli, "logs", "1", "2", "--follow");
  const onTerminal = start("python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...cli, "wait", "1");
  await vi.waitUntil(() => follower.text.endsWith("\n3000\n"), 60_000);
  await vi.waitUntil(
    () => /█+░+.* 1 of 2 cells done[\s\S]*GPU-hours: [\d.<]+ used/.test(onTerminal.text),
    60_000,
  );
  expect((await epm(lab, ["status", "1", "--json"])).json.gpuHours.used).toBeGreaterThan(0);
  expect((await epm(lab, ["edit", "1", specFile(lab, { steps: { a: "true" } })])).text).toContain(
    "was not changed",
  );
  lab.write("go");
  const whole = `${Array.from({ length: 3000 }, (_, at) => at + 1).join("\n")}\nthe end`;
  expect((await follower.child).stdout).toBe(whole);
  expect((await onTerminal.child).stdout).toContain("a writer pushes a fix");

  expect((await epm(lab, ["show", "1"])).text).toMatch(
    /Run failed.*the end.*The issue lists them.*epm logs 1 CELL/s,
  );
  expect((await epm(lab, ["logs", "1"])).text).toBe(whole);
  const { logs } = (await epm(lab, ["logs", "1", "seed=1", "--tail", "1", "--json"])).json;
  expect(logs).toMatchObject([{ text: "3000\n", provenance: { ended: "passed", steps: { train } } }]);
  expect(await epm(lab, ["logs", "1", "seed=3"])).toMatchObject({
    exitCode: 2,
    text: expect.stringContaining("seed=1; seed=2"),
  });
});

test("a winner can be tried, and a cell that another issue made has its log and files", async ({ lab }) => {
  const steps = { fit: `echo fit $EPM_CELL; ${report("$EPM_CELL_LR")}` };
  const stages = [
    { name: "search", cells: { lr: [1, 2] }, steps },
    {
      name: "confirm",
      from: { stage: "search", best: 1, metric: "value", goal: "max" },
      cells: { seed: [7] },
      steps,
    },
  ];
  const tried = await epm(lab, ["try", specFile(lab, { stages }), "confirm/lr=2", "--json"]);
  expect(tried.json).toMatchObject({ cell: "confirm/lr=2,seed=7", metrics: { value: 2 } });
  const spec = { stages, steps: undefined, delivers: undefined };
  await lab.run(spec);
  const { number } = await lab.run({ ...spec, reuse: [1] });
  const on = (command, ...words) => epm(lab, [command, `${number}`, "confirm", ...words, "--json"]);
  expect((await on("logs")).json.logs).toMatchObject([
    { job: expect.stringMatching(/^1-/), text: "fit lr=2,seed=7\n" },
  ]);
  expect((await on("get", "--out", lab.path("got"))).json.files).toMatchObject([{ path: "results.json" }]);
  expect((await on("rerun", "--out", lab.path("again"))).json.agree).toBe(true);
});

test("when the setup fails, its log is the one that is printed", async ({ lab }) => {
  await lab.run({ setup: "echo no such wheel; exit 1" });
  expect((await epm(lab, ["logs", "1"])).text).toMatch(/@setup.*\nno such wheel$/);
});

test("file checks the spec first, and warns of what a job would not get", async ({ onDisk }) => {
  const bad = await epm(onDisk, [
    "file",
    specFile(onDisk, { steps: { a: "true" }, runner: "tpu" }),
    "-t",
    "T",
  ]);
  expect([bad.exitCode, bad.text, onDisk.world.issues.all()]).toEqual([
    1,
    expect.stringMatching(/spec\.yml:\d+.*no pool/),
    [],
  ]);
  const cwd = onDisk.path("clone");
  await git(onDisk.folder, "clone", "--quiet", onDisk.local.repoFolder, cwd);
  await git(cwd, "commit", "--quiet", "--allow-empty", "-m", "Not pushed");
  const input = `\uFEFF${specBlock()}\nWhy?`.replaceAll("\n", "\r\n");
  const { json, text } = await epm(onDisk, ["file", "-", "--title", "T", "--json"], { cwd, input });
  expect(json).toEqual({ number: 1, url: expect.stringMatching(/\/issues\/1$/) });
  expect([text, onDisk.issue(1).status]).toEqual([
    expect.stringContaining("1 commit of main is not pushed"),
    "plan-pending",
  ]);
});

test("say prints the answer to its own comment, and fails when that is a refusal", async ({ onDisk }) => {
  await onDisk.file();
  const rows = [
    ["writer", "promote", 1, /Refused `promote`/],
    ["writer", "aprove", 1, /`approve`/],
    ["writer", "What a plan", 0, /no command/],
    ["stranger", "approve", 1, /write access/],
    ["stranger", "approve", 1, /write access/],
    ["writer", "approve", 0, /Accepted `approve`.*queued/s],
  ];
  for (const [as, words, exitCode, text] of rows)
    expect(await epm(onDisk, ["say", "1", words], { as })).toMatchObject({
      exitCode,
      text: expect.stringMatching(text),
    });
  await onDisk.withoutWebhooks(async () =>
    expect((await epm(onDisk, ["say", "1", "abort", "--timeout", "0.5"])).text).toContain("is posted"),
  );
  expect(await epm(onDisk, ["post", "1", "promote", "-b", "Now"])).toMatchObject({
    exitCode: 2,
    text: expect.stringContaining("epm say 1 promote"),
  });
});

test("edit gets a new plan before and after the results, and keeps the issue's words", async ({ onDisk }) => {
  const issue = await onDisk.file(`Does it help?\n\n${specBlock()}\n\nThanks.`);
  const edit = (seed) =>
    epm(onDisk, ["edit", "1", specFile(onDisk, { steps: { a: "true" }, cells: { seed } })]);
  expect((await edit([1, 2])).text).toContain("`seed=2`");
  await issue.comment("approve");
  await issue.finishJob();
  const { exitCode, text } = await edit([1, 2, 3]);
  expect([exitCode, issue.status, text]).toEqual([0, "plan-pending", expect.stringContaining("`seed=3`")]);
  expect(text).not.toContain("changes nothing");
  expect(issue.row.body).toMatch(/^Does it help\?\n\n```yaml epm\n[^`]*```\n+Thanks\.$/);
});

test("wait lets the bot finish its turn, and reads a quiet issue once", async ({ onDisk }) => {
  const issue = await onDisk.file();
  const wait = (...flags) => epm(onDisk, ["wait", "1", ...flags]);
  expect(await wait()).toMatchObject({
    exitCode: 0,
    json: (await epm(onDisk, ["status", "1", "--json"])).json,
  });
  const held = await onDisk.withoutWebhooks(() => issue.comment("approve"));

  const statuses = [];
  onDisk.local.api.intercept = async (call, next) => {
    await next();
    if (call.var.login === "writer") statuses.push(`${call.req.method} ${call.res.status}`);
  };
  expect(await wait("--timeout", "3")).toMatchObject({
    exitCode: 1,
    json: { status: "plan-pending", waitsOn: "machine" },
  });
  const polls = statuses.slice(statuses.indexOf("GET 304"));
  expect([new Set(polls), statuses.length - polls.length <= 8]).toEqual([new Set(["GET 304"]), true]);

  const [running, ended] = [wait("--until", "running"), wait()];
  await onDisk.deliver(...held);
  expect((await running).json.status).toBe("running");
  await issue.finishJob();
  expect((await ended).json).toMatchObject({ status: "awaiting-promotion", waitsOn: "you" });
  await issue.comment("archive");
  expect((await wait("--until", "done-experiment")).exitCode).toBe(1);
});

test("a wait whose time is up gives the hours that the job last reported", async ({ onDisk }) => {
  const issue = await onDisk.approve();
  await issue.jobSays("launch");
  const id = await issue.jobSays("progress", "gpu_hours=0.1");
  const body = issue.comments.find((comment) => comment.id === id).body.replace("=0.1", "=0.5");
  onDisk.local.api.intercept = async (call, next) => {
    if (call.var.login === "writer" && call.req.path.endsWith("/issues/1")) {
      onDisk.local.api.intercept = (_, pass) => pass();
      onDisk.pass(1);
      await issue.editComment(id, body, { by: "job" });
    }
    await next();
  };
  expect((await epm(onDisk, ["wait", "1", "--timeout", "2"])).json.gpuHours.used).toBe(0.5);
});

test("init adds the agents' guide once, beside what is there", async ({ onDisk }) => {
  const cwd = onDisk.path("fresh");
  mkdirSync(cwd);
  await git(cwd, "init", "--quiet");
  writeFileSync(join(cwd, "AGENTS.md"), "Use tabs.\r\n");
  const guide = () => readFileSync(join(cwd, "AGENTS.md"), "utf8");
  await epm(onDisk, ["init", "--no-labels"], { cwd });
  expect(guide()).toBe("Use tabs.\r\n");
  await epm(onDisk, ["init", "--no-labels", "--agent-guide"], { cwd });
  const written = guide();
  expect([written, readFileSync(join(cwd, "CLAUDE.md"), "utf8")]).toEqual([
    expect.stringMatching(/^Use tabs\.\r\n\r\n.*epm try/s),
    "@AGENTS.md\n",
  ]);
  writeFileSync(join(cwd, "AGENTS.md"), written.replace("epm try", "an older command"));
  await epm(onDisk, ["init", "--no-labels"], { cwd });
  expect(guide()).toBe(written);
});
