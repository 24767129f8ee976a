import type { Folded } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { encodeRecord, type IssueRecord } from "../pipeline/history/record.ts";
import type { Notice } from "../pipeline/notices.ts";
import { builtinIsNext } from "../pipeline/whose-turn.ts";
import { formatMarker } from "../protocol/comments/markers.ts";
import { milestoneMarker } from "./milestones.ts";
import { nextSteps } from "./next-steps.ts";
import { describeNotice } from "./notice-lines.ts";
import { Links, paragraphs, within } from "./text/format.ts";

const COMMENT_BYTES = 60_000;
const FRAME_BYTES = 14_000;

/**
 * What settles a fold: the parts of a built-in role's marker, if any, and then what happened, what
 * is next, and the record. Those share the last part's comment, unless they are a marker themselves.
 */
export function recordComments(folded: Folded, parts: readonly string[]): string[] {
  const { state, policy, issue, notices } = folded;
  const links = new Links(issue.url);
  const record = encodeRecord(recordOf(folded));
  const lines = [...new Set(notices.flatMap((notice) => describeNotice(notice, folded, links) ?? []))];
  const room = COMMENT_BYTES - FRAME_BYTES - record.length - Buffer.byteLength(parts.at(-1) ?? "");
  const happened = paragraphs(...within(room, lines));
  const moved = notices.some(({ type }) => type === "moved") && `The status is now \`${state.status}\`.`;
  // The built-in clarifier lists what to fix itself, and another built-in may be about to speak.
  const isSaid =
    (parts.length > 0 && state.status === "proposed" && state.text.problems.length > 0) ||
    builtinIsNext(state, policy);
  const next = folded.complete && !isSaid && nextSteps(state, policy, links);
  const milestone = milestoneMarker(folded, happened, links);
  if (!milestone) return [...parts.slice(0, -1), paragraphs(parts.at(-1), happened, moved, next, record)];
  const marker = formatMarker(
    { ...milestone, body: paragraphs(milestone.body, moved, next) },
    postedMarkers(issue),
  );
  return [...parts, paragraphs(marker, record)];
}

function recordOf({ record, covers, notices, policy, state }: Folded): IssueRecord {
  const { roles, caps, trusted_bots } = policy.config;
  return {
    sequence: (record?.sequence ?? 0) + 1,
    covers,
    outcomes: notices.flatMap(outcomeOf),
    rules: { roles, caps, trusted_bots },
    state,
  };
}

function outcomeOf(notice: Notice): IssueRecord["outcomes"] {
  if (notice.type === "accepted") return [{ event: notice.request.origin.id, result: "accepted" }];
  return notice.type === "refused" ? [{ event: notice.request.origin.id, result: notice.refusal.code }] : [];
}
