import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as core from "@actions/core";
import { createClient, type Repository, repositoryOf } from "../github/client.ts";
import { systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { type Assignment, workFolder } from "../runner/assignment.ts";
import { checkOut } from "../runner/checkout.ts";
import { claim } from "../runner/claim.ts";
import { decodeOutcome, encodeOutcome, noWork, summarize } from "../runner/outcome.ts";
import { publish } from "../runner/publish.ts";
import { report } from "../runner/report.ts";
import { supervise } from "../runner/supervise.ts";
import type { Phase } from "./workflow-table.ts";

export const PHASES: Readonly<Record<Phase, () => Promise<void>>> = {
  claim: claimPhase,
  run: runPhase,
  publish: publishPhase,
  report: () => report(connect(), Number(input("issue")), identity(), decodeOutcome(input("outcome"))),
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

function connect(): Repository {
  const token = input("token");
  // A job writes three comments in all, so it needs no pacing.
  const connection = {
    baseUrl: variable("GITHUB_API_URL"),
    token: async () => token,
    clock: systemClock,
    limits: NO_WRITE_LIMITS,
  };
  return repositoryOf(createClient(connection), variable("GITHUB_REPOSITORY"));
}

async function claimPhase(): Promise<void> {
  const app = { login: input("app"), bot: true };
  const attempt = Number(process.env.GITHUB_RUN_ATTEMPT ?? 1);
  const result = await claim(connect(), { ...identity(), issue: Number(input("issue")), app, attempt });
  if ("lost" in result) {
    core.notice(result.lost);
    return;
  }
  const assignment = result.won;
  const file = join(workFolder(assignment), "assignment.json");
  try {
    await mkdir(workFolder(assignment), { recursive: true });
    await checkOut(assignment, variable("GITHUB_SERVER_URL"), input("token"));
    await writeFile(file, JSON.stringify(assignment));
    core.setOutput("assignment", file);
  } catch (error) {
    const failure = {
      class: "infra" as const,
      summary: "the checkout",
      log: String(error).slice(-4_000),
      cells: [],
    };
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
  const pythonFolder = fileURLToPath(new URL("../python", import.meta.url));
  // Until the runner sees this word again, nothing that a step prints can be a workflow command.
  const resumeWord = randomUUID();
  process.stdout.write(`::stop-commands::${resumeWord}\n`);
  const outcome = await supervise(assignment, pythonFolder, stopSignal());
  process.stdout.write(`\n::${resumeWord}::\n`);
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
