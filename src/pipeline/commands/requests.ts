import { type Command, typedName } from "../../protocol/comments/commands.ts";
import type { CommandEvent, Origin } from "../events.ts";
import type { Refusal, Request } from "../notices.ts";
import { type Turn, tellOnce } from "../step-context.ts";
import { COMMAND_TABLE } from "./command-table.ts";

/** Gives a request its one answer, ahead of whatever it set in motion. */
export function answer(turn: Turn, request: Request, carryOut: () => Refusal | null): void {
  const position = turn.notices.length;
  const refusal = carryOut();
  if (!refusal) turn.state.cause = request.origin.id;
  const isOnlyAsking = request.name === "/status" || request.name === "/help";
  if (!refusal && !request.origin.actor.bot && !isOnlyAsking) turn.state.agents.leave = "given";
  turn.notices.splice(
    position,
    0,
    refusal ? { type: "refused", request, refusal } : { type: "accepted", request },
  );
}

export function isWriter(turn: Turn, { actor }: Origin): boolean {
  return !actor.bot && turn.policy.facts.isWriter(actor.login);
}

/** One notice an issue, so that nobody without access can make the bot talk. */
export function ignoreOutsider(turn: Turn, request: Request): void {
  const code = request.origin.actor.bot && request.form === "command" ? "bot-command" : "not-a-writer";
  tellOnce(turn, "outsider", { type: "refused", request, refusal: { code } });
}

export function onCommand(turn: Turn, { command, origin }: CommandEvent): void {
  const request: Request = { form: "command", name: typedName(command), origin };
  if (!isWriter(turn, origin)) ignoreOutsider(turn, request);
  else
    answer(turn, request, () =>
      origin.edited === "no" ? runCommand(turn, command, origin) : { code: "edited" },
    );
}

export function runCommand(turn: Turn, given: Command, origin: Origin): Refusal | null {
  const rule = COMMAND_TABLE[given.verb];
  return (
    (rule.alwaysHeard ? null : deafness(turn, rule.heardOnHold?.(given) ?? false)) ??
    rule.run(turn, given, origin)
  );
}

export function deafness({ state, policy }: Turn, heardOnHold: boolean): Refusal | null {
  if (state.held && !heardOnHold) return { code: "history-damaged" };
  return policy.configProblems.length > 0 ? { code: "config-invalid" } : null;
}
