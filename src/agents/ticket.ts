import { agentNamed } from "../config/agents.ts";
import { isReconciler } from "../config/roles.ts";
import { Links } from "../messages/text/format.ts";
import { owedKind } from "../pipeline/agents/agent-tasks.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { judgingLoop, openRound } from "../pipeline/reviews/review-loop.ts";
import { findingsOf } from "../pipeline/reviews/round-findings.ts";
import { workingRef } from "../pipeline/reviews/submissions.ts";
import type { AgentJob } from "../pipeline/state/agent-state.ts";
import { defaultBranchOf } from "../protocol/names.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { findSpec } from "../protocol/spec/find-spec.ts";
import type { AnswerContext } from "./answer-context.ts";
import type { Ticket } from "./handover.ts";

const IMPLEMENTER = "experiment-implementation";

/** Pins everything about a claimed job that the agent must have no say in. */
export function ticketFor(folded: Folded, job: AgentJob, repository: string): Ticket {
  const { state, policy } = folded;
  const agent = agentNamed(policy.config.agents, job.agent);
  const trusted = policy.facts.ref("HEAD")?.commit;
  if (!agent || !trusted) throw new Error(`The default branch does not define the agent ${job.agent}.`);
  const named = state.plan?.spec?.base;
  const base = (named && policy.facts.ref(named)?.commit) || trusted;
  // Where the work has moved to another branch, the next commit must still follow on from this one.
  const replaced =
    job.role === IMPLEMENTER ? policy.facts.ref(defaultBranchOf(state.issue))?.commit : undefined;
  return {
    repository,
    issue: state.issue,
    job: job.id,
    app: policy.app.login,
    name: job.agent,
    agent,
    limit: job.limit,
    context: contextOf(folded, job.role),
    commits: { work: workOf(folded, job.role) ?? base, base, trusted, replaced },
    branch: job.role === IMPLEMENTER ? defaultBranchOf(state.issue) : null,
  };
}

function workOf({ issue, state, policy: { facts } }: Folded, role: string): string | undefined {
  if (role === IMPLEMENTER) {
    const working = facts.ref(workingRef(state));
    // It commits only to the issue's own branch, and carries on from there unless the work is on another.
    const isElsewhere = working !== null && !working.onDefaultBranch;
    return (isElsewhere ? working : (facts.ref(defaultBranchOf(state.issue)) ?? working))?.commit;
  }
  const pinned = openRound(state, "code-review")?.commit ?? state.cleared?.commit ?? state.plan?.commit;
  if (pinned || state.plan) return pinned ?? undefined;
  const found = findSpec(issue.body);
  return facts.ref((found?.ok && found.value.spec.ref) || defaultBranchOf(state.issue))?.commit;
}

function contextOf({ issue, state, policy }: Folded, role: string): AnswerContext {
  const loop = judgingLoop(state);
  const round = loop && isReconciler(role) ? openRound(state, loop) : null;
  const reviews = (round?.verdicts ?? [])
    .filter((verdict) => familyOf(verdict.role) === familyOf(role))
    .map((verdict) => ({
      ...verdict,
      ids: findingsOf(issue, { verdicts: [verdict] }).raised.map(({ id }) => id),
    }));
  return {
    role,
    kind: owedKind(state, role),
    repositoryUrl: new Links(issue.url).repository,
    pools: Object.keys(policy.config.runners),
    stores: Object.keys(policy.config.stores),
    shapes: Object.keys(policy.config.shapes),
    raised: [...new Set(reviews.flatMap(({ ids }) => ids))],
    hasLooseObjections: reviews.some(({ passed, ids }) => !passed && ids.length === 0),
  };
}
