import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as core from "@actions/core";

import { jobFolder } from "../runner/assignment.ts";
import { checkOut } from "../runner/checkout.ts";
import { claim } from "../runner/claim.ts";
import { failureOfError } from "../runner/failures.ts";
import { describeGpus, listGpus } from "../runner/gpus/nvidia-smi.ts";
import { decodeOutcome, encodeOutcome, noWork, summarize } from "../runner/outcome.ts";
import { report } from "../runner/report.ts";
import { publish } from "../runner/results/publish.ts";
import { isRelayed, relayedCommit } from "../runner/results/relayed-figures.ts";
import { repository } from "./connect.ts";
import { claimRequest, identity, input, readAssignment, variable } from "./job-context.ts";
import { startReporter } from "./job-processes.ts";

export const JOB_PHASES = {
  claim: claimPhase,
  publish: publishPhase,
  report: () => report(repository(), Number(input("issue")), identity(), decodeOutcome(input("outcome"))),
};

async function claimPhase(): Promise<void> {
  const request = claimRequest();
  const [found, { names, driver }] = await Promise.all([listGpus().catch(() => []), describeGpus()]);
  const hardware = { models: found.flatMap(({ index }) => names.get(index) ?? []), driver };
  const result = await claim(repository(), { ...request, gpus: found.length, hardware });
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
