import { agentOf } from "../../config/roles.ts";
import type { Config } from "../../config/schema.ts";
import { OVERRUN } from "../../pipeline/runs/budget.ts";
import { type Campaign, limitsOf } from "../../protocol/campaigns/limits.ts";
import { NEXT_EXPERIMENTS } from "../../protocol/names.ts";
import { armName } from "../../protocol/statistics/comparison.ts";
import { describeAmount } from "../agents/agent-lines.ts";
import { code } from "../text/escape.ts";
import { count, dollars, hours, paragraphs, table } from "../text/format.ts";

/** Every limit, with its default where the issue gives none. */
export function describeLimits(number: number, campaign: Campaign, config: Config): string {
  const { gpu_hours, per_experiment, at_once, days, usd, pools, experiments, give_up_after, compare } =
    limitsOf(campaign);
  const agent = agentOf(config.roles, NEXT_EXPERIMENTS);
  const rents = Object.entries(config.runners).some(
    ([name, { rent }]) => rent && (pools?.includes(name) ?? true),
  );
  const baseline = compare?.baseline ? `, against ${code(armName(compare.baseline))}` : "";
  const rows = [
    ["GPU-hours", `${hours(gpu_hours)}, for all experiments together`],
    [
      "One experiment",
      `up to ${hours(Math.min(per_experiment ?? gpu_hours, gpu_hours / OVERRUN))} GPU-hours. It reserves ${OVERRUN * 100}% of its own.`,
    ],
    ["At once", at_once === undefined ? "as many as fit" : count(at_once, "experiment")],
    ["Days", days === undefined ? "no limit" : `${days} from the approval`],
    ...(rents || usd ? [["Rent", usd === undefined ? "no limit of its own" : dollars(usd)]] : []),
    ["Pools", (pools ?? Object.keys(config.runners)).map((name) => code(name)).join(", ")],
    ["Experiments", `up to ${experiments}, and their confirmations`],
    ["Gives up after", `${give_up_after} in a row that fail or find nothing`],
    [
      "Compares",
      compare
        ? `${code(compare.metric)}, ${compare.goal === "min" ? "lower" : "higher"} being better${baseline}`
        : "what each experiment says",
    ],
    [
      "Proposed by",
      agent
        ? `${code(agent)}, within ${describeAmount(config.budget.agent_issue)}`
        : "people, or their agents",
    ],
  ];
  return paragraphs(
    `Approving this approves every experiment with the line \`Campaign: #${number}\` that fits these limits, if its author could have approved it or the campaign proposed it. New code is still reviewed.`,
    table(["", ""], rows),
  );
}
