import type { Status } from "../../protocol/names.ts";
import type { MarkerEvent } from "../events.ts";
import { observeText } from "../plans/issue-changes.ts";
import { receivePlan } from "../plans/plans.ts";
import { isWriter } from "../requests/requests.ts";
import { submit } from "../reviews/review-loop.ts";
import type { StepContext } from "../step-context.ts";

/** Takes an issue that predates the bot as it stands. It has no approval on record, so no job starts. */
export function adopt(context: StepContext, status: Status, plan: MarkerEvent | null): void {
  const { state } = context;
  context.notices.push({ type: "adopted", status });
  observeText(context);
  state.status = status;
  state.agents.leave = "needed";
  if (status === "blocked") state.block = { reason: "adopted", from: "planning" };
  if (status === "code-reviewing") submit(context, "code-review", { comment: null, ref: null, commit: null });
  const awaitsPlan = status === "planning" || status === "plan-pending";
  if (awaitsPlan && plan && plan.origin.edited !== "by-another" && isWriter(context, plan.origin)) {
    receivePlan(context, plan, false);
  }
}
