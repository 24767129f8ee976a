import { monthStart } from "../../engine/pool-queue.ts";
import { lastJobsOnMachines } from "../../pipeline/rentals/pod-queries.ts";
import { queueEntriesOf } from "../../pipeline/runs/queue.ts";
import type { Pod } from "../../pipeline/state/pod-state.ts";
import type { IssueView } from "./issue-view.ts";

/** A rented machine that exists, did, or has been asked for. */
export interface Machine {
  readonly task: IssueView;
  readonly pod: Pod;
}

/** What bills by the hour comes first. */
const ORDER: readonly Pod["stage"][] = ["running", "stopped", "pending", "requested", "gone"];

/** A rental that was refused, or has yet to begin, made no machine. */
export function machinesOf(tasks: readonly IssueView[]): Machine[] {
  return tasks
    .flatMap((task) => lastJobsOnMachines(task.folded.state).map(({ pod }) => ({ task, pod })))
    .filter(({ pod }) => (pod.stage === "gone" ? pod.billedAt !== null : pod.stage !== "wanted"))
    .sort(
      ({ pod: a }, { pod: b }) =>
        ORDER.indexOf(a.stage) - ORDER.indexOf(b.stage) || (b.since ?? 0) - (a.since ?? 0),
    );
}

/** An estimate, from its hourly price. The provider's bill comes when it stops. */
export function accruedBy({ stage, since, usdPerHour, maxUsdPerHour }: Pod, now: number): number {
  if (stage !== "running" || since === null) return 0;
  return ((usdPerHour ?? maxUsdPerHour) * Math.max(0, now - since)) / 3_600_000;
}

/** What the machines cost for as long as nobody releases them. */
export function ratesOf(machines: readonly Machine[]): { hourly: number[]; monthly: number[] } {
  const at = (stage: Pod["stage"]): Pod[] => machines.flatMap(({ pod }) => (pod.stage === stage ? pod : []));
  return {
    hourly: at("running").map((pod) => pod.usdPerHour ?? pod.maxUsdPerHour),
    monthly: at("stopped").map((pod) => pod.storageUsd),
  };
}

/** The two sums that `budget.month_usd` is held against. */
export function monthOf(tasks: readonly IssueView[], now: number): { billed: number; setAside: number } {
  const month = { billed: 0, setAside: 0 };
  for (const { holds, usd = 0, billedAt } of tasks.flatMap(({ folded }) =>
    queueEntriesOf(folded.state, []),
  )) {
    if (holds && billedAt === undefined) month.setAside += usd;
    else if (holds && (billedAt ?? 0) >= monthStart(now)) month.billed += usd;
  }
  return month;
}
