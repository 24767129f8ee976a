import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { WORKFLOW_FILES } from "../../src/protocol/names.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

const WORKFLOWS = ".github/workflows";

/** Installs the workflow and the action as docs/github.md says. */
async function install(lab) {
  for (const file of WORKFLOW_FILES)
    cpSync(join(WORKFLOWS, file), join(lab.local.repoFolder, WORKFLOWS, file));
  cpSync("action", join(lab.local.repoFolder, ".github/actions/epm"), { recursive: true });
  await lab.push("main");
}

async function act(lab, run, secrets = []) {
  lab.world.updateRun(run, null);
  const home = mkdtempSync(join(lab.folder, "home-"));
  writeFileSync(join(home, "event.json"), JSON.stringify({ inputs: run.inputs }));
  const { origin, fullName } = lab.world;
  const variables = {
    GITHUB_API_URL: origin,
    GITHUB_SERVER_URL: origin,
    GITHUB_REPOSITORY: fullName,
    GITHUB_RUN_ID: run.id,
    EPM_PRETEND_GPU: 1,
  };

  const result = await execa(
    "act",
    [
      ...["workflow_dispatch", "-W", `${WORKFLOWS}/${run.workflow}`, "--eventpath", join(home, "event.json")],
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
      ...["--secret", `GITHUB_TOKEN=${lab.local.credentials.issue(JOB_LOGIN, 3_600_000)}`],
      ...secrets.flatMap((secret) => ["--secret", secret]),
      ...Object.entries(variables).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
    ],
    {
      cwd: lab.local.repoFolder,
      env: { PATH: process.env.PATH, HOME: home, ACT_DISABLE_VERSION_CHECK: "1" },
      extendEnv: false,
      all: true,
      reject: false,
    },
  );
  await lab.local.idle();
  return result;
}

test("the workflows pass actionlint, with the action installed beside them", async ({ parked }) => {
  await install(parked);
  const { all, exitCode } = await execa(
    "actionlint",
    WORKFLOW_FILES.map((file) => join(WORKFLOWS, file)),
    {
      cwd: parked.local.repoFolder,
      all: true,
      reject: false,
    },
  );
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
  const { all, exitCode } = await act(parked, issue.runs[0]);

  // act exits 0 when it skips a job, so the issue is the proof.
  expect(exitCode, all).toBe(0);
  expect(issue.markers("results")[0]?.body, all).toMatch(/`seed=1` \| 0\.9/);
  expect(issue.markers("results")[0].body).toContain("results.json?raw=true");
  expect(issue.markers("progress")[0].body).toContain("1 of 1 cell done");
  expect(issue.status).toBe("awaiting-promotion");
});

test("under act, the real agent workflow commits an implementer's work, and posts its reviewer's verdict", {
  timeout: 240_000,
}, async ({ parked }) => {
  await install(parked);
  const agents = {
    builder: { command: "env | grep -c -e ghs_ -e ^GITHUB_ -e _API_KEY > leaks.txt || true; echo Done." },
    judge: {
      command: 'echo "Verdict: FAIL"; echo "$CODEX_API_KEY"',
      secrets: ["CODEX_API_KEY"],
      labels: ["self-hosted"],
    },
  };
  parked.configure({ agents, roles: { "experiment-implementation": "builder", "code-review": "judge" } });
  const issue = await parked.approve({ ref: undefined });
  for (const index of [0, 1]) {
    const { all, exitCode } = await act(parked, issue.runs[index], ["CODEX_API_KEY=dummy-openai-key"]);
    expect(exitCode, all).toBe(0);
  }
  expect(await git(parked.local.repoFolder, "show", "issue-1:leaks.txt")).toBe("0");
  expect(issue.markers("code-review")[0].body).toMatch(/Verdict: FAIL\n\*\*\*$/);
  expect([issue.status, issue.runs.length]).toEqual(["implementing", 3]);
});
