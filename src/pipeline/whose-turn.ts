import { modeOf } from "../config/roles.ts";
import { isFinal } from "../protocol/names.ts";
import type { Folded } from "./history/fold.ts";
import { sameActor } from "./history/timeline.ts";
import { type NextAction, nextActions } from "./next-actions.ts";
import { barredFromApproving } from "./plans/approval.ts";
import { owesBuiltinPlan } from "./plans/plans.ts";
import { type Policy, pauseOf } from "./policy.ts";
import type { State } from "./state/state.ts";

export type WaitsOn = "you" | "others" | "machine" | "nobody";

interface Person {
  readonly login: string;
  readonly isWriter: boolean;
}

function actorOf(action: NextAction): "machine" | "author" | "approver" | "writer" {
  switch (action.do) {
    case "run":
      return (action.job.isOverdue && !action.job.claim) || action.place?.shortfall ? "writer" : "machine";
    case "agent":
      return action.afterFailure === "block" ? "writer" : "machine";
    case "wait-for-checks":
    case "wait-for-hours":
    case "wait-for-experiments":
    case "wait-for-old-run":
      return "machine";
    case "answer":
    case "fix-spec":
    case "edit-or-plan":
      return "author";
    case "approve":
      return "approver";
    default:
      return "writer";
  }
}

/** Closing an issue stops neither a job nor a machine's bill. */
const OUTLASTS_CLOSING: readonly NextAction["do"][] = ["run", "discard", "release"];

/** Follow-ups can be filed and a closed issue can be reopened, but nobody owes either. */
function awaitedOf({ state, policy }: Pick<Folded, "state" | "policy">): NextAction[] {
  return nextActions(state, policy).filter((action) =>
    state.closed && state.status !== "awaiting-promotion"
      ? OUTLASTS_CLOSING.includes(action.do)
      : action.do !== "create",
  );
}

export function builtinIsNext(state: State, policy: Policy): boolean {
  const isAtOnce = (action: NextAction): boolean =>
    action.do === "judge" &&
    action.role !== "test-verdict" &&
    modeOf(policy.config.roles, action.role) === "builtin";
  const owesLedgerSheet =
    state.ledger !== undefined &&
    state.status === "interpreting" &&
    !state.attempt.writeUp &&
    modeOf(policy.config.roles, "interpretation") === "builtin";
  return (
    owesLedgerSheet ||
    (owesBuiltinPlan(state, policy) && !pauseOf(state, policy)) ||
    nextActions(state, policy).some(isAtOnce)
  );
}

export function waitsForPerson(state: State, policy: Policy): boolean {
  return (
    !builtinIsNext(state, policy) &&
    awaitedOf({ state, policy }).some((action) => actorOf(action) !== "machine")
  );
}

/** Who the issue waits for, as one person sees it. */
export function whoseTurn({ state, policy, issue }: Folded, { login, isWriter }: Person): WaitsOn {
  const actors = awaitedOf({ state, policy }).map(actorOf);
  const isThem = {
    machine: false,
    author: sameActor(issue.author, { login, bot: false }) || (isWriter && issue.author.bot),
    approver: isWriter && !barredFromApproving({ policy, issue }, login),
    writer: isWriter,
  };
  if (actors.some((actor) => isThem[actor])) return "you";
  if (actors.some((actor) => actor !== "machine")) return "others";
  return actors.length === 0 && (isFinal(state.status) || state.closed) ? "nobody" : "machine";
}
