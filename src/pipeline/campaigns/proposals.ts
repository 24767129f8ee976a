import { modeOf } from "../../config/roles.ts";
import { parseProposals, saysAnswered } from "../../protocol/comments/proposals.ts";
import { NEXT_EXPERIMENTS } from "../../protocol/names.ts";
import { digest } from "../../protocol/text/digest.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { MarkerEvent } from "../events.ts";
import { ACTIONS_BOT, sameActor } from "../history/timeline.ts";
import type { Refusal } from "../notices.ts";
import { barredFromApproving } from "../plans/approval.ts";
import type { Chore, ChoreResult } from "../publishing/chores.ts";
import { pausedRefusal } from "../requests/requests.ts";
import { emptyEntry } from "../state/campaign-state.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus } from "../state/state-queries.ts";
import { moveTo, type StepContext } from "../step-context.ts";
import { approvedLimits, entryOf, experimentsOf, isAtWork, mayStart } from "./ledger-queries.ts";

// The experiments that a campaign files itself: those that its role proposes, and confirmations.

const UNFILED_KEPT = 4;

export function receiveNextExperiments(
  context: StepContext,
  { marker, origin }: MarkerEvent,
): Refusal | null {
  const { state, notices } = context;
  const { ledger } = state;
  const limits = approvedLimits(state);
  const isAnswered = saysAnswered(marker.body);
  // A person can close a campaign that was stopped, and so have its write-up.
  const isItsTurn = isAnswered && !origin.actor.bot ? effectiveStatus(state) : state.status;
  if (!ledger || !limits || isItsTurn !== "running" || (ledger.ending && !state.block) || !origin.comment)
    return { code: "out-of-turn", status: state.status };
  // What it proposes runs without another approval.
  const refusal =
    pausedRefusal(context, false) ??
    barredFromProposing(context, { marker, origin }) ??
    (origin.edited === "no" ? null : ({ code: "edited" } as const));
  if (refusal) return refusal;
  ledger.question.isOpen = false;
  delete ledger.unfiled;
  const proposals = parseProposals(marker.body);
  const room = isAnswered ? 0 : limits.experiments - experimentsOf(ledger).length - ledger.proposals.length;
  const taken = proposals.slice(0, Math.max(0, room));
  const { comment } = origin;
  ledger.proposals.push(
    ...taken.map((one) => ({ comment, index: one.index, text: digest(one).slice(0, 12) })),
  );
  if (taken.length < proposals.length || (!isAnswered && taken.length === 0))
    notices.push({ type: "proposals-left-out", count: proposals.length - taken.length });
  if (!isAnswered) return null;
  const ending = state.block ? "stopped" : "answered";
  Object.assign(ledger, { ending, proposals: [] });
  notices.push({ type: "campaign-ending", ending });
  moveTo(context, "running");
  return null;
}

/** A bot that is trusted to review could not approve, so it proposes only where the config leaves the role to a marker. */
function barredFromProposing(
  context: StepContext,
  { marker, origin }: Pick<MarkerEvent, "marker" | "origin">,
): Refusal | null {
  const { actor } = origin;
  if (!actor.bot) return barredFromApproving(context, actor.login);
  const isAgent = sameActor(actor, ACTIONS_BOT) && marker.attributes.job !== undefined;
  const isManual = modeOf(context.policy.config.roles, NEXT_EXPERIMENTS) === "manual";
  return isAgent || isManual ? null : { code: "not-the-proposer" };
}

export type FilingChore = Chore & { readonly do: "file-experiment" | "file-confirmation" };

export function owedFilings(state: State): FilingChore[] {
  const { ledger } = state;
  if (!ledger || !isAtWork(state)) return [];
  const claims = mayStart(ledger, true) ? ledger.entries.filter(({ claim }) => claim === "owed") : [];
  return [
    ...claims.map(({ issue, results }) => ({ do: "file-confirmation", of: issue, results }) as const),
    ...ledger.proposals.map((proposal) => ({ do: "file-experiment", ...proposal }) as const),
  ];
}

export function finishFiling({ state, policy }: StepContext, chore: FilingChore, result: ChoreResult): void {
  const { ledger } = state;
  if (!ledger) return;
  const { number, digest: filed = null, hypothesis = "", commit = "" } = result;
  const claimant = chore.do === "file-confirmation" ? entryOf(state, chore.of) : undefined;
  if (claimant) claimant.claim = number ?? { reason: result.refused ?? "" };
  if (chore.do === "file-experiment")
    ledger.proposals = ledger.proposals.filter(
      ({ comment, index }) => comment !== chore.comment || index !== chore.index,
    );
  if (chore.do === "file-experiment" && result.refused)
    ledger.unfiled = [...(ledger.unfiled ?? []), shorten(result.refused, 500)].slice(0, UNFILED_KEPT);
  if (number === undefined) return;
  // A campaign that has lost a record finds the issue again.
  const entry = entryOf(state, number) ?? emptyEntry(number, policy.now);
  if (!ledger.entries.includes(entry)) ledger.entries.push(entry);
  Object.assign(entry, { filed, hypothesis, confirms: claimant ? { issue: claimant.issue, commit } : null });
}
