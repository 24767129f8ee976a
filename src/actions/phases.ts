import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as core from "@actions/core";

import type { JobOutcome } from "../protocol/runs/job-outcome.ts";
import { type Assignment, jobFolder } from "../runner/assignment.ts";
import { checkOut } from "../runner/checkout.ts";
import { claim } from "../runner/claim.ts";
import { failureOfError } from "../runner/failures.ts";
import { listGpus } from "../runner/gpus/nvidia-smi.ts";
import { decodeOutcome, encodeOutcome, noWork, summarize } from "../runner/outcome.ts";
import { report } from "../runner/report.ts";
import { publish } from "../runner/results/publish.ts";
import { isRelayed, relayedCommit } from "../runner/results/relayed-figures.ts";
import { AGENT_PHASES } from "./agent-phases.ts";
import { ENGINE_PHASES } from "./engine-phases.ts";
import { claimRequest, identity, input, repository, stopSignal, variable } from "./job-context.ts";
import { awaitOutcome, runSupervisor, startReporter } from "./job-processes.ts";
import { POD_PHASES } from "./pod-phases.ts";
import type { Phase } from "./workflow-table.ts";

export const PHASES: Readonly<Record<Phase | keyof typeof ENGINE_PHASES, () => Promise<void>>> = {
  ...AGENT_PHASES,
  ...ENGINE_PHASES,
  ...POD_PHASES,
  claim: claimPhase,
  run: runPhase,
  finish: async () => conclude(await awaitOutcome(await readAssignment(), stopSignal())),
  publish: publishPhase,
  report: () => report(repository(), Number(input("issue")), identity(), decodeOutcome(input("outcome"))),
};

async function claimPhase(): Promise<void> {
  const request = claimRequest();
  const gpus = (await listGpus().catch(() => [])).length;
  const result = await claim(repository(), { ...request, gpus });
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
      app: request.app,
      apiUrl: variable("GITHUB_API_URL"),
      token: input("token"),
    });
    core.setOutput("assignment", file);
  } catch (error) {
    const failure = failureOfError("the checkout", error);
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
    const assignment = await readAssignment();
    const commit = isRelayed(assignment)
      ? relayedCommit(assignment)
      : await publish(assignment, variable("GITHUB_SERVER_URL"), input("token"));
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
