import { bestOf, comparisonsIn, confirms, findingOf, wouldLead } from "../../protocol/campaigns/findings.ts";
import { MOST_EXPERIMENTS } from "../../protocol/campaigns/limits.ts";
import { hypothesisIn } from "../../protocol/comments/references.ts";
import { digest } from "../../protocol/text/digest.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { readHistory } from "../history/history.ts";
import { commentsOf, editedByAnother, GHOST, type Issue, isEngine, sameActor } from "../history/timeline.ts";
import { isTrusted, type Policy } from "../policy.ts";
import { jobResults } from "../results/job-results.ts";
import { type Entry, emptyEntry, type Ledger } from "../state/campaign-state.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { waitsForPerson } from "../whose-turn.ts";
import {
  awaitsCampaign,
  campaignLabel,
  entryOf,
  experimentsOf,
  filedDigest,
  heldBy,
  isUnderWay,
} from "./ledger-queries.ts";

// Brings a campaign's ledger up to date with the records of its experiments.

/** A read may not show an issue that was filed this recently. */
const JUST_FILED = 60_000;
const HYPOTHESIS_BYTES = 140;

export function readExperiments(context: StepContext, ledger: Ledger, most: number): void {
  const { state, policy, notices } = context;
  const listed = new Map(
    policy.facts.labelled(campaignLabel(state.issue)).map(({ number, lastComment }) => [number, lastComment]),
  );
  const numbers = new Set([
    ...ledger.entries.map(({ issue }) => issue),
    ...[...listed.keys()].sort((a, b) => a - b),
  ]);
  for (const number of numbers) {
    const known = entryOf(state, number);
    const isUnchanged = listed.has(number) ? listed.get(number) === known?.seen : known && !isUnderWay(known);
    if (isUnchanged || number === state.issue) continue;
    const entry = known ?? emptyEntry(number, policy.now);
    const [stage, before] = [entry.stage, substanceOf(entry)];
    const issue = policy.facts.issue(number);
    if (issue) readEntry(context, ledger, entry, issue);
    else if (known && (known.seen !== "" || policy.now > known.changedAt + JUST_FILED)) markDeleted(entry);
    if (!known) {
      // One that has hours is always counted: it is new only to a campaign that has lost a record.
      const joins = entry.reservations.length > 0 || (entry.request && experimentsOf(ledger).length < most);
      if (!joins) continue;
      ledger.entries.push(entry);
    }
    if (entry.stage !== stage) entry.changedAt = policy.now;
    if (substanceOf(entry) !== before) notices.push({ type: "ledger-changed", issue: number, from: stage });
  }
}

function substanceOf({ stage, awaitsPerson, request, reservations, results }: Entry): string {
  return digest([
    stage,
    awaitsPerson,
    request?.id,
    reservations.map(({ id, used }) => [id, used?.hours]),
    results,
  ]);
}

/** Its job may still be running, and nobody will say for how long. */
function markDeleted(entry: Entry): void {
  for (const held of heldBy([entry])) charge(held, null);
  Object.assign(entry, { stage: "deleted", request: null, isUntaken: false });
}

function charge(
  held: Entry["reservations"][number],
  used: { hours: number; usd: number } | null,
  isInDoubt = !used,
): void {
  const least = isInDoubt ? held : null;
  held.used = {
    hours: Math.max(used?.hours ?? 0, least?.hours ?? Number.NEGATIVE_INFINITY),
    usd: Math.max(used?.usd ?? 0, least?.usd ?? 0),
  };
  held.isPresumed = isInDoubt;
}

function readEntry(context: StepContext, ledger: Ledger, entry: Entry, issue: Issue): void {
  const { state, policy } = context;
  const theirs = readHistory(issue, policy.app).record?.state;
  const membership = theirs?.membership;
  const taken = membership?.reservations.filter(({ campaign }) => campaign === state.issue) ?? [];
  const request = membership?.request?.campaign === state.issue ? membership.request : null;
  for (const { id, hours, usd } of taken)
    if (!entry.reservations.some((known) => known.id === id))
      entry.reservations.push({ id, hours, usd, used: null, isPresumed: false });
  let isStale = false;
  for (const held of heldBy([entry])) {
    const own = taken.find(({ id }) => id === held.id);
    const isInDoubt = wasTamperedWith(issue, held.id, policy);
    if (own?.used) charge(held, own.used, isInDoubt);
    else if (own || request?.id === held.id) continue;
    else if (isInDoubt) charge(held, null);
    else if ((membership?.lastRequest ?? 0) < held.id) isStale = true;
    else entry.reservations = entry.reservations.filter((other) => other !== held);
  }
  if (isStale) return;
  const isAnswered = request && entry.reservations.some(({ id }) => id >= request.id);
  entry.request = request && !isAnswered ? { id: request.id, hours: request.hours, usd: request.usd } : null;
  entry.isUntaken = heldBy([entry]).some(({ id }) => id === request?.id);
  entry.seen = commentsOf(issue).at(-1)?.id ?? "";
  if (!entry.hypothesis && (isEngine(issue.author, policy.app) || isTrusted(policy, issue.author)))
    entry.hypothesis = hypothesisOf(issue);
  if (!theirs) return;
  entry.stage =
    heldBy([entry]).length > 0 ? "running" : entry.request ? "waiting" : stageOf(theirs, issue, state.issue);
  // One that has ended is still under way for the moment that it takes to give back its hours.
  const hasEnded = !isUnderWay(entry) || theirs.block !== null || theirs.attempt.verification !== null;
  entry.awaitsPerson = !hasEnded && waitsForPerson(theirs, policy);
  if (entry.stage === "finished" && entry.results !== theirs.attempt.results)
    readResults(context, ledger, entry, issue, theirs);
}

export function hypothesisOf({ title, body }: Pick<Issue, "title" | "body">): string {
  const whole = hypothesisIn(body) ?? title;
  const { read } = new TextEncoder().encodeInto(whole, new Uint8Array(HYPOTHESIS_BYTES));
  return shorten(whole, read);
}

/** Somebody has deleted or edited a comment of the bot's, which may have been a job's. */
function wasTamperedWith({ timeline }: Issue, since: number, { app }: Policy): boolean {
  return timeline.some((item) => {
    if (item.type === "deletion")
      return (
        item.at >= since - 1_000 &&
        !item.actor.bot &&
        (isEngine(item.author, app) || sameActor(item.author, GHOST))
      );
    return (
      item.type === "comment" &&
      item.at >= since - 1_000 &&
      isEngine(item.actor, app) &&
      editedByAnother(item)
    );
  });
}

function stageOf(theirs: State, issue: Issue, campaign: number): Entry["stage"] {
  const { status, block, approval, attempt, text, plan, membership } = theirs;
  const hasLeft = (approval ? approval.campaign : text.campaign) !== campaign;
  if (attempt.verification?.passed && !hasLeft) return "finished";
  if (hasLeft || issue.closed || status === "archived" || block?.reason === "abort") return "stopped";
  const isBeingMended = theirs.agents.jobs.length > 0;
  if (block || (status === "implementing" && theirs.failures.code > 0 && !isBeingMended)) return "failed";
  const isRefused = theirs.clarify.verdict === "blocking" || theirs.gate?.passed === false;
  const hasProblems = text.problems.length + (plan?.problems.length ?? 0) > 0;
  const isMisfit = membership?.misfit && !awaitsCampaign(membership.misfit);
  return isMisfit || (!approval && (hasProblems || (isRefused && !plan))) ? "needs-person" : "preparing";
}

function readResults(
  { state }: StepContext,
  ledger: Ledger,
  entry: Entry,
  issue: Issue,
  theirs: State,
): void {
  const { results } = theirs.attempt;
  const answer = jobResults(issue, theirs)?.summary().answer;
  const finding = answer ? findingOf(answer) : null;
  Object.assign(entry, {
    results,
    // A confirmation's is kept once, in the list of them.
    finding: entry.confirms ? null : finding,
    isUnanswered: (!finding && theirs.plan?.spec?.compare !== undefined) || undefined,
    comparisons: entry.comparisons + (answer ? comparisonsIn(answer) : 0),
  });
  const { confirmations } = ledger;
  if (!entry.confirms) {
    entry.claim = wouldLead(finding, bestOf(confirmations)?.finding) ? "owed" : null;
  } else if (results && !confirmations.some((one) => one.issue === entry.issue)) {
    const isAsFiled =
      filedDigest(theirs.plan?.spec) === entry.filed && theirs.cleared?.commit === entry.confirms.commit;
    const arms = entryOf(state, entry.confirms.issue)?.comparisons || 1;
    const rivals = arms * (state.plan?.campaign?.experiments ?? MOST_EXPERIMENTS);
    const holds = isAsFiled && confirms(finding, confirmations, answer?.test === "bootstrap" ? rivals : 1);
    confirmations.push({ issue: entry.issue, of: entry.confirms.issue, results, finding, holds });
  }
}
