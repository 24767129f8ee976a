import { gpuHoursUsed } from "../../pipeline/state-queries.ts";
import { isFinal, STATUSES, type Status } from "../../protocol/names.ts";
import { stagesOf } from "../../protocol/stages.ts";
import type { Task } from "./task.ts";

export interface Hours {
  approved: number;
  used: number;
}

const DAY = 86_400_000;
export const NO_POOL = "by hand";

/** Under every plan that the task has had. */
export function hoursOf({ past, folded }: Task): Hours {
  return {
    approved: past.grants.reduce((sum, { hours }) => sum + hours, 0),
    used: gpuHoursUsed(folded.state),
  };
}

function add<Key>(totals: Map<Key, Hours>, key: Key, field: keyof Hours, amount: number): void {
  const hours = totals.get(key) ?? { approved: 0, used: 0 };
  hours[field] += amount;
  totals.set(key, hours);
}

/** An approval does not divide its hours, so a plan that runs in several pools counts under each. */
export function hoursByPool(tasks: readonly Task[]): Map<string, Hours> {
  const totals = new Map<string, Hours>();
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
    for (const { pool, gpuHours } of jobs) if (gpuHours) add(totals, pool || usual, "used", gpuHours);
  }
  return totals;
}

/** The Monday that starts the week, in UTC. */
export function weekOf(time: number): number {
  const day = Math.floor(time / DAY);
  return (day - ((day + 3) % 7)) * DAY;
}

/** Approvals count when they were given, and a job's hours when it started. Weeks with neither are there too. */
export function hoursByWeek(tasks: readonly Task[]): [week: number, hours: Hours][] {
  const totals = new Map<number, Hours>();
  for (const { past, folded } of tasks) {
    for (const { at, hours } of past.grants) if (at > 0) add(totals, weekOf(at), "approved", hours);
    for (const { claim, wantedAt, gpuHours } of folded.state.jobs)
      if (gpuHours) add(totals, weekOf(claim?.at ?? wantedAt), "used", gpuHours);
  }
  const last = Math.max(...totals.keys());
  for (let week = Math.min(...totals.keys()); week < last; week += 7 * DAY) add(totals, week, "used", 0);
  return [...totals].sort(([a], [b]) => a - b);
}

/** Milliseconds, for the statuses that are waits. A closed issue's last wait ends when it was last touched. */
export function timeByStatus({ past, issue }: Task, now: number): Map<Status, number> {
  const times = new Map<Status, number>();
  for (const [index, { status, at }] of past.moves.entries()) {
    const end = past.moves[index + 1]?.at ?? (issue.closed ? issue.updatedAt : now);
    if (at > 0 && !isFinal(status)) times.set(status, (times.get(status) ?? 0) + Math.max(0, end - at));
  }
  return times;
}

export interface Stay {
  readonly status: Status;
  readonly tasks: number;
  readonly median: number;
  readonly longest: number;
  readonly total: number;
}

export function staysOf(tasks: readonly Task[], now: number): Stay[] {
  const all = tasks.filter(({ basis }) => basis === "records").map((task) => timeByStatus(task, now));
  return STATUSES.flatMap((status) => {
    const times = all.flatMap((own) => own.get(status) ?? []).sort((a, b) => a - b);
    if (times.length === 0) return [];
    const middle = (times.length - 1) / 2;
    const median = ((times[Math.floor(middle)] ?? 0) + (times[Math.ceil(middle)] ?? 0)) / 2;
    const total = times.reduce((sum, time) => sum + time, 0);
    return { status, tasks: times.length, median, longest: times.at(-1) ?? 0, total };
  });
}
