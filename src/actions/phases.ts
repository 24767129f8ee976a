import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as core from "@actions/core";
import type { Repository } from "../github/client.ts";
import type { JobOutcome } from "../protocol/job-outcome.ts";
import { type Assignment, jobFolder } from "../runner/assignment.ts";
import { checkOut } from "../runner/checkout.ts";
import { claim } from "../runner/claim.ts";
import { failureOf } from "../runner/failures.ts";
import { listGpus } from "../runner/nvidia-smi.ts";
import { decodeOutcome, encodeOutcome, noWork, summarize } from "../runner/outcome.ts";
import { publish } from "../runner/publish.ts";
import { report } from "../runner/report.ts";
import { connect } from "./connect.ts";
import { awaitOutcome, runSupervisor, startReporter } from "./job-processes.ts";
import type { Phase } from "./workflow-table.ts";

export const PHASES: Readonly<Record<Phase, () => Promise<void>>> = {
  claim: claimPhase,
  run: runPhase,
  finish: async () => conclude(await awaitOutcome(await readAssignment(), stopSignal())),
  publish: publishPhase,
  report: () => report(repository(), Number(input("issue")), identity(), decodeOutcome(input("outcome"))),
};

function input(name: string): string {
  return core.getInput(name, { required: true });
}

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. This action runs inside GitHub Actions.`);
  return value;
}

function identity(): { job: string; run: string } {
  return { job: input("job"), run: variable("GITHUB_RUN_ID") };
}

function repository(): Repository {
  return connect(variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"), input("token"));
}

async function claimPhase(): Promise<void> {
  const app = { login: input("app"), bot: true };
  const attempt = Number(process.env.GITHUB_RUN_ATTEMPT ?? 1);
  const gpus = (await listGpus().catch(() => [])).length;
  const result = await claim(repository(), {
    ...identity(),
    issue: Number(input("issue")),
    app,
    attempt,
    gpus,
  });
  if ("lost" in result) {
    core.notice(result.lost);
    return;
  }
  const assignment = result.won;
  const file = join(jobFolder(assignment), "assignment.json");
  try {
    await mkdir(jobFolder(assignment), { recursive: true });
    await checkOut(assignment, variable("GITHUB_SERVER_URL"), input("token"));
    await writeFile(file, JSON.stringify(assignment));
    startReporter({
      assignment,
      identity: identity(),
      app,
      apiUrl: variable("GITHUB_API_URL"),
      token: input("token"),
    });
    core.setOutput("assignment", file);
  } catch (error) {
    const failure = failureOf("the checkout", { class: "infra", log: String(error).slice(-4_000) });
    core.setOutput("outcome", encodeOutcome(summarize(assignment, { ...noWork(), failure })));
    throw error;
  }
}

async function readAssignment(): Promise<Assignment> {
  return JSON.parse(await readFile(input("assignment"), "utf8"));
}

/** The results are verified whether or not this works, so its failure fails nothing. */
async function publishPhase(): Promise<void> {
  const outcome = decodeOutcome(input("outcome"));
  if (!outcome.staged) return;
  try {
    const commit = await publish(await readAssignment(), variable("GITHUB_SERVER_URL"), input("token"));
    core.setOutput(
      "outcome",
      encodeOutcome({
        ...outcome,
        results: { ...outcome.results, published: { commit, ...outcome.staged } },
      }),
    );
  } catch (error) {
    core.warning(`The results branch was not updated. ${error}`);
  }
}

async function runPhase(): Promise<void> {
  const assignment = await readAssignment();
  // Until the runner sees this word again, nothing that a step prints can be a workflow command.
  const resumeWord = randomUUID();
  process.stdout.write(`::stop-commands::${resumeWord}\n`);
  const outcome = await runSupervisor(assignment, input("assignment"), stopSignal());
  process.stdout.write(`\n::${resumeWord}::\n`);
  if (outcome) conclude(outcome);
  else core.setFailed("The job is cancelled. The next step waits while its cells checkpoint.");
}

function conclude(outcome: JobOutcome): void {
  core.setOutput("outcome", encodeOutcome(outcome));
  if (outcome.cancelled || outcome.failure || outcome.verification?.findingCount) {
    core.setFailed("The job did not finish with verified results. The issue says why.");
  }
}

/** Fires when the run is cancelled, or when the runner dies and would leave training unwatched. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  process.stdout.on("error", stop);
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && stop(), 1_000).unref();
  return controller.signal;
}
