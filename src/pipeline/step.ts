import { isFinal } from "../protocol/names.ts";
import { plainCopy } from "../protocol/text/plain-copy.ts";
import { staffAgents } from "./agents/agent-jobs.ts";
import { onLabel } from "./commands/label-requests.ts";
import { listeningOf, onReply, wouldHear } from "./commands/replies.ts";
import { onCommand } from "./commands/requests.ts";
import type { Event, IssueText } from "./events.ts";
import { adopt } from "./history/adoption.ts";
import { waive } from "./history/waiver.ts";
import { onMarker } from "./marker-table.ts";
import type { Notice } from "./notices.ts";
import { recheckPolicy } from "./plans/approval.ts";
import { observeOpenness, observeText } from "./plans/issue-changes.ts";
import { observePlanText } from "./plans/plans.ts";
import type { Policy } from "./policy.ts";
import { finishChore } from "./publishing/chores.ts";
import { observeDraft } from "./publishing/drafts.ts";
import { watchPods } from "./rentals/pod-watch.ts";
import { observeChecks } from "./reviews/checks.ts";
import { openRound } from "./reviews/review-loop.ts";
import { noteBranchAhead } from "./reviews/submissions.ts";
import { admit } from "./runs/queue.ts";
import { observeRefusedDispatch, observeRun, observeSilence } from "./runs/run-watch.ts";
import type { State } from "./state/state.ts";
import { advance } from "./status-table.ts";
import type { Turn } from "./step-context.ts";

export interface Stepped {
  readonly state: State;
  readonly outcome: readonly Notice[];
}

/** The only rule function. It changes none of its arguments. */
export function step(state: State, event: Event, policy: Policy, issue: IssueText): Stepped {
  if (event.type === "reply" && !wouldHear(listeningOf(state), event.firstWords))
    return { state, outcome: [] };
  const turn: Turn = { state: plainCopy(state), policy, issue, notices: [] };
  apply(turn, event);
  advance(turn);
  return { state: turn.state, outcome: turn.notices };
}

function apply(turn: Turn, event: Event): void {
  const { state } = turn;
  switch (event.type) {
    case "command":
      onCommand(turn, event);
      break;
    case "marker":
      onMarker(turn, event);
      break;
    case "label":
      onLabel(turn, event);
      break;
    case "reply":
      onReply(turn, event);
      break;
    case "openness":
      observeOpenness(turn, event.closed);
      break;
    case "text":
      observeText(turn);
      break;
    case "plan-text":
      observePlanText(turn, event.plan);
      break;
    case "run":
      observeRun(turn, event.job);
      break;
    case "admission":
      admit(turn, event.job);
      break;
    case "agents":
      staffAgents(turn);
      break;
    case "pods":
      watchPods(turn);
      break;
    case "branch":
      if (state.status === "code-reviewing") noteBranchAhead(turn, openRound(state, "code-review"));
      else if (state.pull && !isFinal(state.status) && state.status !== "implementing")
        noteBranchAhead(turn, state.cleared);
      break;
    case "checks":
      observeChecks(turn);
      break;
    case "draft":
      observeDraft(turn);
      break;
    case "silence":
      observeSilence(turn);
      break;
    case "chore-done":
      finishChore(turn, event.chore, event.result);
      break;
    case "dispatch-refused":
      observeRefusedDispatch(turn, event.job, event.reason);
      break;
    case "adoption":
      adopt(turn, event.status, event.plan);
      break;
    case "damage":
      state.held = event.at;
      turn.notices.push({ type: "held" });
      break;
    case "waiver":
      waive(turn, event.to);
      break;
    case "approval-unproven":
      if (state.approval) state.approval.lapsed = true;
      break;
    case "policy-check":
      recheckPolicy(turn);
      break;
    case "card-deleted":
      turn.notices.push({ type: "card-replaced" });
      break;
    default:
      event satisfies never;
  }
}
