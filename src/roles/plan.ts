import { code, fence } from "../messages/escape.ts";
import { count, hours, Links, paragraphs, table } from "../messages/format.ts";
import { needsReview } from "../pipeline/approval.ts";
import { specIn } from "../pipeline/plans.ts";
import type { Policy } from "../pipeline/policy.ts";
import type { State } from "../pipeline/state.ts";
import { isExperiment } from "../pipeline/state-queries.ts";
import type { Issue } from "../pipeline/timeline.ts";
import { expandCells } from "../protocol/cells.ts";
import type { MarkerDraft } from "../protocol/markers.ts";
import { defaultBranchOf } from "../protocol/names.ts";
import { computeSize, statedGpuHours } from "../protocol/plan-cost.ts";
import type { RunSpec } from "../protocol/run-spec.ts";

const LISTED = 6;

export function plan(issue: Issue, state: State, policy: Policy): MarkerDraft {
  const found = specIn(issue.body, policy);
  if (!found?.ok) {
    const stated = statedGpuHours(issue.body);
    const body =
      "The planner is off and there is no run spec, so the issue is its own plan and is carried out by hand.";
    return { kind: "plan", body: paragraphs("## Plan", stated !== null && costGate(stated), body) };
  }
  const { spec, source } = found.value;
  return {
    kind: "plan",
    body: paragraphs(
      "## Plan",
      costGate(spec.gpu_hours),
      isExperiment(state)
        ? table(["", ""], [["Code", describeCode(spec, issue, policy)], ...describeRun(spec, policy)])
        : `No job runs for a \`type:${state.type}\` issue: its code is reviewed and tested.`,
      fence(source, "yaml epm"),
    ),
  };
}

function costGate(gpuHours: number): string {
  const size = computeSize(gpuHours);
  const word = size === "large" ? "approve-large" : "approve";
  return `**Cost gate:** ${hours(gpuHours)} GPU-hours (\`compute:${size}\`). Nothing runs before a writer says \`${word}\`.`;
}

function describeCode(spec: RunSpec, issue: Issue, policy: Policy): string {
  const ref = spec.ref ?? defaultBranchOf(issue.number);
  const head = policy.facts.ref(ref);
  if (!head) return `${code(ref)}, which does not exist yet. It is written and submitted after approval.`;
  const then = needsReview(head, policy)
    ? "It is new code, so it is reviewed after approval."
    : "Exactly this commit runs.";
  return `${code(ref)} at ${new Links(issue.url).commit(head.commit)}. ${then}`;
}

function describeRun(spec: RunSpec, { config }: Policy): string[][] {
  const cells = expandCells(spec.cells).map(({ name }) => name);
  const pool = spec.runner ?? Object.keys(config.runners)[0] ?? "";
  const [store] = Object.values(config.stores);
  return [
    ["Runs on", `the ${code(pool)} pool, ${count(spec.gpus_per_cell, "GPU")} a cell`],
    ["Cells", `${cells.length.toLocaleString("en-US")}: ${some(cells)}`],
    ["Steps", some(Object.keys(spec.steps))],
    ["Delivers", `${some(spec.delivers) || "whatever each cell writes"}, to ${code(store?.directory ?? "")}`],
  ];
}

function some(names: readonly string[]): string {
  const listed = names.slice(0, LISTED).map((name) => code(name, 80));
  return (
    listed.join(", ") +
    (names.length > LISTED ? ` and ${(names.length - LISTED).toLocaleString("en-US")} more` : "")
  );
}
