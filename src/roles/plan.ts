import { PROVIDER_KINDS } from "../config/providers/index.ts";
import { describeStore, storesFor } from "../config/stores.ts";
import { describeLimits } from "../messages/campaigns/campaign-plan.ts";
import { describeChanges } from "../messages/plans/plan-changes.ts";
import { describeChoice } from "../messages/plans/question.ts";
import { describeRent } from "../messages/rentals/pod-lines.ts";
import { code, fence } from "../messages/text/escape.ts";
import {
  count,
  details,
  dollars,
  hours,
  Links,
  paragraphs,
  someNames,
  table,
  within,
} from "../messages/text/format.ts";
import { readCampaign } from "../pipeline/campaigns/fit.ts";
import type { Issue } from "../pipeline/history/timeline.ts";
import { needsReview } from "../pipeline/plans/approval.ts";
import { campaignIn, specIn } from "../pipeline/plans/plans.ts";
import type { Policy } from "../pipeline/policy.ts";
import { estimateUsd, poolNameOf } from "../pipeline/rentals/pod-cost.ts";
import type { State } from "../pipeline/state/state.ts";
import { isExperiment } from "../pipeline/state/state-queries.ts";
import { withCompare } from "../protocol/campaigns/limits.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { defaultBranchOf } from "../protocol/names.ts";
import { computeSize, statedGpuHours } from "../protocol/plans/plan-cost.ts";
import { seedsIn } from "../protocol/results/arms.ts";
import { countCells } from "../protocol/spec/cells.ts";
import type { FoundSpec } from "../protocol/spec/find-spec.ts";
import { PLAN_ROWS, type PlanRow } from "../protocol/spec/key-effects.ts";
import { choicesOf, type RunSpec } from "../protocol/spec/run-spec.ts";
import { cellsOf, commandsOf, type Stage, stagesOf } from "../protocol/spec/stages.ts";
import { digest } from "../protocol/text/digest.ts";
import { groupBy } from "../protocol/text/group-by.ts";

const STAGE_BYTES = 12_000;

export function plan(issue: Issue, state: State, policy: Policy): MarkerDraft {
  const limits = campaignIn(issue.body, policy);
  if (limits?.ok) {
    const { campaign, source } = limits.value;
    const described = describeLimits(issue.number, campaign, policy.config);
    return {
      kind: "plan",
      body: paragraphs("## Plan", costGate(campaign.gpu_hours), described, fence(source, "yaml epm")),
    };
  }
  const found = specIn(issue.body, policy);
  if (!found?.ok) {
    const stated = statedGpuHours(issue.body);
    const body =
      "The planner is off and there is no run spec, so the issue is its own plan and is carried out by hand.";
    return { kind: "plan", body: paragraphs("## Plan", stated !== null && costGate(stated), body) };
  }
  const { spec, source } = withSharedQuestion(found.value, state, policy);
  const choices = choicesOf(spec);
  const hasVariants = spec.variants !== undefined;
  const dearest = Math.max(...choices.map((choice) => choice.spec.gpu_hours));
  return {
    kind: "plan",
    body: paragraphs(
      "## Plan",
      hasVariants
        ? `**Cost gate:** up to ${hours(dearest)} GPU-hours. Nothing runs before a writer approves one variant.`
        : costGate(spec.gpu_hours, state.text.campaign),
      isExperiment(state) && !hasVariants && describeRent(spec, policy.config),
      hasVariants && variantTable(spec, issue, policy),
      describeChanges(issue, state.lastPlan, spec, spec.gpu_hours),
      isExperiment(state)
        ? paragraphs(
            ...choices.map((choice) =>
              describeChoice(issue, state, policy, choice, commitOf(choice.spec, issue, policy)),
            ),
            table(["", ""], describeRun(spec, issue, policy)),
            spec.stages && stageTable(spec, policy),
            reproducibilityCard(spec, issue, policy),
          )
        : `No job runs for a \`type:${state.type}\` issue: its code is reviewed and tested.`,
      fence(source, "yaml epm"),
    ),
  };
}

/** An experiment without a `compare` takes its campaign's, if that fits its cells. */
function withSharedQuestion(found: FoundSpec, { text }: State, policy: Policy): FoundSpec {
  const isOpen = text.campaign !== undefined && !found.spec.compare;
  const campaign = isOpen ? readCampaign(policy, text.campaign ?? 0)?.state.plan?.campaign : undefined;
  const shared = campaign?.compare && specIn(fence(withCompare(found.source, campaign), "yaml epm"), policy);
  return shared?.ok ? shared.value : found;
}

function approvalWord(gpuHours: number): string {
  return computeSize(gpuHours) === "large" ? "approve-large" : "approve";
}

function costGate(gpuHours: number, campaign?: number): string {
  return `**Cost gate:** ${hours(gpuHours)} GPU-hours (\`compute:${computeSize(gpuHours)}\`). Nothing runs before ${campaign === undefined ? "" : `campaign #${campaign} approves it, or `}a writer says \`${approvalWord(gpuHours)}\`.`;
}

function variantTable(base: RunSpec, issue: Issue, policy: Policy): string {
  const rows = choicesOf(base).map(({ variant, spec }) => [
    `\`${approvalWord(spec.gpu_hours)} ${variant}\``,
    hours(spec.gpu_hours) + rentOf(spec, policy),
    cellsOf(spec).length.toLocaleString("en-US"),
    (someNames(Object.keys(base.variants?.[variant ?? ""] ?? {})) || "nothing") +
      (spec.ref === base.ref ? "" : `. ${describeCode(spec, issue, policy)}`),
  ]);
  return table(["Say", "GPU-hours", "Cells", "Replaces, of what is below"], rows);
}

function rentOf(spec: RunSpec, { config }: Policy): string {
  const usd = estimateUsd(spec, config);
  return usd === null ? "" : `, about ${dollars(usd)}`;
}

function commitOf(spec: RunSpec, issue: Issue, policy: Policy): string | null {
  return policy.facts.ref(spec.ref ?? defaultBranchOf(issue.number))?.commit ?? null;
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

function hardwareOf(stage: Stage, policy: Policy): string {
  const each =
    stage.cellsPerGpu > 1
      ? `up to ${stage.cellsPerGpu} cells a GPU`
      : `${count(stage.gpusPerCell, "GPU")} a cell`;
  const gpus =
    (stage.gpusPerCell === 0 ? "no GPU" : each) +
    (stage.nodesPerCell > 1 ? ` on each of ${stage.nodesPerCell} nodes` : "");
  return `the ${code(poolNameOf(stage, policy.config))} pool, ${gpus}${stage.machines > 1 ? `, on ${stage.machines} machines` : ""}`;
}

function deliverablesOf({ delivers }: Stage): string {
  return (
    someNames(delivers.map(({ path, store }) => (store ? `${path} → ${store}` : path))) ||
    "whatever each cell writes"
  );
}

function sourcesOf({ metrics: { files, logs, best } }: Stage): string {
  return someNames([
    ...files,
    ...logs.map((pattern) => `log: ${pattern}`),
    ...Object.entries(best).map(([metric, goal]) => `the ${goal} of ${metric}`),
  ]);
}

/** Empty if every stage has the usual files. Stages are named only where they differ. */
function describeMetrics(stages: readonly Stage[]): string {
  const groups = groupBy(stages, sourcesOf);
  if (groups.size === 1) return [...groups.keys()].join();
  return [...groups]
    .map(([sources, own]) => `In ${someNames(own.map(({ name }) => name))}: ${sources || "the usual files"}.`)
    .join(" ");
}

function gatesOf(stage: Stage): string {
  const gates = Object.entries({ "Runs if": stage.if, "Blocks unless": stage.require }).map(
    ([lead, rules]) => {
      const listed = someNames(Object.entries(rules).map((pair) => pair.join(" ")));
      return listed && `${lead} ${listed}.`;
    },
  );
  return gates.join(" ").trim();
}

function readsOf(reads: readonly string[] | undefined): string {
  return reads ? `Reads ${reads.length > 0 ? `only ${someNames(reads)}` : "no other stage"}.` : "";
}

function stageTable(spec: RunSpec, policy: Policy): string {
  const rows = stagesOf(spec).map((stage, index) => [
    code(stage.name),
    (stage.from ? "up to " : "") + countCells(stage.cells).toLocaleString("en-US"),
    hardwareOf(stage, policy),
    deliverablesOf(stage),
    `${readsOf(spec.stages?.[index]?.reads)} ${gatesOf(stage)}`.trim(),
  ]);
  return table(["Stage", "Cells", "Runs on", "Delivers", "Gates"], within(STAGE_BYTES, rows));
}

/** A spec with stages has its hardware and deliverables in the table of stages. */
function describeRun(spec: RunSpec, issue: Issue, policy: Policy): string[][] {
  const cells = cellsOf(spec).map(({ title }) => title);
  const only = spec.stages ? undefined : stagesOf(spec)[0];
  const rows: Record<PlanRow, string | undefined> = {
    Code: describeCode(spec, issue, policy),
    "Runs on": only && hardwareOf(only, policy),
    Cells: `${cells.length.toLocaleString("en-US")}: ${someNames(cells)}`,
    Commands: someNames(commandsOf(spec)),
    Inputs: someNames(spec.needs ?? []) || "none declared",
    Delivers: only && `${deliverablesOf(only)}. ${gatesOf(only)}`.trim(),
    Metrics: describeMetrics(stagesOf(spec)),
    Criteria:
      someNames(Object.entries(spec.criteria ?? {}).map((pair) => pair.join(" "))) || "none registered",
  };
  const stores = Object.entries(storesFor(spec, policy.config.stores));
  return [
    ...PLAN_ROWS.flatMap((name) => (rows[name] ? [[name, rows[name]]] : [])),
    ["Stores", someNames(stores.map(([name, store]) => `${name}: ${describeStore(store)}`))],
  ];
}

function reproducibilityCard(spec: RunSpec, issue: Issue, policy: Policy): string {
  const seeds = seedsIn(cellsOf(spec).map(({ parameters }) => parameters));
  const commit = commitOf(spec, issue, policy);
  const pool = policy.config.runners[poolNameOf(spec, policy.config)];
  const image = pool?.rent && PROVIDER_KINDS[pool.rent.provider].image?.(pool.rent);
  const rows = [
    ["Commit", commit ? code(commit) : "the one that passes review"],
    ["Spec digest", code(digest(spec).slice(0, 12))],
    ["Seeds", someNames([...seeds]) || "none: no parameter is called `seed`"],
    [
      "Environment",
      spec.setup ? `made by ${code(spec.setup)}` : "whatever the runner has: there is no `setup`",
    ],
    image ? ["Image", code(image)] : ["Runner labels", code(pool?.labels.join(", ") || "none: it is rented")],
    ["To run a cell again", code(`epm rerun ${issue.number} CELL --out DIR`)],
  ];
  return details("Reproducibility card", table(["", ""], rows));
}
