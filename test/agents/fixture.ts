import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";
import { test as base, expect } from "vitest";
import { ModelServer } from "./model-server.ts";

export const KEYS = { claude: "dummy-anthropic-key", codex: "dummy-openai-key" };

if (execaSync("unshare", ["--user", "--map-root-user", "--net", "true"], { reject: false }).failed)
  throw new Error(
    "Codex's sandbox needs user namespaces, which this machine forbids. " +
      "On Ubuntu, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
  );

/** `env` takes nothing from this process. Any call to another host goes to the fake, and fails the test. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest finds a fixture's dependencies by this pattern.
  rig: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), "epm-agents-"));
    const [home, bin] = [join(folder, "home"), join(folder, "bin")];
    for (const path of [home, bin]) mkdirSync(path);
    symlinkSync(process.execPath, join(bin, "node"));
    for (const program of ["claude", "codex"])
      symlinkSync(realpathSync(join(import.meta.dirname, "node_modules/.bin", program)), join(bin, program));
    const model = new ModelServer();
    await model.start();
    const env = {
      HOME: home,
      PATH: `${bin}:/usr/bin:/bin`,
      ANTHROPIC_API_KEY: KEYS.claude,
      ANTHROPIC_BASE_URL: model.url,
      CODEX_API_KEY: KEYS.codex,
      OPENAI_BASE_URL: `${model.url}/v1`,
      HTTPS_PROXY: model.url,
      HTTP_PROXY: model.url,
      NO_PROXY: "127.0.0.1",
    };
    await use({ folder, env, model });
    await model.stop();
    rmSync(folder, { recursive: true, force: true });
    expect(model.strays).toEqual([]);
  },
});
