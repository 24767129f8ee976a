import type { CommandRule } from "../requests/command-rule.ts";
import { approvalForms, approve, awaitedApproval } from "./approve.ts";

export const approveLarge: CommandRule = {
  ...approve,
  usage: "approve-large [variant]",
  when: "the same",
  effect: "Approves a plan of any size.",
  awaited: (wait) => awaitedApproval(wait, "approve-large"),
  forms: (state) => approvalForms(state, "approve-large"),
};
