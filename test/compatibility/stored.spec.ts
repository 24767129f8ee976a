import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import packageJson from "../../package.json" with { type: "json" };
import { writeSite } from "../../src/dashboard/out-folder.ts";
import { emptyMemory } from "../../src/engine/memory.ts";
import { PoolQueue } from "../../src/engine/pool-queue.ts";
import { reconcile } from "../../src/engine/reconcile.ts";
import { RECEIPT_PATH, shippedFiles } from "../../src/install/shipped-files.ts";
import { git } from "../../src/local/git-folder.ts";
import { APP, JOB_LOGIN } from "../../src/local/github/rows.ts";
import { Participant } from "../../src/local/participant.ts";
import { hiddenResults } from "../../src/protocol/results/run-results.ts";
import { memberText } from "../support/campaigns.ts";
import { missingFormats, storeReadings } from "./formats.ts";
import { HOSTS, RELEASED, releasedJson, releases } from "./releases.ts";
import { readSamples } from "./samples.ts";
import { StoredLocal } from "./stored-local.ts";

// `toMatchObject` lets a later version add a field, and not lose or change one.

function epm(cwd, ...args) {
  return execa("node", [resolve("dist/cli.js"), ...args, "--json"], { cwd, reject: false });
}

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function copyOf(version, host) {
  const stored = await StoredLocal.copyOf(join(RELEASED, version, host));
  onTestFinished(() => stored.remove());
  return stored;
}

test("there is a release to hold this version to", () => {
  expect(releases()).toContain("0.1.0");
});

test("a release is not written twice", async () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, RELEASED, packageJson.version), { recursive: true });
  const script = [resolve("node_modules/tsx/dist/cli.mjs"), resolve("test/compatibility/release/release.ts")];
  const { exitCode, stderr } = await execa("node", script, { cwd, reject: false });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("--overwrite")]);
});

describe.each(releases())("what %s stored", (version) => {
  const release = join(RELEASED, version);
  const isFirst = version === "0.1.0";

  test(`it ${isFirst ? "lacks" : "holds"} the formats that came after 0.1.0`, () => {
    const missing = missingFormats(release);
    expect(missing.length > 0, missing.join()).toBe(isFirst);
  });

  test("epm's own files in its store are read whole", () => {
    for (const { written, read } of storeReadings(release)) expect(read).toMatchObject(written);
  });

  test("its configs and run specs mean the same", () => {
    expect(readSamples(join(release, "samples"))).toMatchObject(
      releasedJson(version, "samples/reads-as.json"),
    );
  });

  test.each(HOSTS)("its issues under %s read the same, and need no answer", async (host) => {
    const stored = await copyOf(version, host);
    await stored.startAsWritten();
    const expected = releasedJson(version, host, "reads-as.json");
    const { api, credentials } = stored.local;
    const repository = stored.repository(credentials.issue(host === "app" ? APP.login : JOB_LOGIN, 60_000));
    const identity = { app: { login: APP.slug, bot: true }, host };
    const pools = new PoolQueue(() => {});
    for (const [number, { state }] of Object.entries(expected)) {
      const memory = emptyMemory();
      await reconcile(repository, Number(number), identity, memory, pools);
      expect(Boolean(memory.awaited), `the engine took issue ${number} for its own`).toBe(Boolean(state));
    }
    // A card holds no state, and its links have the port in them.
    const cards = Object.values(expected).flatMap(({ cards = [] }) => cards);
    const writes = api.requests
      .filter(({ method, path }) => method !== "GET" && !/\/(?:graphql|access_tokens)$/.test(path))
      .filter(({ method, path }) => !(method === "PATCH" && cards.includes(path.split("/").at(-1))));
    expect(await stored.read()).toMatchObject(expected);
    expect([writes, stored.errors]).toEqual([[], []]);
  });

  test.each(HOSTS)("epm local carries its issues under %s on", async (host) => {
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "none");
    onTestFinished(() => void vi.unstubAllEnvs());
    const stored = await copyOf(version, host);
    await stored.startToday();
    const { world } = stored.local;
    const writer = new Participant(stored.local, "writer");
    const issue = (title) => world.issues.all().find((row) => row.title === title);
    const reaches = (title, status) =>
      vi.waitFor(() => expect(issue(title).labels, title).toContain(`status:${status}`), 150_000);
    const scoreOf = (title) =>
      world
        .comments(issue(title).number)
        .flatMap(({ body }) => hiddenResults(body)?.cells[0].metrics.score ?? []);

    expect(world.tokens.writer).toBe("example-writer");
    await writer.comment(issue("Awaiting approval").number, "approve quick");
    await reaches("Awaiting approval", "awaiting-promotion");
    // Its step ends only if it finds the checkpoint of the job that was running.
    await reaches("Running", "awaiting-promotion");
    // The first is a sealed output of the published issue.
    expect(["Awaiting approval", "Running"].flatMap(scoreOf)).toEqual([2, 0.5]);
    await writer.comment(issue("Running").number, "promote");
    await reaches("Running", "done-experiment");
    if (host === "app") {
      const statuses = () => stored.local.rentals.runPod.pods.map(({ status }) => status).sort();
      expect(statuses()).toEqual(["EXITED", "TERMINATED"]);
      await writer.comment(issue("Machine kept").number, "/discard");
      await vi.waitFor(() => expect(statuses()).toEqual(["TERMINATED", "TERMINATED"]), 150_000);
    }
    if (host === "app" && !isFirst) {
      await writer.file("Joins later", memberText(issue("Campaign").number), ["type:experiment"]);
      await reaches("Joins later", "awaiting-promotion");

      // One more sample costs one more cell: the others are drawn again, and found finished or pruned.
      const { number, body } = issue("Search");
      const searched = () =>
        readdirSync(join(stored.folder, "store", world.fullName, `issue-${number}`), {
          recursive: true,
        }).filter((path) => /\/search_.*\.provenance\.json$/.test(path));
      expect(searched()).toHaveLength(3);
      await writer.rest.issues.update({
        ...writer.repository,
        issue_number: number,
        body: body.replace("samples: 3", "samples: 4"),
      });
      await writer.label(number, "status:planning");
      expect(world.comments(number).at(-1).body).toContain("Cells kept:** 5 of 8 cells");
      await writer.comment(number, "approve");
      await reaches("Search", "awaiting-promotion");
      expect(searched()).toHaveLength(4);
    }
    expect(stored.errors).toEqual([]);
  });

  test("its manifests verify, sealed or not, and still show a changed or missing file", async () => {
    const folder = scratchFolder();
    cpSync(join(release, "app/store/local/example"), join(folder, "local/example"), { recursive: true });
    const issues = releasedJson(version, "app/reads-as.json");
    const jobOf = (title) => Object.values(issues).find((issue) => issue.title === title).state.jobs[0].id;
    const verify = async (target) =>
      JSON.parse((await epm(folder, "verify", `local/example/${target}`)).stdout);
    const whole = { verdict: "PASS", cells: 3, files: 4 };
    expect(await verify("issue-1")).toMatchObject({ ...whole, scope: expect.stringContaining("the sealed") });
    expect(await verify(`issue-1/${jobOf("Published")}`)).toMatchObject(whole);
    const kept = jobOf("Machine kept");
    expect((await verify(`issue-${Number.parseInt(kept, 10)}`)).findings).toMatchObject([
      { path: "adapter.bin", answer: "missing" },
    ]);

    const sealed = JSON.parse(readFileSync(join(folder, "local/example/issue-1/sealed.json"), "utf8"));
    const [{ job, folder: cell }] = sealed.manifests;
    writeFileSync(join(folder, "local/example/issue-1", job, cell, "results.json"), '{"score": 9}\n');
    expect((await verify("issue-1/sealed.json")).findings).toMatchObject([{ answer: "different" }]);
  });

  test("epm init upgrades from its receipt, and keeps an edit", async () => {
    const root = scratchFolder();
    const edited = ".github/workflows/epm-run.yml";
    const { originals } = releasedJson(version, "init/installed.json");
    const files = {
      ...originals,
      [edited]: `${originals[edited]}\n# The lab's own line.\n`,
      [RECEIPT_PATH]: readFileSync(join(release, "init/installed.json")),
      ".github/epm.yml": readFileSync(join(release, "init/epm.yml")),
    };
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    await git(root, "init", "--quiet");
    expect(await epm(root, "init", "--no-labels")).toMatchObject({ exitCode: 0, stderr: "" });
    const read = (path) => readFileSync(join(root, path), "utf8");
    const shipped = shippedFiles("actions");
    expect([...shipped.keys()].filter((path) => read(path) !== shipped.get(path))).toEqual([edited]);
    expect(read(edited)).toBe(`${shipped.get(edited)}\n# The lab's own line.\n`);
    expect(JSON.parse(read(RECEIPT_PATH)).version).toBe(packageJson.version);
  });

  test("its static site is replaced, and not taken for somebody's own files", () => {
    const folder = scratchFolder();
    cpSync(join(release, "site"), folder, { recursive: true });
    for (const name of ["index.html", "task-1.html"]) writeFileSync(join(folder, name), "old");
    writeSite(folder, new Map([["index.html", "new"]]));
    expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("new");
    expect(existsSync(join(folder, "task-1.html"))).toBe(false);
  });
});
