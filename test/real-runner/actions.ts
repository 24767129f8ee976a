import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { load } from "js-yaml";
import { expect, vi } from "vitest";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { signalGroup } from "../../src/runner/process/process-table.ts";
import { epm } from "../support/cli.ts";
import { test as base } from "../support/lab.ts";
import { bare, jobMessage } from "./job-message.ts";
import { ActionsService } from "./service.ts";

const TOOLS = resolve(".ci/tools");

/** What the service works out: a job's `if` and `runs-on`. The workflows' expressions are nearly JavaScript. */
function evaluate(expression, contexts) {
  const source = bare(expression).replace(/'[^']*'|\./g, (part) => (part === "." ? "?." : part));
  const scope = {
    ...{
      vars: {},
      always: () => true,
      fromJSON: JSON.parse,
      startsWith: (text, start) => text?.startsWith(start),
    },
    ...contexts,
  };
  return new Function(...Object.keys(scope), `return (${source});`)(...Object.values(scope));
}

/** GitHub Actions for a lab: it hands the jobs of the installed workflows to real runners. */
class Actions {
  readonly service = new ActionsService();
  /** How each job ended, in order. */
  readonly ended = [];
  private readonly runners = new Map();
  private readonly running = new Map();
  private readonly cancelled = new Set();

  constructor(readonly lab) {}

  async start() {
    const { world } = this.lab;
    await this.service.start();
    expect((await epm(this.lab, ["init", "--no-labels"])).exitCode).toBe(0);
    await this.lab.push("main");
    world.on("cancel", (id) => {
      this.cancelled.add(id);
      this.running.get(id)?.cancel();
    });
  }

  async stop() {
    for (const { pid } of this.runners.values()) signalGroup(pid, "SIGKILL");
    await this.service.stop();
  }

  /** A runner writes beside its program, so each has a copy. */
  async install(label) {
    const folder = mkdtempSync(this.lab.path(`runner-${label}-`));
    await execa("cp", ["-R", "--reflink=auto", `${TOOLS}/runner/lib/actions-runner/.`, folder]);
    rmSync(join(folder, "externals"), { recursive: true, force: true });
    const node = join(folder, "externals/node20/bin/node");
    mkdirSync(join(node, ".."), { recursive: true });
    writeFileSync(node, `#!/bin/sh\nexec "${TOOLS}/node-24/bin/node" "$@"\n`);
    chmodSync(node, 0o755);
    return folder;
  }

  /** Starts one as ARC's image does. */
  async startRunner(label, env = {}) {
    const cwd = await this.install(label);
    const child = spawn("bash", ["run.sh", "--jitconfig", this.service.jitConfig(label, false)], {
      cwd,
      detached: true,
      stdio: "ignore",
      env: {
        ...{ PATH: process.env.PATH, HOME: cwd, RUNNER_ALLOW_RUNASROOT: "1", RUNNER_MANUALLY_TRAP_SIG: "1" },
        ...{
          DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
          DOTNET_TieredPGO: "0",
          CUDA_VISIBLE_DEVICES: "none",
        },
        ...{
          EPM_PRETEND_GPU: "1",
          EPM_WORK_DIR: this.lab.path("work"),
          RUNPOD_API_URL: this.lab.local.rentals.secrets.RUNPOD_API_URL,
        },
        ...env,
      },
    });
    this.runners.set(label, child);
  }

  async shutDown(label) {
    const child = this.runners.get(label);
    child.kill("SIGTERM");
    await once(child, "exit");
    this.runners.delete(label);
  }

  /** Rented machines then download the real runner, and join this service. */
  async serveMachines() {
    const { jitRunners } = this.lab.world;
    const archive = this.lab.path("runner.tar.gz");
    await execa("tar", ["-I", "gzip -1", "-cf", archive, "-C", await this.install("pod"), "."]);
    const sha256 = createHash("sha256").update(readFileSync(archive)).digest("hex");
    this.service.download = readFileSync(archive);
    jitRunners.download = async () => ({ url: `${this.service.origin}/download`, sha256 });
    const register = jitRunners.register.bind(jitRunners);
    jitRunners.register = (name, labels) => ({
      ...register(name, labels),
      config: this.service.jitConfig(name, true),
    });
    this.service.onJoin = (label) => Object.assign(jitRunners.named(label) ?? {}, { isOnline: true });
  }

  /** Plays a dispatched run to its end. */
  async play(run) {
    const { world } = this.lab;
    world.updateRun(run, null);
    const isFine = await this.playWorkflow(run.workflow, "workflow_dispatch", { inputs: run.inputs }, run.id);
    world.updateRun(run, this.cancelled.has(run.id) ? "cancelled" : isFine ? "success" : "failure");
    await this.lab.local.idle();
  }

  async playWorkflow(file, event_name, event, id = 1) {
    const { world, local } = this.lab;
    const workflow = load(readFileSync(join(local.repoFolder, ".github/workflows", file), "utf8"));
    const github = {
      ...{ repository: world.fullName, server_url: world.origin, api_url: world.origin },
      ...{ run_id: String(id), run_attempt: "1", event_name, event },
    };
    const needs = {};
    for (const [name, job] of Object.entries(workflow.jobs)) {
      const contexts = { github, inputs: event.inputs ?? {}, needs };
      const isUnharmed =
        !this.cancelled.has(id) && [job.needs ?? []].flat().every((one) => needs[one].result === "success");
      const isDue = (isUnharmed || job.if?.includes("always()")) && (!job.if || evaluate(job.if, contexts));
      needs[name] = isDue
        ? await this.playJob(id, name, job, workflow, contexts)
        : { result: "skipped", outputs: {} };
    }
    return Object.values(needs).every(({ result }) => result === "success" || result === "skipped");
  }

  private async playJob(id, name, job, workflow, contexts) {
    const { credentials, rentals } = this.lab.local;
    const label = [evaluate(job["runs-on"], contexts)].flat()[0];
    if (!this.runners.has(label) && !label.startsWith("epm-")) await this.startRunner(label);
    const token = credentials.issue(JOB_LOGIN, 3_600_000, job.permissions ?? workflow.permissions);
    const { RUNPOD_API_URL: _, ...secrets } = rentals.secrets;
    const { origin } = this.service;
    const queued = this.service.queue(
      label,
      jobMessage({ job, env: workflow.env, contexts, token, secrets, origin }),
    );
    this.running.set(id, queued);
    const { conclusion, outputs = {}, stepResults } = await queued.completed;
    credentials.revoke(token);
    // The runner can ignore a job that comes while the last one's worker is still exiting.
    await sleep(1_000);
    const steps = Object.fromEntries(stepResults.map((step) => [step.name, step.conclusion]));
    this.ended.push({ name, conclusion, steps });
    return {
      result: { succeeded: "success", canceled: "cancelled" }[conclusion] ?? "failure",
      outputs: Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value])),
    };
  }
}

export const test = base.extend({
  actions: async ({ onDisk, onTestFailed }, use) => {
    const actions = new Actions(onDisk);
    await actions.start();
    onTestFailed(() => console.error(actions.ended, actions.service.log));
    await use(actions);
    await actions.stop();
  },
});

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 90_000, interval: 50 });
}
