import { keyOf, type Repository } from "../github/client.ts";
import type { Clock } from "../github/clock.ts";
import type { Boards } from "./boards.ts";
import type { Memory } from "./memory.ts";
import type { Pools } from "./pool-queue.ts";
import { type Identity, reconcile } from "./reconcile.ts";

export interface Log {
  error(fields: object, message: string): void;
  warn?(fields: object, message: string): void;
}

export interface Attempt {
  readonly issue: string;
  readonly hasFailed: boolean;
  readonly seconds: number;
}

export interface EngineOptions extends Identity {
  readonly clock: Clock;
  readonly log: Log;
  readonly boards?: Boards;
  readonly onAttempt?: (attempt: Attempt) => void;
}

/** Longer waits are left to the sweep. */
export const LONGEST_TIMER = 10_000;
const LONGEST_BACK_OFF = 15 * 60_000;

/** One reconcile, which never rejects. Resolves to when the next is due: after a failure, ever later. */
export async function attempt(
  repository: Repository,
  number: number,
  options: EngineOptions,
  memory: Memory,
  pools: Pools,
): Promise<number | null> {
  const { clock, log, onAttempt } = options;
  const issue = keyOf(repository, number);
  const startedAt = clock.now();
  try {
    const at = await reconcile(repository, number, options, memory, pools);
    memory.failures = 0;
    return at;
  } catch (error) {
    memory.failures = (memory.failures ?? 0) + 1;
    log.error({ err: error, issue }, "Reconciling failed, and will be tried again");
    return clock.now() + Math.min(LONGEST_BACK_OFF, 1_000 * 2 ** memory.failures);
  } finally {
    onAttempt?.({ issue, hasFailed: memory.failures !== 0, seconds: (clock.now() - startedAt) / 1_000 });
  }
}
