import type { Command } from "../../protocol/comments/commands.ts";
import { parseProposals } from "../../protocol/comments/proposals.ts";
import type { MarkerEvent } from "../events.ts";
import type { Refusal } from "../notices.ts";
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

export function create({ state, notices }: StepContext, command: Command): Refusal | null {
  if (!state.followUps) return { code: "no-follow-ups" };
  if (!/^\d[\d, ]*$/.test(command.args))
    return { code: "bad-arguments", usage: "the proposals' numbers, as in `create 1,2`" };
  const indexes = command.args.match(/\d+/g)?.map(Number) ?? [];
  const { proposals } = state.followUps;
  const unknown = indexes.find((index) => !proposals.some((proposal) => proposal.index === index));
  if (unknown !== undefined) return { code: "unknown-proposal", index: unknown };
  for (const proposal of proposals.filter(({ index }) => indexes.includes(index))) {
    if (proposal.issue !== null)
      notices.push({ type: "already-filed", index: proposal.index, issue: proposal.issue });
    proposal.wanted = true;
  }
  return null;
}
