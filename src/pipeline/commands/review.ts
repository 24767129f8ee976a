import type { Command } from "../../protocol/comments/commands.ts";
import { inPlaceOfAgent, isAgentBlock } from "../agents/agent-blocks.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import type { CommandRule } from "../requests/command-rule.ts";
import { findingsIn, receiveVerdict } from "../reviews/judging.ts";
import { awaitedJudges } from "../reviews/review-loop.ts";
import type { StepContext } from "../step-context.ts";

const HINT = "`/review pass` or `/review fail what is wrong`";

export const review: CommandRule = {
  usage: "/review pass|fail [notes]",
  when: "`code-reviewing`",
  effect: "Gives the verdict on the submitted commit.",
  impact: "changes",
  offered: ({ status, block }) => (isAgentBlock(block) ? block?.from : status) === "code-reviewing",
  awaited: ({ actions }) =>
    actions.some((action) => action.do === "judge" && action.role === "code-review") ? "usual" : "implied",
  forms: () =>
    ["/review pass", "/review fail"].map((words) => ({ words, takes: "notes", isTextOptional: true })),
  hint: () => HINT,
  allowedOnHold: ({ args }) => /^fail/i.test(args),
  run: (context, command, origin) => inPlaceOfAgent(context, () => giveVerdict(context, command, origin)),
};

function giveVerdict(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const said = /^(pass|fail)(?![\w/|-]| [/|] | or )[\s:,.!—–-]*(.*)$/i.exec(command.args);
  if (!said?.[1]) return { code: "bad-arguments", usage: HINT };
  const word = said[1].toUpperCase();
  const [role = "code-review"] = awaitedJudges(context.state, context.policy, "code-review");
  return receiveVerdict(context, origin, {
    role,
    verdict: { word, passed: word === "PASS" },
    findings: findingsIn(`${said[2]}\n${command.below ?? ""}`),
    ...(word === "FAIL" && { isBinding: true }),
  });
}
