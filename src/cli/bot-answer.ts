import type { Repository } from "../github/client.ts";
import { CARD_TAG, commentsWithRecords } from "../pipeline/history/history.ts";
import { frozenRecord } from "../pipeline/history/record.ts";
import { type Comment, commentsOf, type Issue, sameActor } from "../pipeline/history/timeline.ts";
import { isBotNext } from "./issue-report.ts";
import type { OpenIssue } from "./open-issue.ts";
import { terminalText } from "./terminal-text.ts";
import { watchIssue } from "./watch-issue.ts";

export interface Answer {
  readonly opened: OpenIssue;
  /** What the bot has written since, for a terminal. */
  readonly text: string;
  /** `accepted`, or the code of a refusal, for each request that it answered. */
  readonly outcomes: readonly { readonly event: string; readonly result: string }[];
}

/** Waits until a read shows what was just done to `before`, and the bot has said all that it will. Null if time runs out. */
export async function awaitAnswer(
  repository: Repository,
  before: Pick<Issue, "number" | "timeline">,
  isShown: (issue: Issue) => boolean,
  seconds: number,
): Promise<Answer | null> {
  const known = new Set(before.timeline.map(({ id }) => id));
  for await (const opened of watchIssue(repository, before.number, { seconds })) {
    const { issue, app } = opened;
    if (!isShown(issue) || (await isBotNext(opened))) continue;
    const records = commentsWithRecords(issue, app).filter(({ id }) => !known.has(id));
    // Where Actions is the host, jobs post under the bot's name.
    const isAnswer = ({ id, actor, body }: Comment): boolean =>
      !known.has(id) &&
      records.some((record) => sameActor(record.actor, actor)) &&
      !body.startsWith(CARD_TAG) &&
      !/^<!-- epm:[^>]* job=/.test(body);
    return {
      opened,
      text: commentsOf(issue)
        .flatMap((comment) => (isAnswer(comment) ? terminalText(comment.body) : []))
        .join("\n\n"),
      outcomes: records.flatMap((comment) => frozenRecord(comment)?.outcomes ?? []),
    };
  }
  return null;
}

export function noAnswer(done: string, number: number, seconds: number): Error {
  return new Error(
    `${done}, and the bot has not answered in ${seconds} seconds. Do not send it again: run "epm wait ${number}", or "epm doctor" if the bot stays silent.`,
  );
}
