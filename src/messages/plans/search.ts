import { seedsIn } from "../../protocol/results/arms.ts";
import { armsKept } from "../../protocol/search/search-plan.ts";
import { distinctArms, RANK } from "../../protocol/search/winners.ts";
import { combinationsOf } from "../../protocol/spec/cells.ts";
import { questionOf } from "../../protocol/spec/question.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { type Stage, stagesOf } from "../../protocol/spec/stages.ts";
import { code } from "../text/escape.ts";
import { count, paragraphs, someNames } from "../text/format.ts";

/** How the spec prunes and picks, and where that would make its answer look better than it is. */
export function describeSearch(spec: RunSpec): string {
  const stages = stagesOf(spec);
  const compared = stages.find(({ name }) => name === questionOf(spec)?.stage);
  return paragraphs(
    ...stages.flatMap((stage) => [describePruning(spec, stage), describeWinners(stage, stages)]),
    compared?.prune &&
      "**Warning: the compared cells are pruned.** Those that finish were chosen by their own values, so they look better than they are. Confirm the best on fresh seeds, in a stage with `from`.",
  );
}

function describePruning(spec: RunSpec, stage: Stage): string | null {
  if (!stage.prune) return null;
  const { metric, goal, after } = stage.prune;
  const [arms, kept] = [distinctArms(combinationsOf(stage.cells)).length, armsKept(spec, stage)];
  const saving =
    arms > kept * stage.machines
      ? `At least ${kept} of ${count(arms, "arm")} will run to the end${stage.machines > 1 ? " on each machine" : ""}, and the hours that the others do not use are not charged.`
      : `It leaves ${kept} to finish${stage.machines > 1 ? " on each machine" : ""}, so with ${count(arms, "arm")} only a NaN stops one.`;
  return `**Pruning${spec.stages ? ` in ${code(stage.name)}` : ""}:** a cell is stopped when its ${code(metric)} is hopelessly ${goal === "min" ? "high" : "low"}${after ? ` from step ${after} on` : ""}, or is not finite. ${saving}`;
}

function describeWinners({ name, from, cells }: Stage, stages: readonly Stage[]): string | null {
  const source = stages.find((stage) => stage.name === from?.stage);
  if (!from || !source) return null;
  const own = combinationsOf(cells);
  const listed = distinctArms(own.filter((cell) => !(RANK in cell))).length;
  const [searched, seeds] = [seedsIn(combinationsOf(source.cells)), seedsIn(own)];
  const used = [...seeds].filter((seed) => searched.has(seed));
  const flattery = "A winner may only have been lucky, and would be lucky again.";
  return paragraphs(
    `**Winners:** ${code(name)} runs the ${count(from.best, "arm")} of ${code(from.stage)} with the ${from.goal === "min" ? "lowest" : "highest"} ${code(from.metric)}${source.prune ? " among those that finish" : ""}${listed > 0 ? `, and ${count(listed, "listed arm")}` : ""}: at most ${count(own.length, "cell")}.`,
    used.length > 0 &&
      `**Warning: the seeds of ${code(name)} are not fresh.** ${code(from.stage)} also uses ${someNames(used)}. ${flattery}`,
    seeds.size === 0 &&
      `**Warning: ${code(name)} has no fresh seeds.** Give it a parameter named \`seed\`. ${flattery}`,
  );
}
