import { AGENT_FAILURES, AGENT_KINDS, oneOf } from "../../protocol/names.ts";
import { readVerdict } from "../../protocol/reviews/verdicts.ts";
import type { MarkerEvent } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { answer } from "../requests/requests.ts";
import { amountIn } from "../runs/attributes.ts";
import { claimJob } from "../runs/run-evidence.ts";
import { type AgentFailure, type AgentJob, type Amount, agentJobSchema } from "../state/agent-state.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { dueAgentJobs, owedKind } from "./agent-tasks.ts";

export function agentJobOf(state: State, event: MarkerEvent): AgentJob | undefined {
  return state.agents.jobs.find(({ id }) => id === event.marker.attributes.job) ?? adoptOrphan(state, event);
}

/** While records are missing, a job that they may have wanted is still charged for. */
function adoptOrphan(state: State, { marker, origin }: MarkerEvent): AgentJob | undefined {
  const { job: id = "", role, agent } = marker.attributes;
  if (!state.held || marker.kind !== AGENT_KINDS.launch || !id.startsWith(`${state.issue}-`))
    return undefined;
  const unknown = { subject: "", limit: { minutes: 0, usd: 0 }, isMetered: false };
  const { data: job } = agentJobSchema.safeParse({
    id,
    role,
    agent,
    wantedAt: origin.at,
    orphan: true,
    ...unknown,
  });
  if (!job) return undefined;
  state.agents.jobs.push(job);
  state.agents.calls++;
  return job;
}

/** A job counts for the one marker that it owes, which then goes through `rule` like anyone's. */
export function receiveAgentMarker(
  context: StepContext,
  job: AgentJob,
  event: MarkerEvent,
  rule: () => Refusal | null,
): void {
  const { state, policy } = context;
  const { marker, origin } = event;
  const isAnswer = marker.kind === owedKind(state, job.role);
  if (!isAnswer && !Object.values<string>(AGENT_KINDS).includes(marker.kind)) return;
  // Only the run that won the claim ever reports, so a report stands in for a deleted launch.
  claimJob(job, event);
  if (marker.kind === AGENT_KINDS.launch || job.claim?.run !== marker.attributes.run) return;
  // An orphan cannot pass anything, but voiding its failure or its submission would give a round back.
  const counts = job.orphan ? !readVerdict(marker)?.passed : dueAgentJobs(state, policy).includes(job);
  const spent = {
    minutes: amountIn(marker.attributes.minutes) ?? 0,
    usd: amountIn(marker.attributes.usd) ?? 0,
  };
  if (!counts) {
    finishAgentJob(context, job, spent, null);
  } else if (!isAnswer) {
    const cause = oneOf(AGENT_FAILURES, marker.attributes.cause) ?? "crashed";
    finishAgentJob(context, job, spent, { cause, comment: origin.comment, detail: "" });
  } else {
    // If the role's turn is not over after this, the answer did not do its work.
    chargeAgent(state, job, spent, { cause: "not-counted", comment: origin.comment, detail: "" });
    const byAgent = { ...origin, actor: { login: job.agent, bot: true } };
    answer(context, { form: "marker", name: marker.kind, origin: byAgent }, rule);
  }
}

/** Ends a job that gave no answer that counts. `failure` is null if none was wanted any more. */
export function finishAgentJob(
  context: StepContext,
  job: AgentJob,
  spent: Amount,
  failure: AgentFailure | null,
): void {
  chargeAgent(context.state, job, spent, failure);
  context.notices.push({ type: "agent-ended", job, failure });
}

function chargeAgent({ agents }: State, job: AgentJob, spent: Amount, failure: AgentFailure | null): void {
  agents.jobs = agents.jobs.filter((other) => other !== job);
  agents.spent = { minutes: agents.spent.minutes + spent.minutes, usd: agents.spent.usd + spent.usd };
  if (!failure) return;
  const before = agents.asked[job.role];
  const tries = before?.subject === job.subject ? before.tries + 1 : 1;
  agents.asked[job.role] = { subject: job.subject, tries, failure };
}

/**
 * A job that never reported is charged its run's duration and, if it costs money at all, its dollar limit.
 * One that the bot cancelled would have reported if its agent had started.
 */
export function presumedSpend({ claim, limit, isMetered, cancelledAt }: AgentJob, endedAt: number): Amount {
  if (!claim) return { minutes: 0, usd: 0 };
  const minutes = Math.min(limit.minutes, Math.max(0, endedAt - claim.at) / 60_000);
  return { minutes, usd: isMetered && cancelledAt === null ? limit.usd : 0 };
}
