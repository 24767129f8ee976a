import { isLate } from "../../pipeline/agents/agent-tasks.ts";
import type { NextAction } from "../../pipeline/next-actions.ts";
import type { Policy } from "../../pipeline/policy.ts";
import type { AgentFailure, AgentJob, Amount } from "../../pipeline/state/agent-state.ts";
import type { State } from "../../pipeline/state/state.ts";
import { AGENT_WORKFLOW_FILE, CONFIG_PATH } from "../../protocol/names.ts";
import { code } from "../text/escape.ts";
import { count, dollars, type Fact, type Links } from "../text/format.ts";

// What the bot says about agents.

function minutes(amount: number): string {
  return Number(amount.toFixed(amount < 1 ? 2 : 1)).toLocaleString("en-US");
}

export function describeAmount(amount: Amount): string {
  return `${minutes(amount.minutes)} min and ${dollars(amount.usd)}`;
}

export function who({ agent, role }: { readonly agent: string; readonly role: string }): string {
  return `${code(agent)} as ${code(role)}`;
}

export function spendFact({ agents: { spent, calls } }: State, { config, configProblems }: Policy): Fact {
  const budget = config.budget.agent_issue;
  const amounts =
    configProblems.length > 0
      ? describeAmount(spent)
      : `${dollars(spent.usd)} of ${dollars(budget.usd)} and ${minutes(spent.minutes)} of ${minutes(budget.minutes)} min`;
  return { name: "Agents", value: `${amounts}, in ${count(calls, "call")}` };
}

export const FAILURE_WORDS: Readonly<Record<AgentFailure["cause"], string>> = {
  setup: "could not be started",
  crashed: "failed",
  time: "reached its time limit",
  dollars: "reached its dollar limit",
  invalid: "gave no answer that could be used",
  commit: "made changes that could not be committed",
  cancelled: "was cancelled",
  lost: "ended without a report",
  "never-started": "never started. Check the workflow's log, and that its runner is online",
  "timed-out": "reached its job's time limit",
  refused: `could not be dispatched. Check that \`.github/workflows/${AGENT_WORKFLOW_FILE}\` is on the default branch`,
  "not-counted": "answered, and that did not move the issue on",
};

export function describeAgentFailure(
  job: Pick<AgentJob, "agent" | "role">,
  { cause, comment, detail }: AgentFailure,
  links: Links,
): string {
  const more = comment ? links.comment(comment, "details") : detail && code(detail, 300);
  return `${who(job)} ${FAILURE_WORDS[cause]}${more && ` (${more})`}.`;
}

export const OUT_OF_BUDGET = "The agents have used up this issue's budget of time or dollars.";

export function howToUnblockAgent(isBudget: boolean): string {
  const again = isBudget
    ? `to allow one more call, or raises \`budget.agent_issue\` in \`${CONFIG_PATH}\` first`
    : "to ask it again";
  return `a writer comments \`retry\` ${again}. A writer can also do the role's work and post it, or say \`archive\`.`;
}

export function describeAgentAction(
  action: NextAction & { do: "agent" | "allow-agents" },
  links: Links,
): string {
  if (action.do === "allow-agents")
    return "a writer comments `retry` to let agents work on this issue. They are shown only what writers wrote, so quote anything else that they need.";
  const { task, job } = action;
  if (action.afterFailure === "go-on") return `${who(task)} has failed, so the round is decided without it.`;
  if (action.afterFailure === "block")
    return `${who(task)} has failed, and a writer can comment \`retry\` to ask it again.`;
  if (!job) return `${who(task)} starts once the jobs before it have ended.`;
  const stop = "Nobody needs to act.";
  if (job.claim && !isLate(job)) return `${who(task)} is working, in ${links.run(job.claim.run)}. ${stop}`;
  const runner =
    job.labels.length > 0 ? `a runner labelled ${code(job.labels.join(", "))}` : "the helper runner";
  return isLate(job)
    ? `${who(task)} is still waiting for ${runner}, or its run is stuck. A writer checks that one is online, or says \`abort\`.`
    : `${who(task)} starts on ${runner}. ${stop}`;
}
