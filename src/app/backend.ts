import type { EngineOptions } from "../engine/attempt.ts";
import { Engine } from "../engine/engine.ts";
import type { Scheduler } from "../engine/scheduler.ts";
import { Sweeper } from "../engine/sweep.ts";
import type { Repository } from "../github/client.ts";
import type { Clock } from "../github/clock.ts";
import type { Pacing } from "../github/pacer.ts";
import { type Locks, ownLocks } from "./locks.ts";

export interface Workers {
  readonly engine: Scheduler;
  sweep(repository: Repository): Promise<void>;
}

/** All that differs between one process and replicas. */
export interface Backend {
  readonly locks: Locks;
  readonly pacingOf?: (installation: number) => Pacing;
  /** Why no work can be done now. */
  readonly trouble: string | null;
  startWorkers(
    options: EngineOptions,
    repositoryOf: (installation: number, fullName: string) => Repository,
  ): Workers;
  close(): void;
}

export function singleProcessBackend(clock: Clock): Backend {
  return {
    locks: ownLocks(clock),
    trouble: null,
    startWorkers(options) {
      const engine = new Engine(options);
      const sweeper = new Sweeper(engine);
      return { engine, sweep: (repository) => sweeper.sweep(repository) };
    },
    close() {},
  };
}
