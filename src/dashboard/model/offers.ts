import { type IssueSummary, summaryOf } from "../../messages/issue-summary.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { postedMarkers } from "../../pipeline/history/read-comment.ts";
import { isOnCard } from "../../pipeline/requests/offered-commands.ts";
import { liveJob } from "../../pipeline/state/state-queries.ts";
import { formatParts } from "../../protocol/comments/parts.ts";
import { vocabularyOf } from "../../protocol/reviews/verdicts.ts";
import { failuresOf } from "./cells.ts";
import type { IssueView } from "./issue-view.ts";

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
  /** It stands beside this failed cell, or with an empty name, above them all. */
  readonly cell?: string;
  /** The comments to post. */
  compose(text: string): string[];
}

export function offersOf(task: IssueView): Offer[] {
  if (task.basis !== "records") return [];
  const summary = summaryOf(task.folded);
  const commands = commandOffers(task.folded, summary);
  return [...markerOffers(task.folded, summary), ...commands, ...cellOffers(task, commands)];
}

/** The same `retry` and `/drop`, with the cell filled in. */
function cellOffers(task: IssueView, commands: readonly Offer[]): Offer[] {
  const { titles } = failuresOf(task);
  const [retry, drop] = ["retry", "/drop"].map((verb) => commands.find(({ words }) => words === verb));
  if (titles.length === 0 || !drop) return [];
  // The command would take any other name apart.
  const drops = titles
    .filter((title) => !/: |[`\n]/.test(title))
    .map(
      (title): Offer => ({
        ...drop,
        cell: title,
        words: `/drop ${title}:`,
        takes: "reason",
        compose: (text) => [`/drop ${title}: ${text}`],
      }),
    );
  const effect = "Runs every cell again that has not finished.";
  const canRetry = retry && !liveJob(task.folded.state);
  return [
    ...(canRetry
      ? [{ ...retry, cell: "", words: "retry unfinished", takes: "", effect, compose: () => ["retry"] }]
      : []),
    ...drops,
  ];
}

function commandOffers({ state }: Folded, { commands }: IssueSummary): Offer[] {
  return commands.flatMap((command) =>
    command.rule.forms(state).map(
      ({ words, takes, isTextOptional, needsColon }): Offer => ({
        words,
        takes: isTextOptional ? `[${takes}]` : (takes ?? ""),
        needsText: takes !== undefined && !isTextOptional,
        effect: command.rule.effect.replaceAll("`", ""),
        isAwaited: isOnCard(command),
        destroys: command.rule.impact === "destroys",
        compose: (text) => [`${words}${needsColon ? ":" : ""}${takes ? " " : "\n\n"}${text}`.trim()],
      }),
    ),
  );
}

/** The markers that a person is awaited for, one button for each verdict. Code review has a command. */
function markerOffers({ issue }: Folded, { actions }: IssueSummary): Offer[] {
  const kinds = actions.flatMap((action) => {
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
