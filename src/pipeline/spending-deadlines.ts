import { earliest } from "./earliest.ts";
import { rentedJobs } from "./rentals/pod-queries.ts";
import { joinDeadline } from "./rentals/pod-watch.ts";
import { retryAt } from "./runs/run-failures.ts";
import { DEADLINES } from "./runs/run-watch.ts";
import type { State } from "./state/state.ts";
import { allJobs } from "./state/state-queries.ts";

/** By then the card has asked a writer to look, and a timer that goes on for ever would cost money itself. */
const TIMED_REAPINGS = 5;

/** The first time past `after` at which the engine must act, or money or a run's turn is lost. Null if there is none. */
export function spendingDeadline(state: State, after: number, now: number): number | null {
  const cancels = allJobs(state).map(
    ({ ended, cancelledAt }) => !ended && cancelledAt !== null && cancelledAt + DEADLINES.cancelled,
  );
  const machines = rentedJobs(state).flatMap((job) => {
    const { pod } = job;
    const isRenting = !job.waits && !job.ended && !job.claim && job.cancelledAt === null;
    // Until there is a machine its deadline is not known, only that it is later than this.
    return [
      isRenting && (joinDeadline(job) ?? now + DEADLINES.pickedUp),
      pod.tries <= TIMED_REAPINGS && pod.reapAt,
    ];
  });
  const times = [...cancels, ...machines, retryAt(state, after)].filter(
    (at): at is number => typeof at === "number" && at > after,
  );
  return earliest(times);
}
