import { FactSource } from "../github/issues/fact-source.ts";
import { isRefusal } from "../github/transport.ts";
import { explainRefusal } from "../messages/refusals.ts";
import { type Folded, foldTimeline } from "../pipeline/history/fold.ts";
import { type Actor, type Comment, commentsOf } from "../pipeline/history/timeline.ts";
import type { State } from "../pipeline/state/state.ts";
import type { Catalog } from "./catalog.ts";
import type { IssueView } from "./model/issue-view.ts";

// The bot's own rules, run ahead of the bot.

/** The first is announced beside the buttons, and the second rests on this machine's clock. */
const LEFT_TO_THE_BOT: readonly string[] = ["not-a-writer", "branch-moved"];

/** With what the bot has yet to answer, such as a plan that was posted a moment ago. */
export async function comingState(catalog: Catalog, task: IssueView): Promise<State> {
  return (await foldAhead(catalog, task, [])).state;
}

/** Why the bot would refuse a command in this comment, as Markdown. */
export async function refusalOf(
  catalog: Catalog,
  task: IssueView,
  actor: Actor,
  body: string,
): Promise<string | null> {
  const { issue } = task;
  const id = String(BigInt(commentsOf(issue).at(-1)?.id ?? 0) + 1n);
  const at = Math.max(catalog.repository.clock.now(), issue.updatedAt);
  const { notices } = await foldAhead(catalog, task, [{ type: "comment", id, at, actor, body, edit: null }]);
  const [refusal] = notices.flatMap((notice) =>
    notice.type === "refused" &&
    notice.request.origin.id === id &&
    !LEFT_TO_THE_BOT.includes(notice.refusal.code)
      ? notice.refusal
      : [],
  );
  return refusal ? explainRefusal(refusal) : null;
}

/** Only a writer's token can ask who is one, and without that the rules cannot be run. */
async function foldAhead(
  catalog: Catalog,
  { issue, folded, basis }: IssueView,
  more: readonly Comment[],
): Promise<Folded> {
  if (basis === "newer-records" || basis === "replay") return folded;
  const facts = new FactSource(catalog.repository);
  const snapshot = catalog.snapshotOf({ ...issue, timeline: [...issue.timeline, ...more] }, facts);
  return facts
    .resolve(() => foldTimeline(snapshot, { toTheEnd: true }))
    .catch((error: unknown) => (isRefusal(error) ? folded : Promise.reject(error)));
}
