import { COMMAND_TABLE, type CommandRule } from "../../pipeline/commands/command-table.ts";
import { postedMarkers } from "../../pipeline/history/read-comment.ts";
import { nextActions } from "../../pipeline/next-actions.ts";
import { approvalCommands } from "../../pipeline/plans/approval.ts";
import { discardable } from "../../pipeline/rentals/pod-queries.ts";
import type { State } from "../../pipeline/state/state.ts";
import type { Verb } from "../../protocol/comments/commands.ts";
import { formatParts } from "../../protocol/comments/parts.ts";
import { vocabularyOf } from "../../protocol/reviews/verdicts.ts";
import type { IssueView } from "./issue-view.ts";
import { nextOf } from "./standing.ts";

/** One button of the composer. */
export interface Offer {
  /** Unique among a task's offers. For a command, the words that start its comment. */
  readonly words: string;
  /** What the box's text stands for, as the command's usage has it. */
  readonly takes: string;
  readonly needsText: boolean;
  /** Plain text. */
  readonly effect: string;
  /** What the issue waits for names it. */
  readonly isAwaited: boolean;
  /** It cancels a job or deletes files, so a slip of the hand would cost hours. */
  readonly destroys: boolean;
  /** The comments to post. */
  compose(text: string): string[];
}

const DESTRUCTIVE: readonly Verb[] = ["abort", "archive", "discard"];

/** The commands whose arguments the state lists, written out in each of their forms. */
const WRITTEN_OUT: Readonly<Partial<Record<Verb, (state: State, name: string) => string[]>>> = {
  approve: approvalsBy,
  "approve-large": approvalsBy,
  // Always by name, so that a page which is out of date cannot delete another machine than it showed.
  discard: (state, name) => discardable(state).map(({ pod }) => `${name} ${pod.name}`.trim()),
  create: ({ followUps }, name) => {
    const open = followUps?.proposals.flatMap(({ index, wanted }) => (wanted ? [] : index)) ?? [];
    return [...new Set([open.join(","), ...open.map(String)])].map((indexes) => `${name} ${indexes}`);
  },
  "override-round": ({ block }, name) =>
    block?.reason === "cap" ? [name.replace(/N$/, String(block.nextRound))] : [],
};

function approvalsBy(state: State, name: string): string[] {
  return approvalCommands(state).filter((words) => words.split(" ")[0] === name);
}

export function offersOf(task: IssueView): Offer[] {
  return task.basis === "records" ? [...markerOffers(task), ...commandOffers(task)] : [];
}

function commandOffers(task: IssueView): Offer[] {
  const { state } = task.folded;
  const awaited = [...nextOf(task).matchAll(/`([^`]+)`/g)].map(([, said = ""]) => said);
  const placeOf = (words: string): number =>
    awaited.findIndex((said) => `${said} `.startsWith(`${words} `) || said.startsWith(`${words}:`));
  const offers = (Object.entries(COMMAND_TABLE) as [Verb, CommandRule][])
    .filter(([, rule]) => rule.offered(state))
    .flatMap(([verb, { usage, effect }]) =>
      formsOf(verb, usage, state).map(({ words, rest }): Offer => {
        const takes = rest.replace(/^:/, "").trim();
        const lead = rest.startsWith(":") ? `${words}:` : words;
        return {
          ...{ words, takes },
          effect: effect.replaceAll("`", ""),
          needsText: takes !== "" && !takes.startsWith("["),
          isAwaited: placeOf(words) >= 0,
          destroys: DESTRUCTIVE.includes(verb),
          compose: (text) => [`${lead}${takes ? " " : "\n\n"}${text}`.trim()],
        };
      }),
    );
  // The card names the usual answer first, and the first button is the one that is urged.
  return offers.sort(
    (a, b) => Number(b.isAwaited) - Number(a.isAwaited) || placeOf(a.words) - placeOf(b.words),
  );
}

/** Fills in what the state already settles of a usage such as `/review pass|fail [notes]`. */
function formsOf(verb: Verb, usage: string, state: State): { words: string; rest: string }[] {
  const [, name = "", choices, rest = ""] = /^([^\s:]+)(?: (\w+(?:\|\w+)+))?(.*)$/.exec(usage) ?? [];
  const whole = WRITTEN_OUT[verb]?.(state, name);
  if (whole) return whole.map((words) => ({ words, rest: "" }));
  const forms = choices?.split("|").map((choice) => `${name} ${choice}`) ?? [name];
  return forms.map((words) => ({ words, rest }));
}

/** The markers that a person is awaited for, one button for each verdict. Code review has a command. */
function markerOffers({ folded: { state, policy, issue } }: IssueView): Offer[] {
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
        destroys: false,
        compose: (text) =>
          formatParts(
            { kind, body: verdict ? `**Verdict:** ${verdict}\n\n${text}` : text },
            postedMarkers(issue),
          ),
      }),
    );
  });
}
