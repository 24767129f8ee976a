import { explainRefusal } from "../../messages/refusals.ts";
import type { TimelineEvent } from "../../pipeline/events.ts";
import { findCards } from "../../pipeline/history/history.ts";
import { eventsOfComment } from "../../pipeline/history/read-comment.ts";
import { isCovered, recordLine } from "../../pipeline/history/record.ts";
import { type Comment, type Item, isEngine } from "../../pipeline/history/timeline.ts";
import { wholeEvents } from "../../pipeline/history/whole-markers.ts";
import { ruleForKind } from "../../pipeline/marker-table.ts";
import { typedName } from "../../protocol/comments/commands.ts";
import { partOf } from "../../protocol/comments/parts.ts";
import type { Status } from "../../protocol/names.ts";
import { readVerdict, type Verdict } from "../../protocol/reviews/verdicts.ts";
import { previewOf } from "../text/preview.ts";
import { type IssueView, perTask } from "./issue-view.ts";
import type { Objection } from "./past.ts";

/** One row of a task's timeline. */
export interface Entry {
  readonly item: Item;
  readonly form: "marker" | "command" | "comment" | "answer" | "change";
  readonly kind: string;
  readonly preview: string;
  readonly verdicts: readonly Verdict[];
  readonly movedTo: Status | null;
  readonly objections: readonly Objection[];
  /** It asks something of the bot, and no record holds an answer. */
  readonly isUnanswered: boolean;
}

/** The card and the bot's own label changes are left out: the rest of the page says what they say. */
const entriesOf = perTask((task): readonly Entry[] => {
  const { issue, policy } = task.folded;
  const cards: readonly Item[] = findCards(issue, policy.app);
  const moves = new Map(task.past.moves.map(({ comment, status }) => [comment, status]));
  return issue.timeline
    .filter((item) => !cards.includes(item) && !(item.type === "label" && isEngine(item.actor, policy.app)))
    .map((item) => ({
      item,
      ...(item.type === "comment" ? readComment(task, item) : readChange(item)),
      movedTo: moves.get(item.id) ?? null,
      objections: task.past.objections.get(item.id) ?? [],
    }));
});

type Reading = Omit<Entry, "item" | "movedTo" | "objections">;

function readChange(item: Exclude<Item, Comment>): Reading {
  const preview =
    item.type === "label"
      ? `${item.added ? "Added" : "Removed"} ${item.label}`
      : `Deleted a comment by ${item.author.login}`;
  return { form: "change", kind: item.type, preview, verdicts: [], isUnanswered: false };
}

function readComment({ folded, past, basis }: IssueView, comment: Comment): Reading {
  const isOurs = isEngine(comment.actor, folded.policy.app);
  const said = eventsOfComment(comment).filter(
    ({ type }) => type === "marker" || (type === "command" && !isOurs),
  );
  const whole = wholeEvents(folded.issue, comment);
  const asks = whole.some(
    (event) => event.type === "command" || (event.type === "marker" && ruleForKind(event.marker.kind)),
  );
  const plain = isOurs && recordLine(comment.body) ? "answer" : "comment";
  const kind = said.map(nameOf).join(", ") || plain;
  const written = whole.flatMap((event) => (event.type === "marker" && readVerdict(event.marker)) || []);
  // `/review` gives a verdict too, which the round keeps.
  const given =
    said[0]?.type === "command" ? [...past.rounds.values()].flatMap(({ round }) => round.verdicts) : [];
  const verdicts = [...written, ...given.filter((verdict) => verdict.comment === comment.id)];
  return {
    form: said[0]?.type === "marker" ? "marker" : said[0] ? "command" : plain,
    kind,
    preview: withoutEcho(
      previewOf(comment.body, 240),
      said[0]?.type === "command" ? kind : null,
      verdicts.length > 0,
    ),
    verdicts,
    isUnanswered: basis === "records" && asks && !isOurs && !past.objections.has(comment.id),
  };
}

/** A line has little room, so it repeats neither its own command and badge nor the command in the row above. */
function withoutEcho(preview: string, command: string | null, hasBadge: boolean): string {
  if (command === null) return preview.replace(/^Accepted .{1,80}? from \S+\. (?=\S)/, "");
  if (!preview.startsWith(command)) return preview;
  const rest = preview.slice(command.length);
  return (hasBadge ? rest.replace(/^ (?:pass|fail)\b/i, "") : rest).replace(/^[\s:,·]+/, "");
}

function nameOf(event: TimelineEvent): string {
  if (event.type !== "marker") return event.type === "command" ? typedName(event.command) : event.type;
  const { kind, version } = event.marker;
  const part = partOf(event.marker);
  return [kind, version && `v${version}`, part && `(${part.index}/${part.total})`].filter(Boolean).join(" ");
}

/** The people whose requests got no answer. The bot tells off only the first outsider on an issue. */
export function unansweredPeople(task: IssueView): string[] {
  const actors = entriesOf(task).flatMap(({ item, isUnanswered }) => (isUnanswered ? item.actor : []));
  return [...new Set(actors.filter(({ bot }) => !bot).map(({ login }) => login))];
}

/** The entries, with a reason on each request that was passed over in silence because of who made it. */
export function entriesKnowing(task: IssueView, outsiders: readonly string[]): Entry[] {
  return entriesOf(task).map((entry) => {
    const { item, isUnanswered } = entry;
    if (!isUnanswered) return entry;
    if (item.actor.bot || !outsiders.includes(item.actor.login))
      return { ...entry, isUnanswered: !isCovered(item, task.folded.covers) };
    const refusal = { code: "not-a-writer" } as const;
    const objection: Objection = { kind: "refused", ...refusal, reason: explainRefusal(refusal) };
    return { ...entry, isUnanswered: false, objections: [objection] };
  });
}
