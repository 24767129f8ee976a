import { modeOf } from "../config/roles.ts";
import { isFinal, type LoopName } from "../protocol/names.ts";
import type { Problem } from "../protocol/text/problems.ts";
import { finalFailure } from "./agents/agent-jobs.ts";
import { type AgentTask, agentTasks, jobFor } from "./agents/agent-tasks.ts";
import { isUnderWay } from "./campaigns/ledger-queries.ts";
import { owedFilings } from "./campaigns/proposals.ts";
import { canAccept } from "./commands/accept.ts";
import { approvalCommands } from "./plans/approval.ts";
import { type Policy, pauseOf, plannerOf } from "./policy.ts";
import { unfiledProposals } from "./publishing/follow-ups.ts";
import { discardable, isReleased, type RentedJob, rentedJobs } from "./rentals/pod-queries.ts";
import {
  awaitedJudges,
  dispensableJudges,
  isExtraJudge,
  judgingLoop,
  openRound,
} from "./reviews/review-loop.ts";
import { workingRef } from "./reviews/submissions.ts";
import type { Place } from "./runs/queue.ts";
import type { AgentJob } from "./state/agent-state.ts";
import type { Ledger } from "./state/campaign-state.ts";
import type { Block, Job, Round, State } from "./state/state.ts";
import { isDraftCurrent, liveJobs, specToRun } from "./state/state-queries.ts";

export type CampaignAction =
  "wait-for-hours" | "leave-campaign" | "wait-for-experiments" | "help-experiments" | "add-experiments";

/** What the issue is waiting for. The card, `/help` and every answer say it from this one list. */
export type NextAction =
  | { readonly do: "fix-config" | "fix-spec" | "fix-plan"; readonly problems: readonly Problem[] }
  | {
      readonly do: "lift-hold" | "reopen" | "override-gate" | "promote" | "wait-for-old-run" | "edit-or-plan";
    }
  | { readonly do: "answer"; readonly question: string | null; readonly hearsOnlyWriters: boolean }
  | { readonly do: "label-type"; readonly question: string | null }
  | { readonly do: "post"; readonly kind: string }
  | {
      readonly do: "judge";
      readonly role: string;
      readonly loop: LoopName;
      readonly round: Round;
      readonly dispensable: boolean;
    }
  | { readonly do: "approve"; readonly commands: readonly string[] }
  | { readonly do: "start-checks" | "wait-for-checks"; readonly commit: string; readonly isHeld: boolean }
  | { readonly do: "revise-write-up"; readonly draft: number; readonly canAccept: boolean }
  | { readonly do: "create"; readonly indexes: readonly number[] }
  | { readonly do: "implement"; readonly ref: string }
  | { readonly do: "run"; readonly job: Job; readonly place: Place | null }
  | {
      readonly do: "agent";
      readonly task: AgentTask;
      readonly job: AgentJob | null /** What follows, if its agent has failed for good. */;
      readonly afterFailure: "go-on" | "block" | null;
    }
  | { readonly do: "allow-agents" }
  | { readonly do: CampaignAction }
  | { readonly do: "discard" | "release"; readonly job: RentedJob }
  | { readonly do: "unblock"; readonly block: Block };

/** One reaper may fail by chance. When the next has too, a person must look. */
const REAPERS_TRUSTED = 2;

export function nextActions(state: State, policy: Policy): NextAction[] {
  const machines = rentedJobs(state).flatMap((job): NextAction[] => {
    if (!isReleased(job.pod)) return job.pod.tries > REAPERS_TRUSTED ? [{ do: "release", job }] : [];
    return discardable(state).includes(job) ? [{ do: "discard", job }] : [];
  });
  return [...awaitedSteps(state, policy), ...machines];
}

function awaitedSteps(state: State, policy: Policy): NextAction[] {
  if (isFinal(state.status)) {
    const indexes = unfiledProposals(state);
    if (state.held) return [{ do: "lift-hold" }];
    return indexes.length > 0
      ? [{ do: "create", indexes }]
      : awaitedAgents(state, policy).filter(() => !pauseOf(state, policy));
  }
  const jobs = awaitedJobs(state, policy);
  const running = jobs.filter(({ job }) => job.claim);
  const pause = pauseOf(state, policy);
  if (policy.configProblems.length > 0)
    return [{ do: "fix-config", problems: policy.configProblems }, ...running];
  if (pause === "history-damaged") return [{ do: "lift-hold" }, ...running];
  if (pause === "closed" && state.status !== "awaiting-promotion")
    return jobs.length > 0 ? jobs : [{ do: "reopen" }];
  if (state.block) return [{ do: "unblock", block: state.block }, ...running];
  if (jobs.length > 0 && (state.status === "running" || state.status === "uploading")) return jobs;
  const { request, misfit } = state.membership ?? {};
  if (request || misfit === "just-filed") return [{ do: "wait-for-hours" }];
  if (misfit && state.status === "running") return [{ do: "leave-campaign" }];
  const reviews = awaitedReviews(state, policy).filter(
    (action) => action.do !== "judge" || modeOf(policy.config.roles, action.role) !== "agent",
  );
  const awaited = [...reviews, ...awaitedAgents(state, policy)];
  if (state.ledger && state.status === "running") return awaitedByCampaign(state, state.ledger, awaited);
  return awaited.length > 0 ? awaited : [awaitedWork(state, policy)];
}

function awaitedByCampaign(state: State, { entries, ending }: Ledger, agents: NextAction[]): NextAction[] {
  const started = entries.filter(({ stage }) => stage === "running" || stage === "preparing");
  const isStuck = started.length > 0 && started.every(({ awaitsPerson }) => awaitsPerson);
  if (isStuck) return [...agents, { do: "help-experiments" }];
  if (agents.length > 0) return agents;
  if (ending || entries.some(isUnderWay) || owedFilings(state).length > 0)
    return [{ do: "wait-for-experiments" }];
  return [{ do: "add-experiments" }];
}

function awaitedAgents(state: State, policy: Policy): NextAction[] {
  const tasks = agentTasks(state, policy);
  if (tasks.length > 0 && state.agents.leave === "needed") return [{ do: "allow-agents" }];
  return tasks.map((task) => ({
    do: "agent",
    task,
    job: jobFor(state, task) ?? null,
    afterFailure: finalFailure(state, task) && (isExtraJudge(state, policy, task.role) ? "go-on" : "block"),
  }));
}

/** One job of each standing speaks for the machines that share it. */
function awaitedJobs(state: State, policy: Policy): (NextAction & { do: "run" })[] {
  const jobs = liveJobs(state);
  const standing = (job: Job): string => (job.waits ? "waits" : job.claim ? "works" : "is dispatched");
  return jobs
    .filter((job) => jobs.find((other) => standing(other) === standing(job)) === job)
    .map((job) => ({ do: "run", job, place: job.waits ? policy.facts.place(job) : null }));
}

function awaitedReviews(state: State, policy: Policy): NextAction[] {
  const loop = judgingLoop(state);
  const round = loop && openRound(state, loop);
  if (!loop || !round) return [];
  if (
    loop === "tests" &&
    state.checks &&
    round.commit &&
    awaitedJudges(state, policy, loop).includes("test-verdict")
  ) {
    const isHeld = state.checks === "held";
    return [
      { do: state.checks === "pending" ? "wait-for-checks" : "start-checks", commit: round.commit, isHeld },
    ];
  }
  const extras = dispensableJudges(state, policy, loop);
  return awaitedJudges(state, policy, loop).map((role) => ({
    do: "judge",
    role,
    loop,
    round,
    dispensable: extras.includes(role),
  }));
}

function awaitedAnswer(state: State, policy: Policy): NextAction {
  const question = state.clarify.comment;
  const mode = modeOf(policy.config.roles, "clarify");
  // The built-in clarifier asks for a type, which no reply can give.
  if (mode === "builtin" && state.type === null) return { do: "label-type", question };
  return { do: "answer", question, hearsOnlyWriters: mode === "agent" };
}

function awaitedWork(state: State, policy: Policy): NextAction {
  switch (state.status) {
    case "proposed":
      if (state.text.problems.length > 0) return { do: "fix-spec", problems: state.text.problems };
      return state.clarify.verdict === "blocking"
        ? awaitedAnswer(state, policy)
        : { do: "post", kind: "clarify" };
    case "gate-pending":
      return state.gate ? { do: "override-gate" } : { do: "post", kind: "gate" };
    case "planning":
      if (state.plan?.problems.length && !(state.plan.specFromIssue && state.text.problems.length > 0))
        return { do: "fix-plan", problems: state.plan.problems };
      if (state.text.problems.length > 0) return { do: "fix-spec", problems: state.text.problems };
      return plannerOf(state, policy) === "manual" ? { do: "post", kind: "plan" } : { do: "edit-or-plan" };
    case "plan-pending":
      return { do: "approve", commands: approvalCommands(state) };
    case "running":
    case "uploading":
      if (specToRun(state)) return { do: "wait-for-old-run" };
      return { do: "post", kind: state.status === "running" ? "results" : "upload-verification" };
    case "interpreting":
      if (!state.draft || !isDraftCurrent(state)) return { do: "post", kind: "interpretation" };
      return { do: "revise-write-up", draft: state.draft.number, canAccept: canAccept(state) };
    case "awaiting-promotion":
      return { do: "promote" };
    default:
      return { do: "implement", ref: workingRef(state) };
  }
}
