import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";

// Installing is slow, and so is removing two trees of node_modules.
vi.setConfig({ testTimeout: 900_000, hookTimeout: 900_000 });

const folder = mkdtempSync(join(tmpdir(), "epm-package-"));
const clone = join(folder, "clone");

// What is committed, and nothing that was built or left lying in this checkout.
beforeAll(() => git(".", "clone", "--quiet", ".", clone));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const SOURCES = {
  "a git URL": async () => `git+file://${clone}`,
  "npm pack's tarball": async () => {
    // Installing from the git URL shows that the packages install, so this build borrows them.
    symlinkSync(resolve("node_modules"), join(clone, "node_modules"));
    await execa("npm", ["pack", "--pack-destination", folder], { cwd: clone });
    return join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".tgz")),
    );
  },
};

test.for(Object.keys(SOURCES))("installed from %s, the commands work", async (source) => {
  const home = mkdtempSync(join(folder, "user-"));
  writeFileSync(join(home, "package.json"), "{}");
  await execa("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", await SOURCES[source]()], {
    cwd: home,
  });
  const repo = join(home, "work");
  mkdirSync(repo);
  const options = { cwd: repo, env: { PATH: process.env.PATH, HOME: home, TMPDIR: home }, extendEnv: false };
  const epm = (...args) => execa(join(home, "node_modules/.bin/epm"), args, options);

  // Both sources hold the same files, and the demo is slow.
  if (source.includes("tarball")) expect((await epm("demo")).stdout).toContain("done-experiment");

  await git(repo, "init", "--quiet", "-b", "main");
  await epm("init", "--no-labels");
  const action = ["bundle/main.mjs", "prompts/plan.md", "python/epm/__main__.py"].map(
    (path) => `actions/epm/${path}`,
  );
  for (const path of [...action, "epm.yml", "workflows/epm-engine.yml", "ISSUE_TEMPLATE/epm-experiment.yml"])
    expect(existsSync(join(repo, ".github", path)), path).toBe(true);
  await git(repo, "add", ".");
  await git(repo, "commit", "--quiet", "-m", "Add epm");

  const server = epm("local", "--json", "--repo", repo);
  try {
    const {
      api,
      repo: name,
      tokens,
    } = JSON.parse((await once(createInterface({ input: server.stdout }), "line"))[0]);
    const headers = { authorization: `Bearer ${tokens.writer}` };
    const body = JSON.stringify({
      title: "Hello",
      body: "---\ngpu_hours: 1\nref: main\nsteps: { a: b }\n---",
    });
    await fetch(`${api}/repos/${name}/issues`, { method: "POST", headers, body });
    await fetch(`${api}/_local/idle`);
    expect(await (await fetch(`${api}/repos/${name}/issues/1/labels`, { headers })).text()).toContain(
      "status:plan-pending",
    );
  } finally {
    server.kill();
    await server.catch(() => {});
  }
});
