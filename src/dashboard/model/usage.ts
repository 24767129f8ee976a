import { rentedJobs, usdSpent } from "../../pipeline/rentals/pod-queries.ts";
import { budgetOf, gpuHoursUsed } from "../../pipeline/state/state-queries.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import type { IssueView } from "./issue-view.ts";
import { accruedBy } from "./machines.ts";

/** GPU-hours, and the dollars that rented machines have been billed or have run up since. */
export interface Usage {
  approved: number;
  used: number;
  usd: number;
  accruing: number;
}

const DAY = 86_400_000;
export const NO_POOL = "by hand";

/** Under every plan that the task has had. */
export function hoursOf({ past, folded }: IssueView): Pick<Usage, "approved" | "used"> {
  return {
    approved: past.grants.reduce((sum, { hours }) => sum + hours, 0),
    used: gpuHoursUsed(folded.state),
  };
}

export function usageOf(task: IssueView, now: number): Usage {
  const { state } = task.folded;
  const accruing = rentedJobs(state).reduce((sum, { pod }) => sum + accruedBy(pod, now), 0);
  return { ...hoursOf(task), usd: usdSpent(state), accruing };
}

/** Then the sum of its approvals is not the budget that its card shows. */
export function hasEarlierPlans(task: IssueView): boolean {
  const { state } = task.folded;
  return !state.ledger && Math.abs(hoursOf(task).approved - budgetOf(state).approved) > 1e-9;
}

function add<Key>(totals: Map<Key, Usage>, key: Key, field: keyof Usage, amount: number): void {
  const usage = totals.get(key) ?? { approved: 0, used: 0, usd: 0, accruing: 0 };
  usage[field] += amount;
  totals.set(key, usage);
}

/** An approval does not divide its hours, so a plan that runs in several pools counts under each. */
export function usageByPool(tasks: readonly IssueView[], now: number): Map<string, Usage> {
  const totals = new Map<string, Usage>();
  for (const { past, folded } of tasks) {
    const [usual = ""] = Object.keys(folded.policy.config.runners);
    const { jobs } = folded.state;
    for (const { spec, hours } of past.grants) {
      // The default pool may have been another when the jobs ran.
      const pools = spec
        ? stagesOf(spec).map(
            ({ name, runner }) =>
              runner ?? (jobs.findLast((job) => job.stages.includes(name))?.pool || usual),
          )
        : [NO_POOL];
      for (const pool of new Set(pools)) add(totals, pool, "approved", hours);
    }
    for (const { pool, gpuHours, pod } of jobs) {
      if (gpuHours) add(totals, pool || usual, "used", gpuHours);
      if (pod?.usd) add(totals, pool || usual, "usd", pod.usd);
      if (pod?.stage === "running") add(totals, pool || usual, "accruing", accruedBy(pod, now));
    }
  }
  return totals;
}

/** The Monday that starts the week, in UTC. */
export function weekOf(time: number): number {
  const day = Math.floor(time / DAY);
  return (day - ((day + 3) % 7)) * DAY;
}

/** Approvals count when they were given, a job's hours when it started, and rent when it was billed. Empty weeks are there too. */
export function usageByWeek(tasks: readonly IssueView[], now: number): [week: number, usage: Usage][] {
  const totals = new Map<number, Usage>();
  for (const { past, folded } of tasks) {
    for (const { at, hours } of past.grants) if (at > 0) add(totals, weekOf(at), "approved", hours);
    for (const { claim, wantedAt, gpuHours, pod } of folded.state.jobs) {
      if (gpuHours) add(totals, weekOf(claim?.at ?? wantedAt), "used", gpuHours);
      if (pod?.usd) add(totals, weekOf(pod.billedAt ?? wantedAt), "usd", pod.usd);
      if (pod?.stage === "running") add(totals, weekOf(now), "accruing", accruedBy(pod, now));
    }
  }
  const last = Math.max(...totals.keys());
  for (let week = Math.min(...totals.keys()); week < last; week += 7 * DAY) add(totals, week, "used", 0);
  return [...totals].sort(([a], [b]) => a - b);
}
