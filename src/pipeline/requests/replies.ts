import { parseCommands, type Verb } from "../../protocol/comments/commands.ts";
import type { Reply } from "../../protocol/comments/replies.ts";
import { COMMANDS } from "../commands/index.ts";
import type { ReplyEvent } from "../events.ts";
import { nextActions } from "../next-actions.ts";
import { onAnswer } from "../plans/issue-changes.ts";
import type { Policy } from "../policy.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { anyOf, spelled } from "./command-rule.ts";
import { offeredCommands } from "./offered-commands.ts";
import { answer, isWriter, onCommand } from "./requests.ts";

/** Which comments without a command or marker would matter now. The App keeps this, to skip the rest without a call. */
export interface AwaitedReplies {
  readonly question: boolean;
  readonly options: readonly string[];
  readonly verbs: readonly Verb[];
}

export function awaitedReplies(state: State, policy: Policy): AwaitedReplies {
  const offered = offeredCommands({ state, actions: nextActions(state, policy) });
  return {
    question: state.status === "proposed" && state.clarify.verdict === "blocking",
    options: Object.keys(state.block?.options ?? {}),
    verbs: offered.filter(({ awaited }) => awaited !== null).map(({ verb }) => verb),
  };
}

export function isRelevant({ question, options, verbs }: AwaitedReplies, reply: Reply): boolean {
  return (
    question || options.includes(reply.firstWords) || reply.nearMisses.some((verb) => verbs.includes(verb))
  );
}

export function onReply(context: StepContext, { origin, firstWords, nearMisses }: ReplyEvent): void {
  const { state, policy } = context;
  const { question, options, verbs } = awaitedReplies(state, policy);
  const [chosen] = options.includes(firstWords)
    ? parseCommands(state.block?.options?.[firstWords] ?? "")
    : [];
  const verb = nearMisses.find((meant) => verbs.includes(meant));
  if (question) {
    onAnswer(context, origin);
  } else if (chosen) {
    onCommand(context, { type: "command", origin, command: chosen });
  } else if (verb && origin.edited === "no" && isWriter(context, origin)) {
    const rule = COMMANDS[verb];
    const usage = rule.hint?.(state) ?? anyOf(rule.forms(state).map(spelled));
    answer(context, { form: "command", name: verb, origin }, () => ({ code: "near-miss", usage }));
  }
}
