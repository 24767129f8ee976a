import type { Command } from "../../protocol/comments/commands.ts";
import type { Refusal } from "../notices.ts";
import { discardable } from "../rentals/pod-queries.ts";
import { anyOf, asked, type CommandRule } from "../requests/command-rule.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";

export const discard: CommandRule = {
  usage: "/discard [machine]",
  when: "a rented machine is stopped or held",
  effect: "Deletes it, with its unverified files. Of several, name one, or `all`.",
  impact: "destroys",
  offered: (state) => discardable(state).length > 0,
  awaited: (wait) => (asked(wait, "discard") ? "alternative" : "implied"),
  // Always by name, so that a page which is out of date cannot delete another machine than it showed.
  forms: (state) => discardable(state).map(({ pod }) => ({ words: `/discard ${pod.name}`.trim() })),
  hint,
  run,
};

const NAMES_SHOWN = 5;

function hint(state: State): string {
  const names = discardable(state)
    .slice(0, NAMES_SHOWN)
    .map(({ pod }) => pod.name);
  return anyOf([...names, "all"].map((name) => `/discard ${name}`));
}

/** With several machines, one must be named: this is the only way that unverified files are ever deleted. */
function run({ state, policy, notices }: StepContext, { args, remark }: Command): Refusal | null {
  const jobs = discardable(state);
  if (jobs.length === 0) return { code: "no-machine" };
  const said = remark ? "" : (args.split(":")[0] ?? "").replaceAll("`", "").trim().toLowerCase();
  const chosen = jobs.filter(
    ({ pod }) => said === "all" || said === pod.name || (!said && jobs.length === 1),
  );
  if (chosen.length === 0) return { code: "bad-arguments", usage: hint(state) };
  for (const { pod } of chosen) Object.assign(pod, { isDiscarded: true, reapAt: policy.now, tries: 0 });
  notices.push({ type: "discarded", jobs: chosen });
  return null;
}
