import { stopCampaign } from "../campaigns/campaign.ts";
import { asked, blockOf, type CommandRule } from "../requests/command-rule.ts";
import { cancelJobs } from "../runs/jobs.ts";
import { moveTo, wrongStatus } from "../step-context.ts";

export const archive: CommandRule = {
  usage: "archive",
  when: "any time",
  effect: "Cancels the job and ends the issue at `archived`.",
  impact: "destroys",
  offered: ({ status }) => status !== "archived",
  awaited: (wait) => {
    const reason = blockOf(wait)?.reason;
    if (asked(wait, "override-gate") || (reason && reason !== "unknown-pool")) return "alternative";
    return wait.state.block ? "implied" : null;
  },
  forms: () => [{ words: "archive" }],
  allowedWhilePaused: true,
  run: (context) => {
    if (context.state.status === "archived") return wrongStatus(context);
    cancelJobs(context);
    stopCampaign(context);
    context.state.deferred = { plan: null, implementation: null };
    moveTo(context, "archived");
    return null;
  },
};
