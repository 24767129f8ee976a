import { recordComments as realRecordComments } from "../../src/messages/record-comment.ts";
import { count } from "./coverage.ts";

export * from "../../src/messages/record-comment.ts";

/** The bundle puts this in place of the real function, since a record does not keep its notices. */
export function recordComments(folded, ...rest) {
  count("totals", "records");
  for (const { type, to, request, refusal, block } of folded.notices) {
    count("notices", type);
    if (type === "moved") count("statuses entered", to);
    if (type === "blocked") count("blocks", block.reason);
    if (type === "refused") count("refusals", refusal.code);
    if (type === "accepted" && request.form === "command")
      count("commands accepted", request.name.replace(/^\/|-\d+$/g, ""));
  }
  return realRecordComments(folded, ...rest);
}
