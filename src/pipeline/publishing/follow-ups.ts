import { parseProposals } from "../../protocol/comments/proposals.ts";
import type { MarkerEvent } from "../events.ts";
import type { Refusal } from "../notices.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";

export function receiveFollowUps({ state }: StepContext, { marker, origin }: MarkerEvent): Refusal | null {
  const proposals = parseProposals(marker.body);
  if (proposals.length === 0 || !origin.comment)
    return { code: "bad-arguments", usage: "each proposal under a heading like `### 1. Title`" };
  // A list that is posted again does not make its proposals new.
  const filedAs = (title: string): number | null =>
    state.followUps?.proposals.find((earlier) => earlier.title === title)?.issue ?? null;
  state.followUps = {
    comment: origin.comment,
    proposals: proposals.map(({ index, title }) => ({
      index,
      title,
      wanted: filedAs(title) !== null,
      issue: filedAs(title),
    })),
  };
  return null;
}

/** The numbers of the proposals that nobody has asked to file. */
export function unfiledProposals({ followUps }: State): number[] {
  return followUps?.proposals.filter(({ wanted }) => !wanted).map(({ index }) => index) ?? [];
}
