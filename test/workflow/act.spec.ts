import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

const WORKFLOW = ".github/workflows/epm-run.yml";

/** Installs the workflow and the action as docs/github.md says. */
async function install(lab) {
  cpSync(WORKFLOW, join(lab.local.repoFolder, WORKFLOW));
  cpSync("action", join(lab.local.repoFolder, ".github/actions/epm"), { recursive: true });
  await lab.push("main");
}

test("the workflow passes actionlint, with the action installed beside it", async ({ parked }) => {
  await install(parked);
  const { all, exitCode } = await execa("actionlint", [WORKFLOW], {
    cwd: parked.local.repoFolder,
    all: true,
    reject: false,
  });
  expect({ all, exitCode }).toEqual({ all: "", exitCode: 0 });
});

test("under act, the real workflow takes a job to verified results", async ({ parked }) => {
  await install(parked);
  const steps = {
    train: "python3 train.py",
    eval: "python3 eval.py",
    look: 'test -z "$(env | grep -e ghs_ -e ^GITHUB_)"',
  };
  const issue = await parked.file(specBlock({ steps, cells: { seed: [1] } }));
  await issue.comment("approve");
  const [run] = issue.runs;
  const home = join(parked.folder, "home");
  mkdirSync(home);
  writeFileSync(join(home, "event.json"), JSON.stringify({ inputs: run.inputs }));
  const { origin, fullName } = parked.world;
  const variables = {
    GITHUB_API_URL: origin,
    GITHUB_SERVER_URL: origin,
    GITHUB_REPOSITORY: fullName,
    GITHUB_RUN_ID: run.id,
    EPM_PRETEND_GPU: 1,
  };

  const { all, exitCode } = await execa(
    "act",
    [
      ...["workflow_dispatch", "-W", WORKFLOW, "--eventpath", join(home, "event.json")],
      ...[
        "-P",
        "self-hosted=-self-hosted",
        "-P",
        "ubuntu-latest=-self-hosted",
        "--container-daemon-socket",
        "-",
      ],
      ...[
        "--action-offline-mode",
        "--no-cache-server",
        "--cache-server-addr",
        "127.0.0.1",
        "--artifact-server-addr",
        "127.0.0.1",
      ],
      ...["--secret", `GITHUB_TOKEN=${parked.local.credentials.issue(JOB_LOGIN, 3_600_000)}`],
      ...Object.entries(variables).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
    ],
    {
      cwd: parked.local.repoFolder,
      env: { PATH: process.env.PATH, HOME: home, ACT_DISABLE_VERSION_CHECK: "1" },
      extendEnv: false,
      all: true,
      reject: false,
    },
  );
  await parked.local.idle();

  // act exits 0 when it skips a job, so the issue is the proof.
  expect(exitCode, all).toBe(0);
  expect(issue.markers("results")[0]?.body, all).toMatch(/`seed=1` \| 0\.9/);
  expect(issue.markers("results")[0].body).toContain("results.json?raw=true");
  expect(issue.markers("progress")[0].body).toContain("1 of 1 cell done");
  expect(issue.status).toBe("awaiting-promotion");
});
