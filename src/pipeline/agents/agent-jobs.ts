import { agentNamed } from "../../config/agents.ts";
import { isFinal } from "../../protocol/names.ts";
import { familyOf, REVIEWER_ROLES } from "../../protocol/reviews/verdicts.ts";
import { sameActor } from "../history/timeline.ts";
import { pauseOf } from "../policy.ts";
import {
  dispensableJudges,
  isExtraJudge,
  judgingLoop,
  markAbsent,
  openRound,
} from "../reviews/review-loop.ts";
import { jobId } from "../runs/jobs.ts";
import { type AgentFailure, type Amount, agentJobSchema } from "../state/agent-state.ts";
import type { Block, State } from "../state/state.ts";
import { advance } from "../status-table.ts";
import { block, type StepContext } from "../step-context.ts";
import { type AgentTask, agentTasks, dueAgentJobs, jobFor } from "./agent-tasks.ts";

/** For the checkout, and for installing the program. */
const SETUP_MINUTES = 20;
/** A call with less than this share of its usual limit would only be cut off. */
const USEFUL_SHARE = 0.1;

/**
 * Cancels the agent jobs that are no longer needed, and asks for those that are. It comes after all
 * else that a reconcile has to say, so no job is wanted for a turn that is already over.
 */
export function scheduleAgentJobs(context: StepContext): void {
  const { state, policy } = context;
  goOnWithoutAbsentees(context);
  const due = dueAgentJobs(state, policy);
  for (const job of state.agents.jobs) {
    if (job.cancelledAt !== null || job.orphan || due.includes(job)) continue;
    job.cancelledAt = policy.now;
    context.notices.push({ type: "agent-cancelled", job });
  }
  const unscheduled = agentTasks(state, policy).filter((task) => !jobFor(state, task));
  if (unscheduled.length === 0 || pauseOf(state, policy) || !hasLeave(context)) return;
  const [obstacle] = unscheduled.flatMap((task) => scheduleJob(context, task) ?? []);
  // A block would throw away the answers of those still at work.
  if (!obstacle || dueAgentJobs(state, policy).length > 0) return;
  if (!isFinal(state.status)) {
    block(context, obstacle);
    return;
  }
  state.agents.owesProposals = false;
  context.notices.push({ type: "no-proposals", block: obstacle });
}

/** Why the task's agent is not asked again. A reviewer gets a second job, and so does anyone whose runner failed. */
export function finalFailure(state: State, { role, subject }: AgentTask): AgentFailure | null {
  const asked = state.agents.asked[role];
  if (asked?.subject !== subject) return null;
  const { cause } = asked.failure;
  const isReviewer = REVIEWER_ROLES.some((family) => family === familyOf(role));
  const isRetried = isReviewer
    ? cause !== "refused" && cause !== "cancelled"
    : ["lost", "never-started", "not-counted"].includes(cause);
  return isRetried && asked.tries < 2 ? null : asked.failure;
}

function goOnWithoutAbsentees(context: StepContext): void {
  const { state, policy } = context;
  const loop = judgingLoop(state);
  const round = loop && openRound(state, loop);
  if (!loop || !round) return;
  const dispensable = dispensableJudges(state, policy, loop);
  for (const task of agentTasks(state, policy)) {
    if (dispensable.includes(task.role) && finalFailure(state, task)) markAbsent(round, task.role);
  }
  advance(context);
}

function hasLeave({ state, policy, issue, notices }: StepContext): boolean {
  if (state.agents.leave !== "unasked") return state.agents.leave === "given";
  const { author } = issue;
  // The bot files an issue only when a writer says `create`, or for a campaign that a writer approved.
  if (state.approval?.isInherited) return true;
  if (author.bot ? sameActor(author, policy.app) : policy.facts.isWriter(author.login)) return true;
  state.agents.leave = "needed";
  notices.push({ type: "agents-wait" });
  return false;
}

/** Wants a job for the task, or says what stands in the way. */
function scheduleJob(context: StepContext, task: AgentTask): Block | null {
  const { state, policy } = context;
  const { agents, status: from } = state;
  const failure = finalFailure(state, task);
  if (failure) {
    const canBeAbsent = isExtraJudge(state, policy, task.role);
    return canBeAbsent ? null : { reason: "agent", from, role: task.role, agent: task.agent, failure };
  }
  const agent = agentNamed(policy.config.agents, task.agent);
  if (!agent) return null;
  const { agent_call, agent_issue } = policy.config.budget;
  const usual = { minutes: agent.minutes ?? agent_call.minutes, usd: agent.usd ?? agent_call.usd };
  const limit = agents.hasExtraCall ? usual : affordable(state, usual, agent_issue);
  if (!limit) return agents.jobs.length > 0 ? null : { reason: "agent-budget", from };
  agents.hasExtraCall = false;
  const job = agentJobSchema.parse({
    ...task,
    id: jobId(state, `a${++agents.calls}`),
    wantedAt: policy.now,
    labels: agent.labels,
    timeoutMinutes: Math.ceil(limit.minutes) + SETUP_MINUTES,
    limit,
    isMetered: agent.program !== undefined,
  });
  agents.jobs.push(job);
  context.notices.push({ type: "agent-wanted", job });
  return null;
}

/** Every job in flight may yet use all of its limit. Rather than be cut short for that, a call waits for them. */
function affordable({ agents }: State, usual: Amount, budget: Amount): Amount | null {
  const [minutes, usd] = (["minutes", "usd"] as const).map((unit) => {
    const left = agents.jobs.reduce((rest, job) => rest - job.limit[unit], budget[unit] - agents.spent[unit]);
    const least = agents.jobs.length > 0 ? usual[unit] : USEFUL_SHARE * Math.min(usual[unit], budget[unit]);
    return left >= least ? Math.min(left, usual[unit]) : null;
  });
  return minutes && usd ? { minutes, usd } : null;
}
