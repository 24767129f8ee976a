import { approvalCommands } from "../../pipeline/approval.ts";
import { COMMAND_TABLE } from "../../pipeline/command-table.ts";
import { nextActions } from "../../pipeline/next-actions.ts";
import { postedMarkers } from "../../pipeline/read-comment.ts";
import type { State } from "../../pipeline/state.ts";
import { formatParts } from "../../protocol/parts.ts";
import { vocabularyOf } from "../../protocol/verdicts.ts";
import { nextOf } from "./standing.ts";
import type { Task } from "./task.ts";

/** One button of the composer. */
export interface Offer {
  /** Unique among a task's offers. For a command, the words that start its comment. */
  readonly words: string;
  /** What the box's text stands for, as the command's usage has it. */
  readonly takes: string;
  readonly needsText: boolean;
  readonly effect: string;
  /** What the issue waits for names it. */
  readonly isAwaited: boolean;
  /** It cancels the job, so a slip of the hand would cost hours. */
  readonly stops: boolean;
  /** The comments to post. */
  compose(text: string): string[];
}

export function offersOf(task: Task): Offer[] {
  return task.basis === "records" ? [...markerOffers(task), ...commandOffers(task)] : [];
}

function commandOffers(task: Task): Offer[] {
  const { state } = task.folded;
  const awaited = [...nextOf(task).matchAll(/`([^`]+)`/g)].map(([, said = ""]) => said);
  return Object.values(COMMAND_TABLE)
    .filter((rule) => rule.offered(state))
    .flatMap(({ usage, effect }) =>
      formsOf(usage, state).map(({ words, rest }): Offer => {
        const takes = rest.replace(/^:/, "").trim();
        const lead = rest.startsWith(":") ? `${words}:` : words;
        return {
          ...{ words, takes, effect },
          needsText: takes !== "" && !takes.startsWith("["),
          isAwaited: awaited.some((said) => `${said} `.startsWith(`${lead} `)),
          stops: effect.startsWith("Cancels"),
          compose: (text) => [`${lead}${takes ? " " : "\n\n"}${text}`.trim()],
        };
      }),
    );
}

/** Fills in what the state already settles of a usage such as `/review pass|fail [notes]`. */
function formsOf(usage: string, state: State): { words: string; rest: string }[] {
  const [, name = "", choices, rest = ""] = /^([^\s:]+)(?: (\w+(?:\|\w+)+))?(.*)$/.exec(usage) ?? [];
  if (rest.includes("[variant]")) {
    const own = approvalCommands(state).filter((words) => words.split(" ")[0] === name);
    return own.map((words) => ({ words, rest: "" }));
  }
  const words = state.block?.reason === "cap" ? name.replace(/-N$/, `-${state.block.nextRound}`) : name;
  return choices?.split("|").map((choice) => ({ words: `${words} ${choice}`, rest })) ?? [{ words, rest }];
}

/** The markers that a person is awaited for, one button for each verdict. Code review has a command. */
function markerOffers({ folded: { state, policy, issue } }: Task): Offer[] {
  const kinds = nextActions(state, policy).flatMap((action) => {
    if (action.do === "post") return action.kind;
    if (action.do === "judge") return action.role === "code-review" ? [] : action.role;
    if (action.do === "edit-or-plan" || action.do === "fix-plan") return "plan";
    if (action.do === "start-checks") return "test-verdict";
    return action.do === "revise-write-up" ? "interpretation" : [];
  });
  return kinds.flatMap((kind) => {
    const vocabulary = vocabularyOf(kind);
    return (vocabulary ? [...vocabulary.passes, ...vocabulary.fails] : [null]).map(
      (verdict): Offer => ({
        words: verdict ? `${kind} ${verdict}` : `post ${kind}`,
        takes: verdict ? "[notes]" : "text",
        needsText: !verdict,
        effect: `Posts the text as the ${kind} marker.`,
        isAwaited: true,
        stops: false,
        compose: (text) =>
          formatParts(
            { kind, body: verdict ? `**Verdict:** ${verdict}\n\n${text}` : text },
            postedMarkers(issue),
          ),
      }),
    );
  });
}
