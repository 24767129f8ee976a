import { nearMiss, parseCommands, type Verb } from "../../protocol/comments/commands.ts";
import type { ReplyEvent } from "../events.ts";
import { approvalCommands } from "../plans/approval.ts";
import { onAnswer } from "../plans/issue-changes.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { COMMAND_TABLE } from "./command-table.ts";
import { answer, isWriter, onCommand } from "./requests.ts";

/** Which comments without a command or marker would matter now. The App keeps this, to skip the rest without a call. */
export interface AwaitedReplies {
  readonly question: boolean;
  readonly options: readonly string[];
  readonly verbs: readonly Verb[];
}

/** The commands that each status is waiting for, of those that are offered. */
const AWAITED: Partial<Record<State["status"], readonly Verb[]>> = {
  "gate-pending": ["override-gate"],
  "plan-pending": ["approve", "approve-large", "revise"],
  implementing: ["ready"],
  "code-reviewing": ["review"],
  blocked: ["override-round", "accept", "retry", "revise"],
  "awaiting-promotion": ["promote", "revise"],
  "done-experiment": ["create"],
};

export function awaitedReplies(state: State): AwaitedReplies {
  return {
    question: state.status === "proposed" && state.clarify.verdict === "blocking",
    options: Object.keys(state.block?.options ?? {}),
    verbs: (AWAITED[state.status] ?? []).filter((verb) => COMMAND_TABLE[verb]?.offered(state)),
  };
}

export function isRelevant({ question, options, verbs }: AwaitedReplies, firstWords: string): boolean {
  return question || options.includes(firstWords) || verbs.some((verb) => verb === nearMiss(firstWords));
}

export function onReply(context: StepContext, { origin, firstWords }: ReplyEvent): void {
  const { state } = context;
  const { question, options } = awaitedReplies(state);
  const [chosen] = options.includes(firstWords)
    ? parseCommands(state.block?.options?.[firstWords] ?? "")
    : [];
  const verb = nearMiss(firstWords);
  if (question) {
    onAnswer(context, origin);
  } else if (chosen) {
    onCommand(context, { type: "command", origin, command: chosen });
  } else if (verb && origin.edited === "no" && isWriter(context, origin)) {
    answer(context, { form: "command", name: verb, origin }, () => ({
      code: "near-miss",
      usage: exactForm(state, verb),
    }));
  }
}

function exactForm(state: State, verb: Verb): string {
  if (verb.startsWith("approve"))
    return approvalCommands(state)
      .map((command) => `\`${command}\``)
      .join(" or ");
  if (verb === "override-round" && state.block?.reason === "cap")
    return `\`override-round-${state.block.nextRound}\``;
  return verb === "review"
    ? "`/review pass` or `/review fail what is wrong`"
    : `\`${COMMAND_TABLE[verb]?.usage.replace(/ \[.*/, "")}\``;
}
