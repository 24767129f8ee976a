import { looksManaged } from "../pipeline/fold.ts";
import { ruleForKind } from "../pipeline/marker-table.ts";
import { commandOfMarker, parseCommands } from "../protocol/commands.ts";
import { parseMarkers } from "../protocol/markers.ts";
import { labelledStatus, labelValue } from "../protocol/names.ts";

// Judged from the payload alone, so that an event which cannot matter costs no API call.

export interface PayloadIssue {
  readonly body?: string | null;
  readonly labels?: readonly ({ readonly name: string } | null)[];
  readonly pull_request?: unknown;
}

function labelsOf(issue: PayloadIssue): string[] {
  return (issue.labels ?? []).flatMap((label) => label?.name ?? []);
}

export function isManagedIssue(issue: PayloadIssue): boolean {
  return !issue.pull_request && looksManaged(labelsOf(issue), issue.body ?? "");
}

export function labelMatters(issue: PayloadIssue, label: string): boolean {
  if (labelValue(label, "status") !== null) return true;
  return (
    ["type", "cap", "compute"].some((family) => labelValue(label, family) !== null) && isManagedIssue(issue)
  );
}

export function speaksToBot(comment: string): boolean {
  const markers = parseMarkers(comment);
  return (
    markers.some((marker) => ruleForKind(marker.kind) ?? commandOfMarker(marker)) ||
    parseCommands(comment).length > 0
  );
}

/** After a restart nothing is remembered, and any issue at `proposed` may be asking. */
export function mayBeAnswer(issue: PayloadIssue, asksQuestion: boolean | undefined): boolean {
  return asksQuestion ?? (labelledStatus(labelsOf(issue)) ?? "proposed") === "proposed";
}
