import { isFinal } from "../protocol/names.ts";
import { plainCopy } from "../protocol/text/plain-copy.ts";
import { scheduleAgentJobs } from "./agents/agent-jobs.ts";
import { runCampaign } from "./campaigns/campaign.ts";
import { followCampaign, heedStop, voidReservation } from "./campaigns/membership.ts";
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
import { onLabel } from "./requests/labels.ts";
import { awaitedReplies, isRelevant, onReply } from "./requests/replies.ts";
import { onCommand } from "./requests/requests.ts";
import { observeChecks } from "./reviews/checks.ts";
import { openRound } from "./reviews/review-loop.ts";
import { noteBranchAhead } from "./reviews/submissions.ts";
import { admit } from "./runs/queue.ts";
import { observeRefusedDispatch, observeRun, observeSilence } from "./runs/run-watch.ts";
import type { State } from "./state/state.ts";
import { advance } from "./status-table.ts";
import type { StepContext } from "./step-context.ts";

export interface Stepped {
  readonly state: State;
  readonly outcome: readonly Notice[];
  readonly isFromOutsider?: true;
}

/** The only rule function. It changes none of its arguments. */
export function step(state: State, event: Event, policy: Policy, issue: IssueText): Stepped {
  if (event.type === "reply" && !isRelevant(awaitedReplies(state, policy), event))
    return { state, outcome: [] };
  const context: StepContext = { state: plainCopy(state), policy, issue, notices: [] };
  apply(context, event);
  advance(context);
  return { state: context.state, outcome: context.notices, isFromOutsider: context.isFromOutsider };
}

function apply(context: StepContext, event: Event): void {
  const { state } = context;
  switch (event.type) {
    case "command":
      onCommand(context, event);
      break;
    case "marker":
      onMarker(context, event);
      break;
    case "label":
      onLabel(context, event);
      break;
    case "reply":
      onReply(context, event);
      break;
    case "openness":
      observeOpenness(context, event.closed);
      break;
    case "text":
      observeText(context);
      break;
    case "plan-text":
      observePlanText(context, event.plan);
      break;
    case "run":
      observeRun(context, event.job, event.lastProgress ?? null);
      break;
    case "admission":
      admit(context, event.job);
      break;
    case "agents":
      scheduleAgentJobs(context);
      break;
    case "campaign":
      runCampaign(context);
      followCampaign(context);
      break;
    case "campaign-stop":
      heedStop(context);
      break;
    case "pods":
      watchPods(context);
      break;
    case "branch":
      if (state.status === "code-reviewing") noteBranchAhead(context, openRound(state, "code-review"));
      else if (state.pull && !isFinal(state.status) && state.status !== "implementing")
        noteBranchAhead(context, state.cleared);
      break;
    case "checks":
      observeChecks(context);
      break;
    case "draft":
      observeDraft(context);
      break;
    case "silence":
      observeSilence(context);
      break;
    case "chore-done":
      finishChore(context, event.chore, event.result);
      break;
    case "dispatch-refused":
      observeRefusedDispatch(context, event.job, event.reason);
      break;
    case "adoption":
      adopt(context, event.status, event.plan);
      break;
    case "damage":
      state.held = event.at;
      voidReservation(state);
      context.notices.push({ type: "held" });
      break;
    case "waiver":
      waive(context, event.to);
      break;
    case "approval-unproven":
      if (state.approval) state.approval.lapsed = true;
      break;
    case "policy-check":
      recheckPolicy(context);
      break;
    case "card-deleted":
      context.notices.push({ type: "card-replaced" });
      break;
    default:
      event satisfies never;
  }
}
