import { isFinal, STATUSES, type Status } from "../../protocol/names.ts";
import type { IssueView } from "./issue-view.ts";

/** Milliseconds, for the statuses that are waits. A closed issue's last wait ends when it was last touched. */
export function timeByStatus({ past, issue }: IssueView, now: number): Map<Status, number> {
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

export function staysOf(tasks: readonly IssueView[], now: number): Stay[] {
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
