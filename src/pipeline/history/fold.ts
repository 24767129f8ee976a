import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import type { Config } from "../../config/schema.ts";
import { findCampaign } from "../../protocol/campaigns/limits.ts";
import { isFinal, labelledStatus, labelValue, POD_KINDS } from "../../protocol/names.ts";
import { checkSpec } from "../../protocol/spec/check-spec.ts";
import type { Parsed } from "../../protocol/text/problems.ts";
import type { Event } from "../events.ts";
import type { Notice } from "../notices.ts";
import type { Facts, Policy } from "../policy.ts";
import { rentedJobs } from "../rentals/pod-queries.ts";
import { lastProgress } from "../runs/last-progress.ts";
import { initialState, type State } from "../state/state.ts";
import { allJobs } from "../state/state-queries.ts";
import { step } from "../step.ts";
import { proofOf } from "./approval-proof.ts";
import { commentsWithRecords, type History, readHistory } from "./history.ts";
import { ignoredOnCard } from "./outsiders.ts";
import { eventsOf } from "./read-events.ts";
import { type Coverage, cover, type IssueRecord, isCovered, NOTHING_COVERED } from "./record.ts";
import { type Actor, type Issue, type Item, isEngine } from "./timeline.ts";
import { markerAt, planAt } from "./whole-markers.ts";

export interface Snapshot {
  readonly issue: Issue;
  readonly config: Parsed<Config>;
  readonly app: Actor;
  readonly now: number;
  readonly facts: Facts;
}

export interface Folded {
  readonly issue: Issue;
  readonly policy: Policy;
  /** The record that the fold started from. */
  readonly record: IssueRecord | null;
  readonly state: State;
  /** What has happened since that record. */
  readonly notices: readonly Notice[];
  readonly covers: Coverage;
  /** The items since that record which came from people without write access. */
  readonly ignored: readonly string[];
  /** False when the fold stopped early, so that its answers fit in one comment. */
  readonly complete: boolean;
}

export function looksManaged(labels: readonly string[], body: string): boolean {
  if (labels.some((label) => /^clean-results(?::|$)/i.test(label))) return false;
  const isLabelled = labels.some(
    (label) => (labelValue(label, "status") ?? labelValue(label, "type")) !== null,
  );
  return isLabelled || checkSpec(body) !== null || findCampaign(body) !== null;
}

export function isManaged({ issue, app, now }: Snapshot): boolean {
  const { record, damage } = readHistory(issue, app);
  if (record || damage.length > 0) return true;
  const endedWithoutUs =
    issue.closed || (isFinal(labelledStatus(issue.labels)) && issue.createdAt < now - ADOPTION_AGE);
  return looksManaged(issue.labels, issue.body) && !endedWithoutUs;
}

/** A status label this old on an issue with no record was set before the bot was there. */
const ADOPTION_AGE = 10 * 60_000;
const SIGNS_OF_A_JOB = ["launch", POD_KINDS.requested, POD_KINDS.provisioned];
const NOTICES_PER_RECORD = 24;
const WATCHES: readonly Event[] = [{ type: "branch" }, { type: "checks" }, { type: "silence" }];

export function stepOn(folded: Folded, event: Event): Folded {
  const { state, outcome, isFromOutsider } = step(folded.state, event, folded.policy, folded.issue);
  const isNew = isFromOutsider && "origin" in event && folded.ignored.at(-1) !== event.origin.id;
  const ignored = isNew ? [...folded.ignored, event.origin.id] : folded.ignored;
  return { ...folded, state, notices: [...folded.notices, ...outcome], ignored };
}

/** Starts at the newest record and steps what came after it, under today's config and permissions. */
export function fold(snapshot: Snapshot): Folded {
  const folded = foldTimeline(snapshot, { toTheEnd: false });
  if (!folded.complete) return folded;
  const recordedJobs = (folded.record ? allJobs(folded.record.state) : []).filter((job) => !job.ended);
  const runs = recordedJobs.map(
    (job): Event => ({ type: "run", job: job.id, lastProgress: lastProgress(snapshot, job) }),
  );
  const watched = [...runs, ...WATCHES].reduce(stepOn, folded);
  return rentedJobs(watched.state).length > 0 ? stepOn(watched, { type: "pods" }) : watched;
}

/** For the Actions bot, which would otherwise reject the record that it is about to write, and write it again. */
export function withProvableApproval(folded: Folded): Folded {
  const { issue, state, policy, notices } = folded;
  if (notices.length === 0 || !state.plan?.shownIn) return folded;
  const isProven = proofOf(state, issue, commentsWithRecords(issue, policy.app)) !== "none";
  return isProven ? folded : stepOn(folded, { type: "approval-unproven" });
}

/** The issue as its newest record has it, with nothing stepped. */
export function lastRecorded(snapshot: Snapshot): Folded {
  return begin(snapshot, readHistory(snapshot.issue, snapshot.app));
}

/** The part of `fold` that needs no word from Actions, which is all that a job needs. */
export function foldTimeline(snapshot: Snapshot, { toTheEnd }: { toTheEnd: boolean }): Folded {
  const { issue, app } = snapshot;
  const history = readHistory(issue, app);
  const mayStopEarly = !toTheEnd && history.damage.length === 0;
  let folded = begin(snapshot, history);
  const holdAfter = lastProvenItem(snapshot, history);
  const damagedAt = Math.max(
    ...history.damage.map((item) => (item.type === "comment" && item.edit?.at) || item.at),
  );
  const damage: Event = { type: "damage", at: damagedAt };
  if (history.damage.length > 0 && !holdAfter) folded = stepOn(folded, damage);
  if (history.restsOnPolicy) folded = stepOn(folded, { type: "policy-check" });
  if (history.cardDeleted) folded = stepOn(folded, { type: "card-deleted" });
  folded = stepOn(folded, { type: "openness", closed: issue.closed });
  // Ahead of the timeline, so that no `promote` publishes an edit that has not been checked.
  folded = stepOn(folded, { type: "draft" });
  // An edit takes its place by its time, and goes first within a second: a doubtful approval is refused.
  const editedAt = history.record ? (issue.editedAt ?? 0) : 0;
  const ignored = ignoredOnCard(issue, app);
  let textIsObserved = false;
  let seen: string | null = null;
  for (const item of issue.timeline) {
    if (!isCovered(item, folded.covers)) {
      if (!textIsObserved && item.at >= editedAt) {
        folded = observeTexts(folded);
        textIsObserved = true;
      }
      if (mayStopEarly && folded.notices.length >= NOTICES_PER_RECORD) return { ...folded, complete: false };
      folded = eventsOf(issue, item, seen, app)
        .map(
          (event): Event =>
            ignored.has(item.id) ? { ...event, origin: { ...event.origin, wasOutsider: true } } : event,
        )
        .reduce(stepOn, folded);
      if (item === holdAfter || (history.damage.includes(item) && !folded.state.held))
        folded = stepOn(folded, damage);
      if (advancesCoverage(item, app)) folded = { ...folded, covers: cover(item, folded.covers) };
    }
    if (item.type === "comment") seen = item.id;
  }
  if (!textIsObserved) folded = observeTexts(folded);
  return folded.state.membership ? stepOn(folded, { type: "campaign-stop" }) : folded;
}

/** The engine's own label events and unread comments must not cover a person's that has yet to appear. */
function advancesCoverage(item: Item, app: Actor): boolean {
  if (item.type === "label") return !isEngine(item.actor, app);
  return item.type === "deletion" || !item.provisional;
}

function begin(snapshot: Snapshot, { record, damage }: History): Folded {
  const { issue, config, app, now, facts } = snapshot;
  const policy: Policy = config.ok
    ? { config: config.value, configProblems: [], app, now, facts }
    : { config: { ...DEFAULT_CONFIG, ...record?.rules }, configProblems: config.problems, app, now, facts };
  const state = record?.state ?? { ...initialState(issue.number), cause: String(issue.createdAt) };
  const start = {
    issue,
    policy,
    record,
    state,
    notices: [],
    ignored: [],
    covers: record?.covers ?? NOTHING_COVERED,
    complete: true,
  };
  return record || damage.length > 0 ? start : adoptIfOld(start);
}

function adoptIfOld(folded: Folded): Folded {
  const { issue, policy } = folded;
  const status = labelledStatus(issue.labels);
  const horizon = policy.now - ADOPTION_AGE;
  const old = issue.timeline.filter(({ at }) => at < horizon);
  const labelling = issue.timeline.findLast(
    (item) => item.type === "label" && item.added && labelValue(item.label, "status") === status,
  );
  if (!status || (labelling?.at ?? issue.createdAt) >= horizon) return folded;
  if (status === "proposed" && old.every(({ type }) => type === "label")) return folded;
  const plans = old
    .filter((item) => item.type === "comment")
    .map((comment) => markerAt(issue, comment, "plan", "plan-detail"));
  const covers = old.reduce((covered, item) => cover(item, covered), folded.covers);
  return stepOn({ ...folded, covers }, { type: "adoption", status, plan: plans.findLast(Boolean) ?? null });
}

function observeTexts(before: Folded): Folded {
  const folded = stepOn(before, { type: "text" });
  const id = folded.state.plan?.comment;
  if (!id) return folded;
  const plan = planAt(folded.issue, id);
  return stepOn(folded, { type: "plan-text", plan: plan?.origin.edited === "by-another" ? null : plan });
}

/**
 * A job that launched, or began to rent, proves that the event in its id was carried out, even if the
 * record of it is gone. Replaying that far keeps the job followed, its hours counted and its machine reaped.
 */
function lastProvenItem({ issue, app }: Snapshot, { record, damage }: History): Item | undefined {
  if (damage.length === 0) return undefined;
  const fresh = issue.timeline.filter((item) => !isCovered(item, record?.covers ?? NOTHING_COVERED));
  const attributesOf = (item: Item, ...kinds: string[]) =>
    item.type === "comment" && isEngine(item.actor, app)
      ? markerAt(issue, item, ...kinds)?.marker.attributes
      : undefined;
  const signs = fresh.flatMap((item, place) => {
    const { job, machine } = attributesOf(item, ...SIGNS_OF_A_JOB) ?? {};
    return job ? { job, machine, place } : [];
  });
  return fresh.findLast((item, place) => {
    // A job that went back to a machine was wanted only once that had stopped.
    const stopped = attributesOf(item, POD_KINDS.stopped)?.machine;
    return signs.some(
      (sign) =>
        sign.job.startsWith(`${issue.number}-${item.id}-`) ||
        (stopped !== undefined && sign.machine === stopped && sign.place > place),
    );
  });
}
