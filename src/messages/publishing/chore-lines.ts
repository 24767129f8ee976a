import type { Chore, ChoreResult } from "../../pipeline/publishing/chores.ts";
import type { State } from "../../pipeline/state/state.ts";
import { code } from "../text/escape.ts";
import type { Links } from "../text/format.ts";

const ATTEMPTS: Readonly<Record<Chore["do"], string>> = {
  "open-pull": "open a draft pull request",
  "post-check": "show the verdict as a check",
  "ready-pull": "mark the pull request ready",
  draft: "draft the clean result",
  "put-back-label": "put the clean result's label back",
  publish: "publish the clean result",
  "file-child": "file a follow-up",
};

export function describeChore(chore: Chore, result: ChoreResult, state: State, links: Links): string | null {
  if (result.refused !== undefined) return `Could not ${ATTEMPTS[chore.do]}: ${code(result.refused, 300)}`;
  switch (chore.do) {
    case "open-pull":
      return `The pull request for ${code(chore.ref)} is #${result.number}.`;
    case "ready-pull":
      return `Pull request #${chore.number} is ready for review.`;
    case "draft":
      return result.keptEdits
        ? `Somebody has edited #${result.number}, so it was left as it is. To use ${links.comment(state.attempt.writeUp?.comment ?? null, "the new write-up")}, copy it there.`
        : `The clean result is drafted in #${result.number}.`;
    case "publish": {
      const older = result.superseded?.map((number) => `#${number}`).join(", ");
      return `The clean result #${chore.number} is published.${older ? ` It supersedes ${older}.` : ""}`;
    }
    case "file-child":
      return `Proposal ${chore.index} is filed as #${result.number}.`;
    default:
      return null;
  }
}
