import { randomUUID } from "node:crypto";
import * as core from "@actions/core";

import type { JobOutcome } from "../protocol/runs/job-outcome.ts";
import { encodeOutcome } from "../runner/outcome.ts";
import { input, readAssignment, stopSignal } from "./job-context.ts";
import { awaitOutcome, runSupervisor } from "./job-processes.ts";

export const RUN_PHASES = {
  run: runPhase,
  finish: async () => conclude(await awaitOutcome(await readAssignment(), stopSignal())),
};

async function runPhase(): Promise<void> {
  const assignment = await readAssignment();
  // Until the runner sees this word again, nothing that a step prints can be a workflow command.
  const resumeWord = randomUUID();
  process.stdout.write(`::stop-commands::${resumeWord}\n`);
  const outcome = await runSupervisor(assignment, input("assignment"), stopSignal());
  process.stdout.write(`\n::${resumeWord}::\n`);
  conclude(outcome);
}

function conclude(outcome: JobOutcome | null): void {
  if (!outcome) {
    core.setFailed("The job is being stopped. Its cells go on saving their checkpoints.");
    return;
  }
  core.setOutput("outcome", encodeOutcome(outcome));
  if (outcome.cancelled || outcome.failure || outcome.verification?.findingCount) {
    core.setFailed("The job did not finish with verified results. The issue says why.");
  }
}
