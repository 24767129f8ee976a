import { type Command, typedName } from "../../protocol/comments/commands.ts";
import { COMMANDS } from "../commands/index.ts";
import type { CommandEvent, Origin } from "../events.ts";
import type { Refusal, Request } from "../notices.ts";
import { type StepContext, tellOnce } from "../step-context.ts";
import type { CommandRule } from "./command-rule.ts";

/** Gives a request its one answer, ahead of whatever it set in motion. */
export function answer(
  context: StepContext,
  request: Request,
  carryOut: () => Refusal | null,
  impact: CommandRule["impact"] = "changes",
): void {
  const position = context.notices.length;
  const refusal = carryOut();
  if (!refusal) context.state.cause = request.origin.id;
  if (!refusal && !request.origin.actor.bot && impact !== "asks") context.state.agents.leave = "given";
  context.notices.splice(
    position,
    0,
    refusal ? { type: "refused", request, refusal } : { type: "accepted", request },
  );
}

export function isWriter(context: StepContext, { actor, wasOutsider }: Origin): boolean {
  if (actor.bot) return false;
  if (!wasOutsider && context.policy.facts.isWriter(actor.login)) return true;
  context.isFromOutsider = true;
  return false;
}

/** One notice an issue, so that nobody without access can make the bot talk. */
export function ignoreOutsider(context: StepContext, request: Request): void {
  const code = request.origin.actor.bot && request.form === "command" ? "bot-command" : "not-a-writer";
  tellOnce(context, "outsider", { type: "refused", request, refusal: { code } });
}

export function onCommand(context: StepContext, { command, origin }: CommandEvent): void {
  const request: Request = { form: "command", name: typedName(command), origin };
  const carryOut = (): Refusal | null =>
    origin.edited === "no" ? runCommand(context, command, origin) : { code: "edited" };
  if (isWriter(context, origin)) answer(context, request, carryOut, COMMANDS[command.verb].impact);
  else ignoreOutsider(context, request);
}

export function runCommand(context: StepContext, given: Command, origin: Origin): Refusal | null {
  const rule = COMMANDS[given.verb];
  return (
    (rule.allowedWhilePaused ? null : pausedRefusal(context, rule.allowedOnHold?.(given) ?? false)) ??
    rule.run(context, given, origin)
  );
}

export function pausedRefusal({ state, policy }: StepContext, allowedOnHold: boolean): Refusal | null {
  if (state.held && !allowedOnHold) return { code: "history-damaged" };
  return policy.configProblems.length > 0 ? { code: "config-invalid" } : null;
}
