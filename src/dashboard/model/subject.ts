import { canApprove } from "../../pipeline/plans/approval.ts";
import { judgingLoop, openRound } from "../../pipeline/reviews/review-loop.ts";
import type { State } from "../../pipeline/state/state.ts";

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
