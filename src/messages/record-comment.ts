import type { Folded } from "../pipeline/fold.ts";
import type { Notice } from "../pipeline/notices.ts";
import { owesBuiltinPlan } from "../pipeline/plans.ts";
import { postedMarkers } from "../pipeline/read-comment.ts";
import { encodeRecord, type IssueRecord } from "../pipeline/record.ts";
import { roundsOf } from "../pipeline/review-loop.ts";
import { gpuHoursUsed } from "../pipeline/state-queries.ts";
import { formatMarker, type MarkerDraft } from "../protocol/markers.ts";
import { isFinal } from "../protocol/names.ts";
import { hours, Links, paragraphs, within } from "./format.ts";
import { nextSteps } from "./next-steps.ts";
import { describeNotice } from "./notice-lines.ts";
import { LOOP_TITLES, roundTable } from "./rounds.ts";

const COMMENT_BYTES = 60_000;
const FRAME_BYTES = 12_000;

/** The one comment that settles a fold: a built-in role's marker if any, what happened, what is next, and the record. */
export function recordComment(folded: Folded, roleMarker: string | null): string {
  const { state, policy, issue, notices } = folded;
  const links = new Links(issue.url);
  const record = encodeRecord(recordOf(folded));
  const lines = [...new Set(notices.flatMap((notice) => describeNotice(notice, state, links) ?? []))];
  const room = COMMENT_BYTES - FRAME_BYTES - record.length - Buffer.byteLength(roleMarker ?? "");
  const happened = paragraphs(...within(room, lines));
  const moved = notices.some(({ type }) => type === "moved") && `The status is now \`${state.status}\`.`;
  // The built-in clarifier lists what to fix itself, and after its all-clear the planner speaks next.
  const isSaid = roleMarker !== null && (state.text.problems.length > 0 || owesBuiltinPlan(state, policy));
  const next = folded.complete && !isSaid && nextSteps(state, policy, links);
  const milestone = milestoneMarker(folded, happened, links);
  if (milestone)
    return paragraphs(
      formatMarker({ ...milestone, body: paragraphs(milestone.body, moved, next) }, postedMarkers(issue)),
      record,
    );
  return paragraphs(roleMarker, happened, moved, next, record);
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

/** Reaching a cap and finishing are markers, so that agents can wait for them. */
function milestoneMarker({ state, notices }: Folded, happened: string, links: Links): MarkerDraft | null {
  if (state.block?.reason === "cap" && notices.some(({ type }) => type === "blocked")) {
    const { loop } = state.block;
    const heading = `## ${LOOP_TITLES[loop]} reached its cap`;
    return { kind: "abort", body: paragraphs(heading, happened, roundTable(roundsOf(state, loop), links)) };
  }
  if (
    !isFinal(state.status) ||
    !notices.some((notice) => notice.type === "moved" && notice.to === state.status)
  )
    return null;
  const { results, verification } = state.attempt;
  const check = verification?.attested ? "attested by hand" : "verified by hash";
  const approved = state.approval?.gpuHours;
  return {
    kind: "done",
    body: paragraphs(
      state.status === "archived" ? "## Archived" : "## Done",
      happened,
      verification?.passed &&
        `${links.comment(results, "The results")} are ${links.comment(verification.comment, check)}.`,
      state.jobs.length > 0 &&
        `Jobs used ${hours(gpuHoursUsed(state))} GPU-hours${typeof approved === "number" ? ` of ${hours(approved)} approved` : ""}.`,
    ),
  };
}
