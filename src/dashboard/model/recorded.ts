import type { Folded } from "../../pipeline/history/fold.ts";
import { commentsWithRecords } from "../../pipeline/history/history.ts";
import { decodeRecord, type IssueRecord } from "../../pipeline/history/record.ts";
import type { Comment } from "../../pipeline/history/timeline.ts";
import { Past } from "./past.ts";

/** The past of an issue that the bot keeps, from each of its records in turn. */
export function recordedPast({ issue, policy }: Folded, newest: IssueRecord): Past {
  const past = new Past();
  let sequence = 0;
  for (const recordedIn of commentsWithRecords(issue, policy.app)) {
    const record = recordedIn.edit ? null : decodeRecord(recordedIn);
    // Of two with one number the first stands, and none that the engine rejected comes after its newest.
    if (record?.state.issue !== issue.number || record.sequence <= sequence) continue;
    if (record.sequence > newest.sequence) continue;
    sequence = record.sequence;
    past.see(record.state, recordedIn.at, recordedIn.id);
    for (const { event, result } of record.outcomes) {
      const isAccepted = result === "accepted";
      past.answer(
        event,
        isAccepted ? null : { kind: "refused", code: result, reason: reasonIn(recordedIn, event, result) },
      );
    }
  }
  return past;
}

/** A record keeps only a refusal's code. The words are in its comment, on a line that ends with that code. */
function reasonIn({ body }: Comment, event: string, code: string): string {
  const ending = ` (\`${code}\`)`;
  const lines = body.split("\n").filter((line) => line.endsWith(ending));
  const line = lines.find((one) => one.includes(`#issuecomment-${event})`)) ?? lines[0];
  return line?.slice(0, -ending.length) ?? "The bot's answer is further down.";
}
