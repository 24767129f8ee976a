import { reviewersOf } from "../config/roles.ts";
import type { Command } from "../protocol/commands.ts";
import type { Origin } from "./events.ts";
import type { Refusal } from "./notices.ts";
import type { Policy, RefFact } from "./policy.ts";
import { initialState, type State } from "./state.ts";
import { sizeOf } from "./state-queries.ts";
import { isAtOrAfter } from "./timeline.ts";
import type { Turn } from "./turn.ts";

export function needsReview(head: RefFact, policy: Policy): boolean {
  return !head.onDefaultBranch && reviewersOf(policy.config.roles, "code-review").length > 0;
}

export function approve(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const { state } = turn;
  const { plan } = state;
  if (state.status !== "plan-pending" || !plan) return { code: "wrong-status", status: state.status };
  if (state.closed) return { code: "closed" };
  if (!isAtOrAfter(origin.seen, plan.shownIn)) return { code: "plan-changed" };
  if (!command.remark && /^[\w-]+$/.test(command.args))
    return { code: "unknown-variant", name: command.args };
  if (command.verb === "approve" && sizeOf(state) === "large") {
    return { code: "needs-approve-large", gpuHours: plan.gpuHours };
  }
  const by = origin.actor.login;
  state.approval = { by, event: origin.id, digest: plan.digest, gpuHours: plan.gpuHours };
  restartCounts(state);
  turn.notices.push({ type: "approved", plan, by });
  return null;
}

export function restartCounts(state: State): void {
  const { attempt, failures, loops } = initialState(state.issue);
  Object.assign(state, { attempt, failures, loops });
}
