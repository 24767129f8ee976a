import type { CampaignLimits } from "../../protocol/campaigns/limits.ts";
import type { Status } from "../../protocol/names.ts";
import { digest } from "../../protocol/text/digest.ts";
import { pauseOf } from "../policy.ts";
import { shelveWriteUp } from "../reviews/review-loop.ts";
import type { Ending, Entry, Ledger } from "../state/campaign-state.ts";
import { emptyAttempt, type State } from "../state/state.ts";
import { effectiveStatus } from "../state/state-queries.ts";
import { moveTo, type StepContext } from "../step-context.ts";
import { readExperiments } from "./entries.ts";
import {
  approvedLimits,
  deadlineOf,
  experimentsOf,
  fitsIn,
  freeOf,
  heldBy,
  isAtWork,
  isUnderWay,
  mayStart,
  usedBy,
  wholeOf,
  without,
} from "./ledger-queries.ts";

/** Less than this share of its hours is not worth an experiment. */
const LEAST_USEFUL_SHARE = 0.01;
const MOST_REPEATS = 2;

/** A campaign that is approved again keeps its ledger, and what it has used counts against the new hours. */
export function startCampaign({ state, policy }: StepContext): Status {
  state.ledger = {
    ...{ stoppedAt: 0, entries: [], confirmations: [], ...state.ledger },
    ...{ approval: state.approval?.event ?? "", startedAt: policy.now, ending: null, proposals: [] },
    question: { about: "", isOpen: false },
  };
  return "running";
}

/** Voids every request made until now, and so every reservation. */
export function stopCampaign({ state: { ledger }, policy }: StepContext): void {
  if (!ledger) return;
  ledger.stoppedAt = Math.max(policy.now, ...heldBy(ledger.entries).map(({ id }) => id));
  ledger.proposals = [];
}

/** More hours take up a campaign that had run out of them. */
export function resumeCampaign(context: StepContext): void {
  const { state } = context;
  if (state.ledger?.ending !== "hours") return;
  state.ledger.ending = null;
  if (effectiveStatus(state) === "running") return;
  state.attempt = emptyAttempt();
  shelveWriteUp(state);
  moveTo(context, "running");
}

/** The only place where hours are granted. One engine at a time writes an issue's records, so no two grants race. */
export function runCampaign(context: StepContext): void {
  const { state, policy, notices } = context;
  const { ledger } = state;
  const limits = approvedLimits(state);
  const isOpen = effectiveStatus(state) === "running";
  if (!ledger || !(isOpen || heldBy(ledger.entries).length > 0)) return;
  readExperiments(context, ledger, isOpen ? (limits?.experiments ?? 0) : 0);
  if (!limits || !isAtWork(state) || pauseOf(state, policy)) return;
  const ending = endingOf(ledger, limits, policy.now);
  if (ending && ending !== ledger.ending) {
    Object.assign(ledger, { ending, proposals: [] });
    notices.push({ type: "campaign-ending", ending });
  }
  grantHours(context, ledger, limits);
  if (!ledger.ending) askForMore(state, ledger, limits);
  else if (!ledger.entries.some((entry) => holdsUpClosing(ledger, entry))) moveTo(context, "interpreting");
}

function holdsUpClosing(ledger: Ledger, entry: Entry): boolean {
  const isClaim = entry.claim === "owed" || (entry.confirms !== null && isUnderWay(entry));
  return entry.stage === "running" || (isClaim && mayStart(ledger, true));
}

/** In turn, confirmations first. One that will fit once others have ended is not overtaken. */
function grantHours({ policy, notices }: StepContext, ledger: Ledger, limits: CampaignLimits): void {
  const unused = without(wholeOf(limits), usedBy(ledger.entries));
  const waiting = ledger.entries
    .flatMap((entry) => (entry.request ? { entry, request: entry.request } : []))
    .filter(({ entry, request }) => mayStart(ledger, entry.confirms !== null) && fitsIn(request, unused))
    .filter(({ request }) => request.id > ledger.stoppedAt)
    .sort((a, b) => Number(!a.entry.confirms) - Number(!b.entry.confirms) || a.request.id - b.request.id);
  for (const { entry, request } of waiting) {
    const held = heldBy(ledger.entries);
    if (held.length >= (limits.at_once ?? Number.POSITIVE_INFINITY)) return;
    if (!fitsIn(request, freeOf(ledger, limits))) return;
    entry.reservations.push({ ...request, used: null, isPresumed: false });
    Object.assign(entry, { request: null, isUntaken: true, stage: "running", changedAt: policy.now });
    notices.push({ type: "hours-granted", issue: entry.issue, hours: request.hours });
  }
}

function endingOf(ledger: Ledger, limits: CampaignLimits, now: number): Ending | null {
  if (now >= (deadlineOf(ledger, limits) ?? Number.POSITIVE_INFINITY)) return "days";
  const lack = lackOf(ledger, limits);
  if (lack || ledger.ending) return lack ?? ledger.ending;
  if (missesInARow(ledger) >= limits.give_up_after) return "gave-up";
  const experiments = experimentsOf(ledger);
  return experiments.length >= limits.experiments && !experiments.some(isUnderWay) ? "experiments" : null;
}

/** Nothing runs that could give hours back, and what waits does not fit. */
function lackOf(ledger: Ledger, limits: CampaignLimits): Ending | null {
  const alive = ledger.entries.filter((entry) => mayStart(ledger, entry.confirms !== null));
  if (heldBy(ledger.entries).length > 0 || alive.some(({ stage }) => stage === "preparing")) return null;
  const free = freeOf(ledger, limits);
  const requests = alive.flatMap(({ request }) => request ?? []);
  if (requests.some((request) => fitsIn(request, free))) return null;
  if (requests.length > 0) return requests.some(({ hours }) => hours <= free.hours) ? "dollars" : "hours";
  return !ledger.ending && free.hours < limits.gpu_hours * LEAST_USEFUL_SHARE ? "hours" : null;
}

/** Null for an experiment that says nothing either way. */
function isMiss({ confirmations, entries }: Ledger, entry: Entry): boolean | null {
  const { stage, filed, finding, claim, isUnanswered } = entry;
  if (stage === "failed" || (stage === "needs-person" && filed)) return true;
  if (stage !== "finished") return null;
  if (!finding) return isUnanswered ?? null;
  if (claim === null || claim === "owed") return claim === null;
  const confirmation = entries.find(({ issue }) => issue === claim);
  if (confirmation && isUnderWay(confirmation)) return false;
  return !confirmations.some(({ issue, holds }) => issue === claim && holds);
}

export function missesInARow(ledger: Ledger): number {
  const misses = experimentsOf(ledger)
    .filter(({ changedAt }) => changedAt >= ledger.startedAt)
    .toSorted((a, b) => a.changedAt - b.changedAt)
    .flatMap((entry) => isMiss(ledger, entry) ?? []);
  return misses.length - 1 - misses.lastIndexOf(false);
}

/** An open question stands until it is answered, so that no call is cancelled for newer news. */
function askForMore({ run }: State, ledger: Ledger, limits: CampaignLimits): void {
  const { entries, proposals, question } = ledger;
  const underWay = entries.filter((entry) => isUnderWay(entry) || entry.claim === "owed");
  const hasRoom =
    underWay.length + proposals.length < (limits.at_once ?? 1) &&
    experimentsOf(ledger).length < limits.experiments;
  const ended = entries.filter((entry) => !isUnderWay(entry)).map(({ issue, results }) => [issue, results]);
  const about = digest([ledger.approval, run.extension, ended]).slice(0, 12);
  if (!hasRoom || question.isOpen) return;
  const { repeats = 0 } = question;
  if (about !== question.about) ledger.question = { about, isOpen: true };
  // Its answer started nothing, so no experiment will end and have it asked again.
  else if (underWay.length + proposals.length === 0 && repeats < MOST_REPEATS)
    ledger.question = { about, isOpen: true, repeats: repeats + 1 };
}

/** What the role would be asked about, or false if it is not its turn. */
export function openQuestion({ status, ledger }: State): unknown[] | false {
  if (status !== "running" || !ledger?.question.isOpen || ledger.ending) return false;
  return [ledger.question.about, ledger.question.repeats ?? 0];
}
