import { type Command, hoursIn, type Verb } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import { resumeCampaign } from "../campaigns/campaign.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { barredFromApproving } from "../plans/approval.ts";
import { type Awaited, blockOf, type CommandRule, type Wait } from "../requests/command-rule.ts";
import { extensionToResume, hoursLeft, makesLarge } from "../runs/budget.ts";
import type { State } from "../state/state.ts";
import { budgetOf, effectiveStatus, stoppedBy } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

export const extend: CommandRule = {
  usage: "extend H",
  when: "after approval",
  effect: "Adds H GPU-hours, and resumes a run or campaign that its budget stopped.",
  impact: "changes",
  offered: canExtend,
  awaited: (wait) => awaitedExtension(wait, "extend"),
  forms: () => [{ words: "extend", takes: "H" }],
  hint: () => "`extend H`, where H is the GPU-hours to add, as in `extend 2`",
  run,
};

function canExtend(state: State): boolean {
  return state.approval !== null && !isFinal(state.status);
}

export function awaitedExtension(wait: Wait, verb: Verb): Awaited | null {
  const { state } = wait;
  if (blockOf(wait) && stoppedBy(state) === "budget" && extensionToResume(state).verb === verb)
    return "usual";
  // A job asks for more hours itself, once it has used those that were approved.
  return effectiveStatus(state) === "running" ? "implied" : null;
}

/** More hours are an approval too, and only those who may approve can give them. */
function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  if (!canExtend(state)) return isFinal(state.status) ? wrongStatus(context) : { code: "no-approval" };
  const [amount = ""] = command.args.split(/:|, /, 1);
  const more = hoursIn(amount.trim());
  if (!more) return { code: "bad-arguments", usage: `the GPU-hours to add, as in \`${command.verb} 2\`` };
  const barred = barredFromApproving(context, origin.actor.login);
  if (barred) return barred;
  if (state.closed) return { code: "closed" };
  if (command.verb === "extend" && makesLarge(budgetOf(state).approved, more))
    return { code: "needs-extend-large", more, gpuHours: budgetOf(state).approved + more };
  state.run.extension += more;
  noteDeviation(context, "extension", origin.comment, `${more} GPU-hours`);
  context.notices.push({ type: "extended", more });
  if (stoppedBy(state) === "budget" && hoursLeft(state) > 0) moveTo(context, "running");
  resumeCampaign(context);
  return null;
}
