import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { load } from "js-yaml";
import { git } from "../../../src/local/git-folder.ts";
import { JOB_LOGIN } from "../../../src/local/github/rows.ts";

/** What GitHub would refuse a dispatch for. */
export function inputProblems(workflow, inputs) {
  const declared = workflow.on.workflow_dispatch.inputs;
  return [
    ...Object.keys(inputs).flatMap((name) => (name in declared ? [] : `unexpected input ${name}`)),
    ...Object.keys(declared).flatMap((name) =>
      declared[name].required && !inputs[name] ? `missing input ${name}` : [],
    ),
  ];
}

/**
 * Runs each dispatch with the workflow and the action that the repository held when it was dispatched, as GitHub
 * does however long it was queued. The runner of `epm local` would use today's.
 */
export class CommitRunner {
  readonly problems = [];
  /** The issues whose runs stay queued. */
  readonly parked = new Set();
  private readonly running = [];

  constructor(
    private readonly local,
    private readonly folder,
    private readonly secrets,
  ) {
    local.world.on("happened", ({ event, action, run }) => {
      if (event === "workflow_run" && action === "requested" && !this.parked.has(Number(run.inputs.issue)))
        this.take(run);
    });
    local.api.intercept = async (call, next) => {
      const file = /workflows\/(.+)\/dispatches$/.exec(call.req.path)?.[1];
      if (file) {
        const { ref, inputs } = await call.req.raw.clone().json();
        this.problems.push(...inputProblems(await this.workflowAt(ref, file), inputs));
      }
      return next();
    };
  }

  take(run) {
    const end = async () => this.local.world.updateRun(run, await this.execute(run));
    this.running.push(end().catch((error) => this.problems.push(error.message)));
  }

  idle() {
    return Promise.all(this.running);
  }

  private async workflowAt(ref, file) {
    return load(await git(this.local.repoFolder, "show", `${ref}:.github/workflows/${file}`));
  }

  private async execute(run) {
    const { world, credentials, repoFolder } = this.local;
    const workflow = await this.workflowAt(run.commit, run.workflow);
    const checkout = mkdtempSync(join(this.folder, "run-"));
    await git(repoFolder, "archive", "-o", join(checkout, "action.tar"), run.commit, ".github/actions/epm");
    await execa("tar", ["-xf", "action.tar"], { cwd: checkout });
    world.updateRun(run, null);
    const context = { inputs: run.inputs, secrets: this.secrets, needs: {} };
    let conclusion = "success";
    for (const [name, job] of Object.entries(workflow.jobs)) {
      if (job.if && !evaluate(job.if, context)) continue;
      const token = credentials.issue(JOB_LOGIN, 3_600_000, job.permissions ?? workflow.permissions);
      Object.assign(context, { github: { token }, steps: {} });
      let failed = false;
      for (const step of job.steps.filter(({ uses }) => uses.startsWith("./"))) {
        if ((failed && !step.if?.includes("always()")) || (step.if && !evaluate(step.if, context))) continue;
        const { outputs, exitCode } = await this.runStep(run, checkout, step, context);
        context.steps[step.id] = { outputs };
        failed ||= exitCode !== 0;
      }
      credentials.revoke(token);
      context.needs[name] = { outputs: evaluateAll(job.outputs, context) };
      if (failed) conclusion = "failure";
    }
    return conclusion;
  }

  private async runStep(run, checkout, step, context) {
    const { origin, fullName } = this.local.world;
    const action = join(checkout, step.uses);
    const output = join(checkout, "output");
    writeFileSync(output, "");
    // Each issue has a machine to itself, so that none waits for another's GPU.
    const machine = join(this.folder, `machine-${run.inputs.issue}`);
    mkdirSync(machine, { recursive: true });
    const inputs = Object.entries(evaluateAll(step.with, context));
    const { main } = load(readFileSync(join(action, "action.yml"), "utf8")).runs;
    const { exitCode } = await execa("node", [join(action, main)], {
      cwd: checkout,
      reject: false,
      stdio: "ignore",
      env: {
        ...evaluateAll(step.env, context),
        ...Object.fromEntries(inputs.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
        ...{ GITHUB_API_URL: origin, GITHUB_SERVER_URL: origin, GITHUB_REPOSITORY: fullName },
        ...{ GITHUB_RUN_ID: String(run.id), GITHUB_RUN_ATTEMPT: "1", GITHUB_OUTPUT: output },
        ...{ EPM_WORK_DIR: machine, EPM_PRETEND_GPU: "1", CUDA_VISIBLE_DEVICES: "none" },
        EPM_PROGRESS_SECONDS: "1",
        no_proxy: "127.0.0.1",
      },
    });
    const outputs = [...readFileSync(output, "utf8").matchAll(/^(\w+)<<.+\n(.*)$/gm)];
    return { exitCode, outputs: Object.fromEntries(outputs.map(([, name, value]) => [name, value])) };
  }
}

function evaluateAll(values = {}, context) {
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, evaluate(text, context)]));
}

/** The steps use only names, `always()`, `!`, `&&` and `||`. */
function evaluate(text, context) {
  const lookUp = (term) => {
    if (term.startsWith("!")) return lookUp(term.slice(1)) ? "" : "true";
    return term === "always()" ? "true" : term.split(".").reduce((value, key) => value?.[key], context);
  };
  const allOf = (terms) => terms.split("&&").reduce((value, term) => value && lookUp(term.trim()), "true");
  return text.replace(/\$\{\{(.+?)\}\}/g, (_, terms) => terms.split("||").map(allOf).find(Boolean) ?? "");
}
