import { isFinal } from "../../protocol/names.ts";
import { isLate } from "../agents/agent-tasks.ts";
import { stopCampaign } from "../campaigns/campaign.ts";
import type { NextAction } from "../next-actions.ts";
import type { Refusal } from "../notices.ts";
import { asked, type CommandRule } from "../requests/command-rule.ts";
import { cancelJobs } from "../runs/jobs.ts";
import { block, type StepContext, wrongStatus } from "../step-context.ts";

export const abort: CommandRule = {
  usage: "abort",
  when: "until done",
  effect: "Cancels the job, or all of a campaign's, and blocks the issue.",
  impact: "destroys",
  offered: ({ status }) => !isFinal(status),
  awaited: (wait) =>
    asked(wait, "run", "wait-for-old-run", "wait-for-experiments", "help-experiments") ||
    wait.actions.some(isLateAgent)
      ? "alternative"
      : null,
  forms: () => [{ words: "abort" }],
  allowedWhilePaused: true,
  run,
};

function isLateAgent(action: NextAction): boolean {
  return action.do === "agent" && action.afterFailure === null && action.job !== null && isLate(action.job);
}

function run(context: StepContext): Refusal | null {
  const { state } = context;
  if (isFinal(state.status)) return wrongStatus(context);
  cancelJobs(context);
  stopCampaign(context);
  // An earlier block stands, or `abort` and `retry` would be a way around a cap.
  if (!state.block) block(context, { reason: "abort", from: state.status });
  return null;
}
