import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { packagePath } from "../../install/package-root.ts";
import { Store } from "../../runner/stores/store.ts";
import { verify } from "./verify.ts";

let root: string;
let issue: string;
let seal: () => Promise<void>;

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), "epm-verify-spec-"));
  issue = join(root, "store/lab/project/issue-7");
  await mkdir(join(root, "out"));
  for (const name of ["a.bin", "b.bin", "c.bin"]) await writeFile(join(root, "out", name), name);
  const store = new Store({
    stores: { disk: { directory: join(root, "store") } },
    repository: "lab/project",
    issue: 7,
    job: "7-1",
    commit: "c0ffee",
    pythonFolder: packagePath("action/python"),
    env: { PATH: process.env.PATH },
    scratch: join(root, "scratch"),
  });
  const cell = {
    output: join(root, "out"),
    folder: "cell",
    stage: "",
    name: "",
    parameters: {},
    delivers: [],
  };
  const [manifest] = await store.upload([cell]);
  seal = () => store.seal([manifest]);
});

afterEach(() => rm(root, { recursive: true }));

async function run(target, options = {}) {
  const lines = [];
  for (const method of ["log", "error"])
    vi.spyOn(console, method).mockImplementation((text) => lines.push(text));
  await verify(target, options);
  vi.restoreAllMocks();
  const code = process.exitCode ?? 0;
  process.exitCode = 0;
  return { code, text: lines.join("\n").replaceAll(root, "") };
}

test("a manifest, a job, an issue's folder and an issue's number all lead to the files", async () => {
  const config = join(root, "epm.yml");
  await writeFile(config, `stores: { disk: { directory: ${root}/store } }`);
  const passes = { code: 0, text: expect.stringMatching(/Files: 3\. Bytes: 15\.\nPASS$/) };
  for (const target of [`${issue}/7-1/cell.manifest.json`, `${issue}/7-1/`, issue])
    expect(await run(target)).toEqual(passes);
  await seal();
  expect(await run(`${issue}/sealed.json`)).toEqual(passes);
  expect(JSON.parse((await run("lab/project#7", { config, json: true })).text)).toEqual({
    verdict: "PASS",
    scope: "the sealed outputs of lab/project#7 in the folder /store",
    cells: 1,
    files: 3,
    bytes: 15,
    findings: [],
  });
});

test("missing, different and could not check are kept apart", async () => {
  await rm(`${issue}/7-1/cell/a.bin`);
  await writeFile(`${issue}/7-1/cell/b.bin`, "B.BIN");
  await writeFile(`${issue}/7-1/other.manifest.json`, "{");
  const { code, text } = await run(issue);
  expect([code, ...text.split("\n").slice(1)]).toEqual([
    1,
    "Missing (1):",
    "  7-1/cell/a.bin: not in the store",
    "Different (1):",
    "  7-1/cell/b.bin: the SHA-256 differs",
    "Could not check (1):",
    "  lab/project/issue-7/7-1/other.manifest.json: it is damaged",
    "FAIL",
  ]);
});

test("a partial copy of a store does not pass because the original is whole", async () => {
  await seal();
  await cp(join(root, "store"), join(root, "copy"), { recursive: true });
  const copy = issue.replace("/store/", "/copy/");
  await rm(`${copy}/7-1/cell/a.bin`);
  for (const target of [copy, `${copy}/7-1/cell.manifest.json`, `${copy}/sealed.json`])
    expect(await run(target)).toEqual({ code: 1, text: expect.stringContaining("Missing (1)") });
});

test("with nothing to check, nothing passes", async () => {
  await mkdir(`${issue}/7-2`);
  for (const [target, message] of [
    [`${issue}/7-2`, "There is no manifest for job 7-2"],
    [`${issue}/7-3`, "There is no such file or folder"],
    [`${issue}/7-1/cell/a.bin`, "This is not a manifest"],
    [root, "This is not `STORE/OWNER/REPO/issue-N`"],
  ])
    expect(await run(target)).toEqual({ code: 1, text: expect.stringContaining(message) });
});
