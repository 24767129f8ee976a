import { agentOf } from "../../config/roles.ts";
import { type LoopName, NEXT_EXPERIMENTS } from "../../protocol/names.ts";
import { digest } from "../../protocol/text/digest.ts";
import { openQuestion } from "../campaigns/campaign.ts";
import { holdsJobsBack, type Policy, plannerOf } from "../policy.ts";
import { awaitedJudges, judgingLoop, openRound } from "../reviews/review-loop.ts";
import type { AgentJob } from "../state/agent-state.ts";
import type { State } from "../state/state.ts";
import { isDraftCurrent, isExperiment } from "../state/state-queries.ts";

export interface AgentTask {
  readonly role: string;
  readonly agent: string;
  /** Changes whenever the question does, so that an answer to an older one never counts. */
  readonly subject: string;
}

function failedRounds(state: State, ...loops: LoopName[]): number[] {
  return loops.map((loop) => state.loops[loop].past.filter(({ outcome }) => outcome === "fail").length);
}

/** For each role that is not a judge: what it would be working on, or false if it is not its turn. */
const AWAITED_FOR: Readonly<Record<string, (state: State) => unknown[] | false>> = {
  clarify: ({ status, clarify, text }) =>
    status === "proposed" &&
    clarify.verdict === null &&
    text.problems.length === 0 && [text.digest, clarify.comment],
  gate: ({ status, gate, text }) => status === "gate-pending" && gate === null && [text.digest],
  plan: ({ status, loops, plan, text, lastPlan, revision }) =>
    status === "planning" &&
    !loops.plan.current &&
    text.problems.length + (plan?.problems.length ?? 0) === 0 && [
      text.specDigest,
      lastPlan?.comment,
      revision?.comment,
    ],
  "experiment-implementation": (state) =>
    state.status === "implementing" &&
    state.approval !== null && [
      state.approval.event,
      state.jobs.length,
      failedRounds(state, "code-review", "tests"),
    ],
  interpretation: (state) =>
    state.status === "interpreting" &&
    !state.loops.interpretation.current && [
      state.attempt.results,
      state.revision?.comment,
      failedRounds(state, "interpretation", "final-review"),
    ],
  "follow-ups": ({ status, agents, followUps }) =>
    status === "done-experiment" && agents.owesProposals && !followUps && [],
  [NEXT_EXPERIMENTS]: (state) => openQuestion(state),
};

function judgesTurns(state: State, policy: Policy): [string, unknown[]][] {
  const loop = judgingLoop(state);
  const round = loop && openRound(state, loop);
  const awaitsDraft = loop === "final-review" && state.attempt.writeUp !== null && !isDraftCurrent(state);
  if (!loop || !round || awaitsDraft) return [];
  return awaitedJudges(state, policy, loop).map((role) => [role, [round.serial]]);
}

/** What the issue is waiting for agents to do. */
export function agentTasks(state: State, policy: Policy): AgentTask[] {
  const turns = [
    ...Object.entries(AWAITED_FOR).map(([role, subjectOf]) => [role, subjectOf(state)] as const),
    ...judgesTurns(state, policy),
  ];
  return turns.flatMap(([role, work]) => {
    const agent =
      role === "plan" && plannerOf(state, policy) !== "agent" ? null : agentOf(policy.config.roles, role);
    return agent && work ? { role, agent, subject: digest([agent, work]).slice(0, 12) } : [];
  });
}

export function jobFor(state: State, { role, subject }: AgentTask): AgentJob | undefined {
  return state.agents.jobs.find(
    (job) => job.role === role && job.subject === subject && job.cancelledAt === null,
  );
}

/** No runner has taken it in time, or its run seems stuck. */
export function isLate(job: AgentJob): boolean {
  return job.isOverdue && (!job.claim || job.labels.length > 0);
}

/** The jobs whose answers would count. */
export function dueAgentJobs(state: State, policy: Policy): AgentJob[] {
  return state.agents.jobs.length === 0
    ? []
    : agentTasks(state, policy).flatMap((task) => jobFor(state, task) ?? []);
}

/** The jobs that may be dispatched and claimed. */
export function wantedAgentJobs(state: State, policy: Policy): AgentJob[] {
  return holdsJobsBack(state, policy) ? [] : dueAgentJobs(state, policy);
}

/** The kind of the one marker that a role's job owes. */
export function owedKind(state: State, role: string): string {
  return role === "experiment-implementation" && !isExperiment(state) ? "results" : role;
}
