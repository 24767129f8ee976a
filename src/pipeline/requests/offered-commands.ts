import type { Verb } from "../../protocol/comments/commands.ts";
import { COMMANDS } from "../commands/index.ts";
import type { Awaited, CommandRule, Wait } from "./command-rule.ts";

export interface OfferedCommand {
  readonly verb: Verb;
  readonly rule: CommandRule;
  readonly awaited: Awaited | null;
}

const ORDER: readonly (Awaited | null)[] = ["usual", "alternative"];

/** What a writer can say now. Those that the card asks for come first, and the usual answer leads. */
export function offeredCommands(wait: Wait): OfferedCommand[] {
  const place = (command: OfferedCommand): number =>
    isOnCard(command) ? ORDER.indexOf(command.awaited) : ORDER.length;
  return (Object.entries(COMMANDS) as [Verb, CommandRule][])
    .filter(([, rule]) => rule.offered(wait.state))
    .map(([verb, rule]) => ({ verb, rule, awaited: rule.awaited(wait) }))
    .sort((a, b) => place(a) - place(b));
}

export function isOnCard({ awaited }: OfferedCommand): boolean {
  return ORDER.includes(awaited);
}
