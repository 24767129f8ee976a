import type { Command, Verb } from "../../protocol/comments/commands.ts";
import type { Origin } from "../events.ts";
import { isAtOrAfter } from "../history/timeline.ts";
import type { Refusal } from "../notices.ts";
import { approvalCommands, barredFromApproving, canApprove, grant } from "../plans/approval.ts";
import {
  type Awaited,
  anyOf,
  asked,
  type CommandRule,
  type Form,
  type Wait,
} from "../requests/command-rule.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus, isExperiment, liveJob, sizeOfHours } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

export const approve: CommandRule = {
  usage: "approve [variant]",
  when: "`plan-pending`; when blocked, to switch variant",
  effect: "Approves the plan, unless it is large.",
  impact: "changes",
  offered: canApprove,
  awaited: (wait) => awaitedApproval(wait, "approve"),
  forms: (state) => approvalForms(state, "approve"),
  hint: (state) => anyOf(approvalCommands(state)),
  run,
};

export function awaitedApproval(wait: Wait, verb: Verb): Awaited {
  return asked(wait, "approve") && approvalForms(wait.state, verb).length > 0 ? "usual" : "implied";
}

export function approvalForms(state: State, verb: Verb): Form[] {
  return approvalCommands(state)
    .filter((words) => words.split(" ")[0] === verb)
    .map((words) => ({ words }));
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  const { plan } = state;
  if (!canApprove(state) || !plan) return wrongStatus(context);
  const barred = barredFromApproving(context, origin.actor.login);
  if (barred) return barred;
  if (state.closed) return { code: "closed" };
  if (liveJob(state)) return { code: "job-running" };
  if (!isAtOrAfter(origin.seen, plan.shownIn)) return { code: "plan-changed" };
  const said = /^([\w-]+)(:.*)?$/.exec(command.args)?.[1];
  const variant = plan.variants.find(({ name }) => name.toLowerCase() === said?.toLowerCase());
  if (!variant && said && !command.remark) return { code: "unknown-variant", name: said };
  if (!variant && plan.variants.length > 0)
    return { code: "variant-required", names: plan.variants.map(({ name }) => name) };
  // Approving the same thing again would only be a way to restart the counts.
  if (state.approval && state.approval.variant === variant?.name) return wrongStatus(context);
  const { gpuHours } = variant ?? plan;
  if (command.verb === "approve" && sizeOfHours(state, gpuHours) === "large")
    return { code: "needs-approve-large", gpuHours };
  if (state.approval && variant) noteDeviation(context, "re-scope", origin.comment, variant.name);
  // A variant on the same ref keeps the code where it has got to: the plan's commit may be the one before a fix.
  const keepsCode = state.approval !== null && variant?.ref === plan.ref;
  const cleared = ["implementing", "code-reviewing"].includes(effectiveStatus(state)) ? null : state.cleared;
  const { hotFixLines } = state;
  grant(context, plan, variant, { by: origin.actor.login, event: origin.id });
  if (keepsCode) Object.assign(state, { cleared, hotFixLines });
  moveTo(context, !keepsCode ? "approved" : cleared && isExperiment(state) ? "running" : "implementing");
  return null;
}
