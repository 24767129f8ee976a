import { digest } from "../../protocol/text/digest.ts";
import type { Policy } from "../policy.ts";
import type { Ledger } from "../state/campaign-state.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus } from "../state/state-queries.ts";
import { readCampaign } from "./fit.ts";
import {
  approvedLimits,
  awaitsCampaign,
  campaignLabel,
  deadlineOf,
  entryOf,
  heldBy,
  isUnderWay,
} from "./ledger-queries.ts";

// The bot's own comments start no reconcile, so a campaign and its experiments wake each other.
// These only save time: the polls alone would give the same outcome.

/** A read can lag behind a record for this long, and meanwhile the other side is woken again. */
const LAG = { longest: 30_000, poll: 5_000 };
const POLL = 5 * 60_000;
const WAITING_POLL = 15 * 60_000;

export interface Wakes {
  /** Each issue is woken once for each text. */
  readonly issues: ReadonlyMap<number, string>;
  readonly wakeAt: number | null;
}

export function campaignWakes(state: State, policy: Policy): Wakes {
  return state.ledger ? ofCampaign(state, state.ledger, policy) : ofExperiment(state, policy);
}

function ofExperiment(state: State, policy: Policy): Wakes {
  const { membership, status, attempt } = state;
  if (!membership?.isListed) return { issues: new Map(), wakeAt: null };
  const { request, reservations, misfit, campaign } = membership;
  const last = reservations.at(-1);
  const isRecent = (at: number | null | undefined): boolean => policy.now < (at ?? 0) + LAG.longest;
  const entry = () => entryOf(readCampaign(policy, campaign)?.state ?? null, state.issue);
  const isUnheard =
    (request && isRecent(request.id) && entry()?.request?.id !== request.id) ||
    (isRecent(last?.returnedAt) && entry()?.reservations.some(({ id, used }) => id === last?.id && !used));
  const isHeld = last?.used === null;
  const news = digest([request, reservations, misfit, status, attempt.results, isUnheard && tick(policy)]);
  const waits = request !== null || awaitsCampaign(misfit) || isHeld;
  const told = [campaign, ...reservations.map((one) => one.campaign)];
  return {
    issues: new Map(told.map((number) => [number, news])),
    wakeAt: isUnheard ? policy.now + LAG.poll : waits ? policy.now + WAITING_POLL : null,
  };
}

function tick({ now }: Policy): number {
  return Math.floor(now / LAG.poll);
}

function ofCampaign(state: State, ledger: Ledger, policy: Policy): Wakes {
  const { status, closed, held, run } = state;
  const limits = approvedLimits(state);
  const isOpen = effectiveStatus(state) === "running";
  const standing = digest([status, closed, held, run.extension, ledger.ending, ledger.stoppedAt]);
  const listed = policy.facts.labelled(campaignLabel(state.issue));
  const issues = new Map(
    listed.flatMap(({ number }) => (entryOf(state, number) ? [] : [[number, standing] as const])),
  );
  const justChanged = (at: number): boolean => policy.now < at + LAG.longest;
  let isEager = justChanged(ledger.startedAt) && issues.size > 0;
  if (isEager) for (const number of issues.keys()) issues.set(number, standing + tick(policy));
  for (const entry of ledger.entries.filter((one) => isUnderWay(one) || one.stage === "needs-person")) {
    const [reservation] = heldBy([entry]);
    const isNews = justChanged(entry.changedAt) && (entry.stage === "preparing" || entry.isUntaken);
    const isStopping = reservation !== undefined && justChanged(ledger.stoppedAt);
    isEager ||= isNews || isStopping;
    // One that is slow to take its hours is woken at each poll.
    const again = isNews || isStopping ? tick(policy) : entry.isUntaken && Math.floor(policy.now / POLL);
    issues.set(entry.issue, digest([standing, reservation?.id, again]));
  }
  const deadline = isOpen && limits && ledger.ending !== "days" ? deadlineOf(ledger, limits) : null;
  const isWatching = isOpen || heldBy(ledger.entries).length > 0;
  const poll = isEager ? LAG.poll : ledger.entries.some(isUnderWay) ? POLL : WAITING_POLL;
  const times = [policy.now + poll, ...(deadline !== null && deadline > policy.now ? [deadline] : [])];
  return { issues, wakeAt: isWatching ? Math.min(...times) : null };
}
