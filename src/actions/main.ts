import * as core from "@actions/core";
import type { ENGINE_PHASES } from "./engine-phases.ts";
import { dropRunnerTokens } from "./job-context.ts";
import type { Phase } from "./workflow-table.ts";

type Name = Phase | keyof typeof ENGINE_PHASES;
type Loader<Key extends Name> = () => Promise<Readonly<Record<Key, () => Promise<void>>>>;

// A job starts six processes, so each loads only its own code.
const agent = async () => (await import("./agent-phases.ts")).AGENT_PHASES;
const engine = async () => (await import("./engine-phases.ts")).ENGINE_PHASES;
const pod = async () => (await import("./pod-phases.ts")).POD_PHASES;
const job = async () => (await import("./job-phases.ts")).JOB_PHASES;
const run = async () => (await import("./run-phases.ts")).RUN_PHASES;

const PHASES: { readonly [Key in Name]: Loader<Key> } = {
  ...{ "agent-claim": agent, brief: agent, consult: agent, commit: agent, answer: agent },
  ...{ engine, wake: engine, schedule: engine, timer: engine, validate: engine },
  ...{ rent: pod, hold: pod, release: pod, reap: pod },
  ...{ claim: job, run, finish: run, publish: job, report: job },
};

async function runPhase<Key extends Name>(name: Key): Promise<void> {
  if (!Object.hasOwn(PHASES, name))
    throw new Error(`The input "phase" is "${name}". Use one of: ${Object.keys(PHASES).join(", ")}.`);
  if (name === "run" || name === "finish" || name === "consult") dropRunnerTokens();
  await (await PHASES[name]())[name]();
}

try {
  const [child, argument = ""] = process.argv.slice(2);
  if (child === "reporter") await (await import("./reporter-process.ts")).runReporter();
  else if (child === "supervisor") await (await import("./supervisor-process.ts")).superviseJob(argument);
  else if (child === "slurm-task") await (await import("../runner/slurm/node-task.ts")).runNodeTask();
  else await runPhase(core.getInput("phase") as Name);
} catch (error) {
  core.setFailed(error instanceof Error ? error.message : String(error));
}
