import type { Command } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import type { Refusal } from "../notices.ts";
import { unfiledProposals } from "../publishing/follow-ups.ts";
import { asked, type CommandRule } from "../requests/command-rule.ts";
import type { StepContext } from "../step-context.ts";

export const create: CommandRule = {
  usage: "create 1,2",
  when: "after a `follow-ups` marker",
  effect: "Files those proposals as child issues, once each.",
  impact: "changes",
  offered: (state) => unfiledProposals(state).length > 0,
  awaited: (wait) => {
    if (asked(wait, "create")) return "usual";
    return isFinal(wait.state.status) ? "implied" : null;
  },
  forms: (state) => {
    const open = unfiledProposals(state);
    return [...new Set([open.join(","), ...open.map(String)])].map((indexes) => ({
      words: `create ${indexes}`,
    }));
  },
  hint: (state) => `\`create ${unfiledProposals(state).join(",")}\`, or any of those numbers`,
  run,
};

function run({ state, notices }: StepContext, command: Command): Refusal | null {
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
