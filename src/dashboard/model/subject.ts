import { canApprove } from "../../pipeline/plans/approval.ts";
import { draftDigest } from "../../pipeline/publishing/draft-text.ts";
import { judgingLoop, openRound } from "../../pipeline/reviews/review-loop.ts";
import type { State } from "../../pipeline/state/state.ts";
import type { IssueView } from "./issue-view.ts";

/** What a command given now would decide on. A form carries these, so that nobody decides on what they were not shown. */
export const SUBJECTS = {
  plan: {
    of: (state: State): string => (canApprove(state) ? (state.plan?.digest ?? "") : ""),
    changed: "The plan has changed since this page showed it.",
  },
  submission: {
    of: (state: State): string => {
      const loop = judgingLoop(state);
      const round = loop && openRound(state, loop);
      return round ? `${round.serial}-${round.commit ?? ""}` : "";
    },
    changed: "Something newer has been submitted for review since this page was shown.",
  },
  draft: {
    of: (state: State): string => (state.status === "awaiting-promotion" ? (state.draft?.seen ?? "") : ""),
    changed: "The clean result has changed since this page was shown.",
  },
} as const;

export type SubjectName = keyof typeof SUBJECTS;
export const SUBJECT_NAMES = Object.keys(SUBJECTS) as SubjectName[];

/** The version of each subject that a page's reader is known to have seen. */
export type Seen = Readonly<Partial<Record<SubjectName, string>>>;

/** What a form was first shown with, unless its reader has ticked a newer version. Nothing else moves it on. */
export function seenIn(fields: Readonly<Record<string, string>>): Seen {
  return Object.fromEntries(
    SUBJECT_NAMES.map((name) => [name, fields[`read-${name}`] || fields[name] || ""]),
  );
}

export function subjectsOf(state: State): Seen {
  return Object.fromEntries(SUBJECT_NAMES.map((name) => [name, SUBJECTS[name].of(state)]));
}

/** What a task's own page shows. A draft's shows its text, which its experiment may not have taken in yet. */
export function subjectsOn({ result, issue, folded }: IssueView): Seen {
  return result?.standing === "draft" ? { draft: draftDigest(issue) } : subjectsOf(folded.state);
}

export function unseenAmong(now: Seen, seen: Seen): SubjectName[] {
  return SUBJECT_NAMES.filter((name) => now[name] && now[name] !== seen[name]);
}
