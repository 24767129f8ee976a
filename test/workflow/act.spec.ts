import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { digest } from "../../src/protocol/text/digest.ts";
import { runAction } from "../support/action.ts";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { rentPool, runsOf, statuses } from "../support/renting.ts";
import { specBlock } from "../support/texts.ts";

const WORKFLOWS = ".github/workflows";

async function install(lab) {
  expect((await epm(lab, ["init"])).exitCode).toBe(0);
  await lab.push("main");
}

function act(lab, run, secrets = [], more = []) {
  lab.world.updateRun(run, null);
  return actOn(lab, run.workflow, "workflow_dispatch", { inputs: run.inputs }, run.id, secrets, more);
}

async function actOn(lab, workflow, event, payload, runId = 1, secrets = [], more = []) {
  const home = mkdtempSync(join(lab.folder, "home-"));
  writeFileSync(join(home, "event.json"), JSON.stringify(payload));
  const { origin, fullName } = lab.world;
  const variables = {
    GITHUB_API_URL: origin,
    GITHUB_SERVER_URL: origin,
    GITHUB_REPOSITORY: fullName,
    GITHUB_RUN_ID: runId,
    EPM_PRETEND_GPU: 1,
  };

  const result = await execa(
    "act",
    [
      ...[event, "-W", `${WORKFLOWS}/${workflow}`, "--eventpath", join(home, "event.json")],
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
      ...more,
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

test("every workflow that init writes passes actionlint", async ({ onDisk }) => {
  await install(onDisk);
  const { all, exitCode } = await execa(
    "actionlint",
    readdirSync(join(onDisk.local.repoFolder, WORKFLOWS)).map((file) => join(WORKFLOWS, file)),
    {
      cwd: onDisk.local.repoFolder,
      all: true,
      reject: false,
    },
  );
  expect({ all, exitCode }).toEqual({ all: "", exitCode: 0 });
});

test("under act, the real workflow takes a job to verified results", async ({ onDisk }) => {
  await install(onDisk);
  const steps = {
    train: "python3 train.py",
    eval: "python3 eval.py",
    look: 'test -z "$(env | grep -e ghs_ -e ^GITHUB_)"',
  };
  const issue = await onDisk.file(specBlock({ steps, cells: { seed: [1] } }));
  await issue.comment("approve");
  const { all, exitCode } = await act(onDisk, issue.runs[0]);

  // act exits 0 when it skips a job, so the issue is the proof.
  expect(exitCode, all).toBe(0);
  expect(issue.markers("results")[0]?.body, all).toMatch(/`seed=1` \| 0\.9/);
  expect(issue.markers("results")[0].body).toContain("results.json?raw=true");
  expect(issue.markers("progress")[0].body).toContain("1 of 1 cell done");
  expect(issue.status).toBe("awaiting-promotion");
});

test("under act, the real agent workflow commits an implementer's work, and posts its reviewer's verdict", {
  timeout: 240_000,
}, async ({ onDisk }) => {
  await install(onDisk);
  const agents = {
    builder: { command: "env | grep -c -e ghs_ -e ^GITHUB_ -e _API_KEY > leaks.txt || true; echo Done." },
    judge: {
      command: 'echo "Verdict: FAIL"; echo "$CODEX_API_KEY"',
      secrets: ["CODEX_API_KEY"],
      labels: ["self-hosted"],
    },
  };
  onDisk.configure({ agents, roles: { "experiment-implementation": "builder", "code-review": "judge" } });
  const issue = await onDisk.approve({ ref: undefined });
  for (const index of [0, 1]) {
    const { all, exitCode } = await act(onDisk, issue.runs[index], ["CODEX_API_KEY=dummy-openai-key"]);
    expect(exitCode, all).toBe(0);
  }
  expect(await git(onDisk.local.repoFolder, "show", "issue-1:leaks.txt")).toBe("0");
  expect(issue.markers("code-review")[0].body).toMatch(/Verdict: FAIL\n\*\*\*$/);
  expect([issue.status, issue.runs.length]).toEqual(["implementing", 3]);
});

test("under act, the engine's workflow plans, dispatches and takes the results in, with no App", {
  timeout: 300_000,
}, async ({ onDisk }) => {
  await install(onDisk);
  onDisk.configure({ host: "actions", roles: { interpretation: "builtin" } });
  const wakes = [];
  onDisk.world.on("wake", (inputs) => wakes.push(inputs));
  const engine = async (event, payload) => {
    const { all, exitCode } = await actOn(onDisk, "epm-engine.yml", event, payload);
    expect(exitCode, all).toBe(0);
  };
  const issue = await onDisk.file();
  expect(issue.comments).toEqual([]);
  await engine("issues", { action: "opened", issue: { number: 1 } });
  await issue.comment("approve");
  await engine("workflow_dispatch", { inputs: {} });
  const [run] = issue.runs;
  expect((await act(onDisk, run)).exitCode).toBe(0);
  onDisk.world.updateRun(run, "success");
  expect(wakes).toEqual([{ issue: "1", run: String(run.id) }]);
  await engine("workflow_dispatch", { inputs: wakes[0] });
  expect(issue.status).toBe("awaiting-promotion");
});

test("under act, a pull request's mistake in the config fails its check, at the line", async ({ onDisk }) => {
  await install(onDisk);
  const check = () => actOn(onDisk, "epm-config.yml", "pull_request", { pull_request: { number: 1 } });
  expect((await check()).exitCode).toBe(0);
  await onDisk.push("main", { ".github/epm.yml": "host: actions\ncap: 3\n" });
  expect((await check()).exitCode).toBe(1);
  // act can lose what a step prints just before it exits.
  const { stdout } = await runAction(onDisk, "validate", {}, { GITHUB_WORKSPACE: onDisk.local.repoFolder });
  expect(stdout).toMatch(/line=2.*Did you mean `caps`/);
});

test("the pod workflow rents, runs and releases, and the reaper's finds nothing left", async ({ onDisk }) => {
  await install(onDisk);
  rentPool(onDisk);
  const issue = await onDisk.approve();
  const [run] = issue.runs;
  const { RUNPOD_API_URL, ...secrets } = onDisk.local.rentals.secrets;
  const { id } = await onDisk.call("writer", "GET", "");
  // act has no runners, so the job with the machine's label runs here, while the pod stands by.
  const label = `epm-${digest(["127.0.0.1", String(id)]).slice(0, 10)}-1-${digest(run.inputs.job).slice(0, 8)}`;
  const play = (one) =>
    act(
      onDisk,
      one,
      Object.entries(secrets).map((pair) => pair.join("=")),
      [
        "-P",
        `${label}=-self-hosted`,
        "--env",
        `RUNPOD_API_URL=${RUNPOD_API_URL}`,
        "--env",
        `EPM_HOLD_FILE=${onDisk.path("hold")}`,
      ],
    );
  const { exitCode, all } = await play(run);
  expect([exitCode, issue.status, statuses(onDisk)], all).toEqual([0, "awaiting-promotion", ["TERMINATED"]]);
  await issue.endRun("success", run);
  const reaped = await play(runsOf(issue, "reaper")[0]);
  expect([reaped.exitCode, issue.markers("pod-terminated").length], reaped.all).toEqual([0, 1]);
});
