import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as core from "@actions/core";
import {
  agentOutcomeSchema,
  packOutput,
  type Ticket,
  ticketSchema,
  unpackOutput,
} from "../agents/handover.ts";
import {
  claimAgentJob,
  commitWork,
  type OpenRemote,
  postAnswer,
  prepareSitting,
  removeFolder,
} from "../runner/agents/agent-job.ts";
import { consult, type Sitting } from "../runner/agents/consult.ts";
import { openRemote } from "../runner/process/git-remote.ts";
import { repository } from "./connect.ts";
import { claimRequest, input, runAttempt, stopSignal, variable } from "./job-context.ts";

export const AGENT_PHASES = {
  "agent-claim": claimPhase,
  brief: briefPhase,
  consult: consultPhase,
  commit: commitPhase,
  answer: answerPhase,
};

function givenTicket(): Ticket {
  return unpackOutput(ticketSchema, input("ticket"));
}

function remoteOf(ticket: Ticket): OpenRemote {
  return (folder) =>
    openRemote(folder, `${variable("GITHUB_SERVER_URL")}/${ticket.repository}.git`, input("token"));
}

async function claimPhase(): Promise<void> {
  const result = await claimAgentJob(repository(), claimRequest());
  if ("lost" in result) core.notice(result.lost);
  else core.setOutput("ticket", packOutput(result.won));
}

async function briefPhase(): Promise<void> {
  const ticket = givenTicket();
  // GitHub's "re-run failed jobs" skips the claim, and would spend money that nobody counts.
  if (runAttempt() > 1)
    throw new Error("A re-run never asks an agent. Comment `retry` on the issue instead.");
  const builtins = fileURLToPath(new URL("../prompts", import.meta.url));
  const result = await prepareSitting(repository(), ticket, remoteOf(ticket), builtins);
  if ("prompt" in result) {
    const file = join(result.folder, "sitting.json");
    await writeFile(file, JSON.stringify(result));
    core.setOutput("sitting", file);
  } else {
    core.setOutput("outcome", packOutput(result));
    core.setFailed("The agent was not started. The issue says why.");
  }
}

/** Nothing that the agent prints reaches the log, where it could be a workflow command. */
async function consultPhase(): Promise<void> {
  const sitting: Sitting = JSON.parse(await readFile(input("sitting"), "utf8"));
  const { outcome, changes } = await consult(sitting, process.env, stopSignal());
  core.setOutput("outcome", packOutput(outcome));
  core.setOutput("changes", changes);
  if (outcome.failure) core.setFailed("The agent gave no answer. The issue says why.");
  await removeFolder(sitting.folder);
}

async function commitPhase(): Promise<void> {
  const ticket = givenTicket();
  const work = { outcome: unpackOutput(agentOutcomeSchema, input("outcome")), changes: input("changes") };
  const result = await commitWork(repository(), ticket, remoteOf(ticket), work);
  if (typeof result === "string") core.setOutput("commit", result);
  else core.setOutput("outcome", packOutput(result));
}

function answerPhase(): Promise<void> {
  return postAnswer(repository(), givenTicket(), {
    run: variable("GITHUB_RUN_ID"),
    outcome: unpackOutput(agentOutcomeSchema, input("outcome")),
    commit: core.getInput("commit"),
  });
}
