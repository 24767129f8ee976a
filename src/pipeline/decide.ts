import { ISSUE_TYPES, isKeepLabel, KEEP_LABEL, labelValue, labelValues } from "../protocol/names.ts";
import { wantedAgentJobs } from "./agents/agent-tasks.ts";
import { campaignLabel } from "./campaigns/ledger-queries.ts";
import { campaignWakes, type Wakes } from "./campaigns/wakes.ts";
import { earliest } from "./earliest.ts";
import type { Folded } from "./history/fold.ts";
import { podLabel } from "./rentals/pod-queries.ts";
import { nextReaping } from "./rentals/pod-watch.ts";
import { capOfLabel } from "./requests/labels.ts";
import { wantedJobs } from "./runs/jobs.ts";
import { retryAt } from "./runs/run-failures.ts";
import { DEADLINES, staleAt } from "./runs/run-watch.ts";
import { claimedRun, type Dispatchable } from "./state/agent-state.ts";
import { allJobs, computeClass } from "./state/state-queries.ts";

export interface Intents {
  readonly addLabels: readonly string[];
  readonly removeLabels: readonly string[];
  /** Wanted jobs for which GitHub lists no run. */
  readonly dispatch: readonly Dispatchable[];
  readonly cancel: readonly { readonly run: string; readonly force: boolean }[];
  readonly wake: Wakes["issues"];
  /** When to look again even if nothing happens on the issue. */
  readonly wakeAt: number | null;
}

const LABEL_EVENT_LAG = 30_000;
const LABEL_POLL = 2_000;
/** Shorter than the sweep interval, so that every sweep finds it due. */
const RUN_POLL = 20_000;
/** A job that waits for a slot is woken when one is free. This is for when that is missed. */
const QUEUE_POLL = 30 * 60_000;

/** What must be done to make the world match a state that is on record. */
export function decide(folded: Folded): Intents {
  const { state, policy } = folded;
  const unfinished = allJobs(state).filter((job) => !job.ended && !job.waits);
  const jobs = [...wantedJobs(state, policy), ...wantedAgentJobs(state, policy)].filter(
    (job) => !claimedRun(job) && policy.facts.runs(job).length === 0,
  );
  const dispatch = [...owedReaper(folded), ...jobs];
  const { add, remove, unexplained } = labelChanges(folded);
  const watchesBranch =
    state.status === "implementing" && policy.config.roles["experiment-implementation"] === "off";
  const polls =
    unfinished.length > 0 ||
    dispatch.length > 0 ||
    watchesBranch ||
    (state.status === "testing" && state.checks !== null);
  const isQueued = state.jobs.some((job) => job.waits && !job.ended);
  const wait = unexplained ? LABEL_POLL : polls ? RUN_POLL : isQueued ? QUEUE_POLL : null;
  const wakes = campaignWakes(state, policy);
  return {
    addLabels: add,
    removeLabels: remove,
    dispatch,
    cancel: owedCancels(folded),
    wake: wakes.issues,
    wakeAt: earliest([
      wakes.wakeAt,
      wait === null ? staleAt(state) : policy.now + wait,
      nextReaping(state),
      retryAt(state, policy.now),
    ]),
  };
}

export function owedCancels({ state, policy }: Folded): Intents["cancel"] {
  return allJobs(state).flatMap((job) => {
    if (job.ended || job.waits || job.cancelledAt === null) return [];
    const force = policy.now >= job.cancelledAt + DEADLINES.cancelled;
    return policy.facts.runs(job).flatMap((run) => (run.completed ? [] : { run: run.id, force }));
  });
}

export function owedReaper({ state: { pods }, policy }: Folded): Dispatchable[] {
  const { reaper } = pods;
  const isDue = reaper && policy.now < reaper.wantedAt + DEADLINES.runStarted;
  return isDue && policy.facts.runs(reaper).length === 0 ? [reaper] : [];
}

function labelChanges({ issue, state, policy }: Folded): {
  add: string[];
  remove: string[];
  unexplained: boolean;
} {
  const size = computeClass(state);
  const pod = podLabel(state);
  const hasType = labelValues(issue.labels, "type").some((value) =>
    ISSUE_TYPES.some((type) => type === value),
  );
  const wanted = [
    `status:${state.status}`,
    ...(size ? [`compute:${size}`] : []),
    ...(state.type && !hasType ? [`type:${state.type}`] : []),
    ...(state.capLabel ? [`cap:${state.capLabel}`] : []),
    ...(state.pods.keeps ? [KEEP_LABEL] : []),
    ...(pod ? [`pod:${pod}`] : []),
    ...(state.membership?.isListed ? [campaignLabel(state.membership.campaign)] : []),
  ];
  const canonical = (label: string): string => label.toLowerCase().replace(/:\s+/, ":").trim();
  const isRequest = (label: string): boolean =>
    labelValue(label, "status") !== null || capOfLabel(label) !== null || isKeepLabel(label);
  const isOurs = (label: string): boolean =>
    isRequest(label) ||
    /^pod:(?:running|stopped|deleted)$/.test(canonical(label)) ||
    (size !== null && labelValue(label, "compute") !== null);
  const surplus = issue.labels.filter((label) => isOurs(label) && !wanted.includes(canonical(label)));
  // A label can be on the issue seconds before its event says who set it.
  const awaitsEvent = (label: string): boolean => {
    const last = issue.timeline.findLast((item) => item.type === "label" && item.label === label);
    return (
      isRequest(label) &&
      !(last?.type === "label" && last.added) &&
      policy.now < issue.updatedAt + LABEL_EVENT_LAG
    );
  };
  return {
    add: wanted.filter((label) => !issue.labels.some((present) => canonical(present) === label)),
    remove: surplus.filter((label) => !awaitsEvent(label)),
    unexplained: surplus.some(awaitsEvent),
  };
}
