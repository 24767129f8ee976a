import type { Command } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { type Awaited, asked, blockOf, type CommandRule, type Wait } from "../requests/command-rule.ts";
import { receiveImplementation } from "../reviews/submissions.ts";
import { isPastApproval, stoppedBy } from "../state/state-queries.ts";
import { type StepContext, wrongStatus } from "../step-context.ts";

export const ready: CommandRule = {
  usage: "/ready [ref]",
  when: "after approval",
  effect: "Submits the head of the branch, or `ref`, for code review.",
  impact: "changes",
  offered: (state) => isPastApproval(state) && !isFinal(state.status) && state.block?.reason !== "cap",
  awaited,
  forms: () => [{ words: "/ready", takes: "ref", isTextOptional: true }],
  allowedOnHold: () => true,
  run,
};

/** No change to the code cures these. */
const NOT_THE_CODE: readonly (string | null)[] = ["budget", "no-capacity", "rental-refused", "no-balance"];

function awaited(wait: Wait): Awaited | null {
  const { state } = wait;
  if (asked(wait, "implement")) return "usual";
  const reason = blockOf(wait)?.reason;
  if (reason === "upload" || (reason === "failure" && !NOT_THE_CODE.includes(stoppedBy(state))))
    return "alternative";
  return state.status === "implementing" || state.status === "blocked" ? "implied" : null;
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  if (isFinal(context.state.status)) return wrongStatus(context);
  const ref = command.remark ? "" : command.args.replaceAll("`", "");
  if (/\s/.test(ref))
    return { code: "bad-arguments", usage: "`/ready`, `/ready BRANCH` or `/ready: a remark`" };
  return receiveImplementation(context, origin, ref || null);
}
