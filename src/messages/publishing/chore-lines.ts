import type { Chore, ChoreResult } from "../../pipeline/publishing/chores.ts";
import type { State } from "../../pipeline/state/state.ts";
import { code } from "../text/escape.ts";
import { bullets, type Links, paragraphs } from "../text/format.ts";

const MOST_CHANGES = 30;

const ATTEMPTS: Readonly<Record<Chore["do"], string>> = {
  "open-pull": "open a draft pull request",
  "post-check": "show the verdict as a check",
  "ready-pull": "mark the pull request ready",
  draft: "draft the clean result",
  fill: "fill in the clean result's references",
  "put-back-label": "put the clean result's label back",
  publish: "publish the clean result",
  "file-child": "file a follow-up",
  "file-experiment": "file a proposed experiment",
  "file-confirmation": "run a winner on fresh seeds",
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
    case "fill": {
      const changes = result.changes ?? [];
      const lines = changes
        .slice(0, MOST_CHANGES)
        .map(({ reference, from, to }) => `${code(reference)}: ${code(from, 60)} is now ${code(to, 60)}`);
      return paragraphs(
        `The references in #${chore.number} are filled in.${changes.length > 0 ? " These have changed, so read the words around them again:" : ""}`,
        bullets(lines),
        lines.length < changes.length && `And ${changes.length - lines.length} more.`,
      );
    }
    case "publish": {
      const older = result.superseded?.map((number) => `#${number}`).join(", ");
      return `The clean result #${chore.number} is published.${older ? ` It supersedes ${older}.` : ""}`;
    }
    case "file-confirmation":
      return `The winner of #${chore.of} runs again on fresh seeds, as #${result.number}.`;
    case "file-experiment":
    case "file-child":
      return `Proposal ${chore.index} is filed as #${result.number}.`;
    default:
      return null;
  }
}
