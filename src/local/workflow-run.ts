import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WORKFLOWS, type WorkflowJob, type WorkflowStep } from "../actions/workflow-table.ts";
import { packagePath } from "../install/package-root.ts";
import { CANCEL_LIMIT, JOB_TOKEN_LIFE } from "../protocol/github-limits.ts";
import {
  HAS_PROCESS_TABLE,
  readProcessFile,
  runningProcesses,
  signalProcess,
} from "../runner/process/process-table.ts";
import type { Credentials } from "./github/credentials.ts";
import { jobPermissions } from "./github/permissions.ts";
import { JOB_LOGIN, type RunRow } from "./github/rows.ts";
import type { World } from "./github/world.ts";
import type { JoinedRunner, RunningStep, StepOrder } from "./rentals/joined-runner.ts";
import type { Rentals } from "./rentals/rentals.ts";

/** What the real runner sends a step that it stops, and when. */
const STOP_SIGNALS = [
  ["SIGINT", 0],
  ["SIGTERM", 7_500],
  ["SIGKILL", 10_000],
] as const;
const RUNNER_POLL = 50;
/** The steps that the workflow files give the provider's secrets. */
const PROVIDER_PHASES = ["rent", "release", "reap"];

/** One run of the workflow: each step is the built action, in a process of its own. */
export class WorkflowRun {
  /** The values of expressions, by their whole name, as in `inputs.issue`. */
  private readonly context = new Map<string, string>([["always()", "true"]]);
  private child: RunningStep | null = null;
  /** The rented runner that has the present job. */
  private machine: JoinedRunner | undefined;
  private ending: "cancelled" | "failure" | null = null;
  private sparesAlwaysJobs = true;
  private isAlwaysJob = false;
  private isAlwaysStep = false;
  private isShutDown = false;
  private cancelledAt = 0;
  /** What the runner gives every step of the present job. */
  private jobVariables: Record<string, string> = {};

  constructor(
    private readonly world: World,
    private readonly credentials: Credentials,
    private readonly row: RunRow,
    private readonly folders: { readonly run: string; readonly work: string },
    private readonly rentals: Rentals,
  ) {
    for (const [name, value] of Object.entries(row.inputs)) this.context.set(`inputs.${name}`, value);
  }

  /** Resolves to the run's conclusion. */
  async execute(): Promise<string> {
    await mkdir(this.folders.run, { recursive: true });
    const limit = setTimeout(() => this.cancel(false), Number(this.row.inputs.timeout_minutes) * 60_000);
    let succeeded = true;
    try {
      for (const [name, job] of Object.entries(WORKFLOWS[this.row.workflow])) {
        if (job.if === undefined || this.evaluate(job.if))
          succeeded = (await this.runJob(name, job)) && succeeded;
      }
    } finally {
      clearTimeout(limit);
    }
    return this.ending ?? (succeeded ? "success" : "failure");
  }

  cancel(force: boolean): void {
    this.ending ??= "cancelled";
    this.cancelledAt ||= performance.now();
    if (force) this.sparesAlwaysJobs = false;
    if (this.isStopped()) this.interrupt();
  }

  private interrupt(): void {
    const { child } = this;
    if (this.isAlwaysStep && this.sparesAlwaysJobs) {
      setTimeout(() => child?.kill("SIGKILL"), this.cancelledAt + CANCEL_LIMIT - performance.now()).unref();
    } else {
      for (const [signal, after] of STOP_SIGNALS) setTimeout(() => child?.kill(signal), after).unref();
    }
  }

  /** As when the runner's service is stopped: even an `always()` step is interrupted at once, and no job follows. */
  shutDown(): void {
    this.isShutDown = true;
    this.ending ??= "failure";
    this.cancel(true);
  }

  private isStopped(): boolean {
    return this.ending !== null && !(this.isAlwaysJob && this.sparesAlwaysJobs);
  }

  private async runJob(name: string, job: WorkflowJob): Promise<boolean> {
    this.isAlwaysJob = job.if?.includes("always()") ?? false;
    const label = this.evaluate(job.machine ?? "");
    this.machine = label ? await this.awaitRunner(label) : undefined;
    if (label && !this.machine) return false;
    if (this.isShutDown) return false;
    const token = this.credentials.issue(JOB_LOGIN, JOB_TOKEN_LIFE, jobPermissions(this.row.workflow, name));
    this.context.set("github.token", token);
    const trackingId = `github_${randomUUID()}`;
    const identity = job.hasIdentity ? this.credentials.oidc.variablesFor(this.row) : {};
    this.jobVariables = {
      ...identity,
      ACTIONS_RUNTIME_TOKEN: identity.ACTIONS_ID_TOKEN_REQUEST_TOKEN ?? randomUUID(),
      RUNNER_TRACKING_ID: trackingId,
    };
    let succeeded = true;
    for (const step of job.steps) {
      this.isAlwaysStep = step.if?.includes("always()") ?? false;
      if ((succeeded || this.isAlwaysStep) && (step.if === undefined || this.evaluate(step.if)))
        succeeded = (await this.runStep(step)) && succeeded;
    }
    this.credentials.revoke(token);
    killOrphans(trackingId);
    if (this.machine?.isLost) return false;
    this.machine?.dismiss();
    for (const [output, expression] of Object.entries(job.outputs ?? {})) {
      this.context.set(`needs.${name}.outputs.${output}`, this.evaluate(expression));
    }
    return succeeded;
  }

  private async awaitRunner(label: string): Promise<JoinedRunner | undefined> {
    for (; !this.isStopped(); await sleep(RUNNER_POLL)) {
      const runner = this.rentals.take(label);
      if (runner) return runner;
    }
    return undefined;
  }

  private async runStep(step: WorkflowStep): Promise<boolean> {
    const outputFile = join(this.folders.run, `${step.phase}.output`);
    await writeFile(outputFile, "");
    try {
      if ((this.isStopped() && !this.isAlwaysStep) || this.machine?.isLost) return false;
      const order = {
        program: packagePath("action/bundle/main.mjs"),
        env: this.environment(step, outputFile),
        log: join(this.folders.run, "log"),
      };
      this.child = this.machine?.start(order) ?? startHere(order);
      if (this.isStopped()) this.interrupt();
      const exitCode = await this.child.exitCode;
      for (const [, name, , value = ""] of (await readFile(outputFile, "utf8")).matchAll(
        /^(\w+)<<(.+)\n(.*)\n\2$/gm,
      )) {
        this.context.set(`steps.${step.phase}.outputs.${name}`, value);
      }
      return exitCode === 0;
    } finally {
      this.child = null;
      await rm(outputFile);
    }
  }

  private environment(step: WorkflowStep, outputFile: string): NodeJS.ProcessEnv {
    const inputs = Object.entries(step.with).map(([name, expression]) => [
      `INPUT_${name.toUpperCase()}`,
      this.evaluate(expression),
    ]);
    const noProxy = ["127.0.0.1", process.env.no_proxy ?? process.env.NO_PROXY].filter(Boolean).join(",");
    return {
      ...this.jobVariables,
      EPM_PRETEND_GPU: process.env.EPM_PRETEND_GPU ?? "1",
      EPM_PROGRESS_SECONDS: process.env.EPM_PROGRESS_SECONDS ?? "1",
      ...(PROVIDER_PHASES.includes(step.phase) && this.rentals.secrets),
      ...Object.fromEntries(inputs),
      INPUT_PHASE: step.phase,
      GITHUB_API_URL: this.world.origin,
      GITHUB_SERVER_URL: this.world.origin,
      GITHUB_REPOSITORY: this.world.fullName,
      GITHUB_RUN_ID: String(this.row.id),
      GITHUB_RUN_ATTEMPT: "1",
      GITHUB_OUTPUT: outputFile,
      ...(!this.machine && { EPM_WORK_DIR: this.folders.work }),
      no_proxy: noProxy,
    };
  }

  /** The workflow uses only names, `!`, `||` and `&&`. */
  private evaluate(expression: string): string {
    const lookUp = (term: string): string =>
      term.startsWith("!") ? (lookUp(term.slice(1)) ? "" : "true") : (this.context.get(term) ?? "");
    const allOf = (terms: string): string =>
      terms.split("&&").reduce((value, term) => value && lookUp(term.trim()), "true");
    return expression.split("||").map(allOf).find(Boolean) ?? "";
  }
}

/** When a job ends, the runner kills every process that still has the job's tracking id. */
function killOrphans(trackingId: string): void {
  for (const { pid } of HAS_PROCESS_TABLE ? runningProcesses() : [])
    if (readProcessFile(pid, "environ").includes(`RUNNER_TRACKING_ID=${trackingId}`))
      signalProcess(pid, "SIGKILL");
}

function startHere({ program, env, log }: StepOrder): RunningStep {
  const output = openSync(log, "a");
  // Detached, so that Ctrl-C reaches the server alone and the server decides what stops.
  const child = spawn(process.execPath, [program], {
    env: { ...process.env, ...env },
    stdio: ["ignore", output, output],
    detached: true,
  });
  closeSync(output);
  return { exitCode: once(child, "exit").then(([code]) => code), kill: (signal) => child.kill(signal) };
}
