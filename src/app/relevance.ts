import { looksManaged } from "../pipeline/history/fold.ts";
import { ruleForKind } from "../pipeline/marker-table.ts";
import { type AwaitedReplies, isRelevant } from "../pipeline/requests/replies.ts";
import { commandOfMarker, parseCommands } from "../protocol/comments/commands.ts";
import { parseMarkers } from "../protocol/comments/markers.ts";
import { sourceOf } from "../protocol/comments/references.ts";
import { readReply } from "../protocol/comments/replies.ts";
import {
  AGENT_KINDS,
  CLEAN_RESULT_LABELS,
  isKeepLabel,
  labelledStatus,
  labelValue,
  POD_KINDS,
} from "../protocol/names.ts";

// Judged from the payload alone, so that an event which cannot matter costs no API call.

const JOB_KINDS: readonly string[] = [...Object.values(AGENT_KINDS), ...Object.values(POD_KINDS)];

export interface PayloadIssue {
  readonly body?: string | null;
  readonly labels?: readonly ({ readonly name: string } | null)[];
  readonly pull_request?: unknown;
}

function labelsOf(issue: PayloadIssue): string[] {
  return (issue.labels ?? []).filter((label) => label !== null).map(({ name }) => name);
}

export function isManagedIssue(issue: PayloadIssue): boolean {
  return !issue.pull_request && looksManaged(labelsOf(issue), issue.body ?? "");
}

export function labelMatters(issue: PayloadIssue, label: string): boolean {
  if (labelValue(label, "status") !== null) return true;
  return (
    (isKeepLabel(label) ||
      ["type", "cap", "compute", "prio", "pod"].some((family) => labelValue(label, family) !== null)) &&
    isManagedIssue(issue)
  );
}

export function speaksToBot(comment: string): boolean {
  return (
    parseCommands(comment).length > 0 ||
    parseMarkers(comment).some(
      (marker) => JOB_KINDS.includes(marker.kind) || (ruleForKind(marker.kind) ?? commandOfMarker(marker)),
    )
  );
}

/** After a restart nothing is remembered, so the issue's label has to say what it might be listening for. */
export function mayBeRelevant(
  issue: PayloadIssue,
  comment: string,
  awaited: AwaitedReplies | undefined,
): boolean {
  const reply = readReply(comment);
  if (awaited) return isRelevant(awaited, reply);
  const status = labelledStatus(labelsOf(issue)) ?? "proposed";
  return (
    status === "proposed" ||
    (status === "blocked" && /^[\w-]+$/.test(reply.firstWords)) ||
    reply.nearMisses.length > 0
  );
}

/** The issue that a clean result was drafted from. */
export function sourceOfDraft(issue: PayloadIssue, earlierBody?: string): number | null {
  const isDraft = labelsOf(issue).some((label) =>
    label.toLowerCase().startsWith(CLEAN_RESULT_LABELS.published),
  );
  return isDraft ? (sourceOf(issue.body) ?? sourceOf(earlierBody)) : null;
}

/** The one part of a progress comment that the status card shows. */
export function slurmQueueIn(comment: string): string | undefined {
  return /^<!-- epm:progress [^\n]*?(slurm_job=\S+ slurm_reason=\S+)/.exec(comment)?.[1];
}
