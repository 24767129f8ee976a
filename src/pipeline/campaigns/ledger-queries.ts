import { type CampaignLimits, limitsOf } from "../../protocol/campaigns/limits.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import { isAgentBlock } from "../agents/agent-blocks.ts";
import type { Cost, Entry, Ledger, Misfit } from "../state/campaign-state.ts";
import type { State } from "../state/state.ts";

/** Sums of hours are not exact. */
export const TOLERANCE = 1e-9;
const DAY = 86_400_000;

/** The approved limits, with the hours that `extend` has added. Null without an approval. */
export function approvedLimits({ approval, plan, run }: State): CampaignLimits | null {
  if (!approval || approval.lapsed || !plan?.campaign || approval.digest !== plan.digest) return null;
  return limitsOf({ ...plan.campaign, gpu_hours: plan.campaign.gpu_hours + run.extension });
}

function sum(costs: readonly Cost[]): Cost {
  return costs.reduce((all, one) => ({ hours: all.hours + one.hours, usd: all.usd + one.usd }), {
    hours: 0,
    usd: 0,
  });
}

export function usedBy(entries: readonly Entry[]): Cost {
  return sum(entries.flatMap(({ reservations }) => reservations.flatMap(({ used }) => used ?? [])));
}

export function heldBy(entries: readonly Entry[]): Entry["reservations"] {
  return entries.flatMap(({ reservations }) => reservations.filter(({ used }) => !used));
}

export function reservedBy(entries: readonly Entry[]): Cost {
  return sum(heldBy(entries));
}

export function without(whole: Cost, part: Cost): Cost {
  return { hours: whole.hours - part.hours, usd: whole.usd - part.usd };
}

export function wholeOf({ gpu_hours, usd }: CampaignLimits): Cost {
  return { hours: gpu_hours, usd: usd ?? Number.POSITIVE_INFINITY };
}

/** What is neither used nor reserved. */
export function freeOf({ entries }: Ledger, limits: CampaignLimits): Cost {
  return without(without(wholeOf(limits), usedBy(entries)), reservedBy(entries));
}

export function fitsIn(cost: Cost, room: Cost): boolean {
  return cost.hours <= room.hours + TOLERANCE && (cost.usd === 0 || cost.usd <= room.usd + TOLERANCE);
}

export function experimentsOf({ entries }: Ledger): Entry[] {
  return entries.filter(({ confirms }) => !confirms);
}

/** Those that joined and never had a job are no evidence that an idea was tried. */
export function triedOf(ledger: Ledger): Entry[] {
  return experimentsOf(ledger).filter((entry) => entry.results !== null || usedBy([entry]).hours > 0);
}

export function entryOf(campaign: State | null, issue: number): Entry | undefined {
  return campaign?.ledger?.entries.find((entry) => entry.issue === issue);
}

export function isUnderWay({ stage }: Entry): boolean {
  return stage === "preparing" || stage === "waiting" || stage === "running";
}

export function deadlineOf({ startedAt }: Ledger, { days }: CampaignLimits): number | null {
  return days === undefined ? null : startedAt + days * DAY;
}

/** Experiments go on while the campaign only lacks its role's answer. */
export function isAtWork(campaign: State): boolean {
  const { status, block, held, closed } = campaign;
  const lacksAgent = block?.from === "running" && isAgentBlock(block);
  return (status === "running" || lacksAgent) && !held && !closed && approvedLimits(campaign) !== null;
}

/** A claim is still tested after the question is given up or answered, but not past a limit or a stop. */
export function mayStart({ ending }: Ledger, isConfirmation: boolean): boolean {
  return ending === null || (isConfirmation && ["answered", "gave-up", "experiments"].includes(ending));
}

/** Short, since the ledger must fit in a record. */
export function filedDigest(spec: RunSpec | null = null): string {
  return digest(spec).slice(0, 20);
}

export function campaignLabel(campaign: number): string {
  return `campaign:${campaign}`;
}

/** The campaign's next record may put an end to it. */
export function awaitsCampaign(misfit: Misfit | null): boolean {
  return misfit === "not-approved" || misfit === "just-filed";
}
