import type { Repository } from "../github/client.ts";
import type { AwaitedReplies } from "../pipeline/requests/replies.ts";
import type { Memory } from "./memory.ts";

/** Decides when issues are reconciled, in one process or among replicas. Asking never waits or throws. */
export interface Scheduler {
  /** This process's reconciles. */
  readonly queue: { readonly isIdle: boolean; idle(): Promise<void> };
  request(repository: Repository, number: number): void;
  /** A request for a new comment, if it `matters` to what the issue is listening for. */
  hear(
    repository: Repository,
    number: number,
    comment: NonNullable<Memory["announced"]>,
    matters: (awaited: AwaitedReplies | undefined) => boolean,
  ): void;
  requestAwaitingChecks(repository: Repository, commit: string): void;
  /** Those that asked to be woken by now. */
  requestDue(repository: Repository): void;
  recall(repository: Repository, number: number): Promise<Readonly<Memory>>;
  /** By issue, the runs whose end the sweep has to notice. */
  watchedRuns(repository: Repository): Promise<Map<number, readonly string[]>>;
  /** How many issues wait for a reconcile, or are in one. */
  backlog(): Promise<number>;
  /** Starts nothing more, and waits for what is running. */
  stop(): Promise<void>;
}
