import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { InvalidAnswer } from "../../agents/answer-context.ts";
import { readAnswer } from "../../agents/answers.ts";
import { composePrompt } from "../../agents/brief.ts";
import type { AgentOutcome, CallFailure, Ticket } from "../../agents/handover.ts";
import { wantsDiff } from "../../agents/sections.ts";
import { ticketFor } from "../../agents/ticket.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { FactSource } from "../../github/issues/fact-source.ts";
import { agentFailureMarker, agentLaunchMarker, answerMarker } from "../../messages/agents/agent-reports.ts";
import { Links } from "../../messages/text/format.ts";
import { dueAgentJobs, wantedAgentJobs } from "../../pipeline/agents/agent-tasks.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import type { MarkerDraft } from "../../protocol/comments/markers.ts";
import { AGENT_KINDS } from "../../protocol/names.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { workRoot } from "../assignment.ts";
import { type ClaimRequest, readWithJob, takeJob } from "../claim.ts";
import type { Git } from "../process/git-remote.ts";
import { hasPosted, postAsJob } from "../report.ts";
import { commitChanges } from "./changes.ts";
import type { Sitting } from "./consult.ts";
import { type ResultFiles, Workspace } from "./workspace.ts";

// The steps of an agent's job that talk to GitHub. The agent itself runs in `consult`, between them.

/** Makes `folder` an empty repository whose origin is the ticket's. */
export type OpenRemote = (folder: string) => Promise<Git>;

const NOT_NEEDED: CallFailure = { cause: "cancelled", message: "Its answer is no longer needed.", log: "" };

export function failedWith(failure: CallFailure, spent = { minutes: 0, usd: 0 }): AgentOutcome {
  return { answer: null, failure, minutes: spent.minutes, usd: spent.usd };
}

function failureOf(cause: CallFailure["cause"], error: unknown): CallFailure {
  const { message, cause: reason = "" } = error as Error;
  return { cause, message: shorten(message, 1_500), log: String(reason).slice(-4_000) };
}

export async function claimAgentJob(
  repository: Repository,
  request: ClaimRequest,
): Promise<{ readonly won: Ticket } | { readonly lost: string }> {
  const taken = await takeJob(repository, request, {
    wanted: ({ state, policy }) => wantedAgentJobs(state, policy),
    launch: (job, { issue }) => agentLaunchMarker(job, request.run, new Links(issue.url)),
  });
  if ("lost" in taken) return taken;
  const ticket = await withFacts(repository, taken.folded, (folded) =>
    ticketFor(folded, taken.job, fullNameOf(repository)),
  );
  return { won: ticket };
}

function withFacts<Value>(
  repository: Repository,
  folded: Folded,
  compute: (folded: Folded) => Value,
): Promise<Value> {
  const facts = new FactSource(repository);
  return facts.resolve(() => compute({ ...folded, policy: { ...folded.policy, facts } }));
}

function read(repository: Repository, { issue, job, app }: Ticket): Promise<Folded | null> {
  return readWithJob(repository, { issue, job, app: { login: app, bot: true } });
}

function isDue(folded: Folded | null, ticket: Ticket): folded is Folded {
  return folded !== null && dueAgentJobs(folded.state, folded.policy).some(({ id }) => id === ticket.job);
}

async function newFolder({ repository, job }: Ticket): Promise<string> {
  const parent = join(workRoot(), repository);
  await mkdir(parent, { recursive: true });
  return mkdtemp(join(parent, `${job}-`));
}

export function removeFolder(folder: string): Promise<void> {
  // A folder that cannot be removed must not cost the answer.
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}

function resultFiles({ issue, state, policy }: Folded): ResultFiles | null {
  const results = jobResults(issue, state, policy.facts);
  const table = results?.table();
  if (!results || typeof table !== "object") return null;
  return { table, published: results.published };
}

/** Checks the code out and writes the prompt, or says why it could not. `builtins` is the folder of prompts. */
export async function prepareSitting(
  repository: Repository,
  ticket: Ticket,
  open: OpenRemote,
  builtins: string,
): Promise<Sitting | AgentOutcome> {
  const folded = await read(repository, ticket);
  if (!isDue(folded, ticket)) return failedWith(NOT_NEEDED);
  const folder = await newFolder(ticket);
  try {
    const workspace = new Workspace(await open(join(folder, "checkout")), folder, ticket.commits);
    await workspace.fetch();
    const prompts = await workspace.prompts(builtins, ticket.context.role);
    const { brief, web } = prompts.own;
    const results = brief.includes("results") ? await withFacts(repository, folded, resultFiles) : null;
    const material = await workspace.fill(wantsDiff(ticket.context.role, brief), results);
    const prompt = await withFacts(repository, folded, (known) =>
      composePrompt(prompts, { folded: known, ticket, material }),
    );
    return { ticket, prompt, web, folder };
  } catch (error) {
    await removeFolder(folder);
    return failedWith(failureOf("setup", error));
  }
}

/** Resolves to the implementer's commit, or to the outcome that takes its answer's place. */
export async function commitWork(
  repository: Repository,
  ticket: Ticket,
  open: OpenRemote,
  { outcome, changes }: { readonly outcome: AgentOutcome; readonly changes: string },
): Promise<string | AgentOutcome> {
  if (!ticket.branch || outcome.answer === null) return outcome;
  if (!isDue(await read(repository, ticket), ticket)) return failedWith(NOT_NEEDED, outcome);
  const folder = await newFolder(ticket);
  try {
    const { subject } = readAnswer(outcome.answer, ticket.context);
    return await commitChanges(await open(folder), folder, ticket, { changes, subject });
  } catch (error) {
    return failedWith(failureOf("commit", error), outcome);
  } finally {
    await removeFolder(folder);
  }
}

/** Posts the one marker that the job owes, or why there is none. Running it again is harmless. */
export async function postAnswer(
  repository: Repository,
  ticket: Ticket,
  { run, outcome, commit }: { readonly run: string; readonly outcome: AgentOutcome; readonly commit: string },
): Promise<void> {
  const folded = await read(repository, ticket);
  if (!folded) throw new Error(`Issue ${ticket.issue} no longer exists.`);
  const { issue, state } = folded;
  if (hasPosted(issue, ticket.job, ticket.context.kind, AGENT_KINDS.failure)) return;
  const call = { job: ticket.job, run, agent: ticket.name, role: ticket.context.role, spent: outcome };
  // While the history is in doubt, it is for the bot to say what counts.
  const result =
    outcome.failure ?? (state.held || isDue(folded, ticket) ? checked(ticket, outcome, commit) : NOT_NEEDED);
  const draft =
    "cause" in result
      ? agentFailureMarker(result, call, new Links(issue.url))
      : answerMarker(result, call, ticket.branch ? { ref: ticket.branch, commit } : {});
  await postAsJob(repository, issue, draft);
}

/** The outcome comes from the agent's own machine, so nothing in it is taken on trust. */
function checked(ticket: Ticket, { answer }: AgentOutcome, commit: string): MarkerDraft | CallFailure {
  if (ticket.branch && !commit) return { cause: "commit", message: "Its changes did not arrive.", log: "" };
  try {
    return readAnswer(answer ?? "", ticket.context).draft;
  } catch (error) {
    if (!(error instanceof InvalidAnswer)) throw error;
    return failureOf("invalid", error);
  }
}
