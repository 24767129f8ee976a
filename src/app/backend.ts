import type { EngineOptions } from "../engine/attempt.ts";
import { Engine } from "../engine/engine.ts";
import type { Scheduler } from "../engine/scheduler.ts";
import { Sweeper } from "../engine/sweep.ts";
import type { Repository } from "../github/client.ts";
import type { Clock } from "../github/clock.ts";
import type { Pacing } from "../github/pacer.ts";
import { ownTurns, type Turns } from "./locks.ts";

export interface Staff {
  readonly engine: Scheduler;
  sweep(repository: Repository): Promise<void>;
}

/** All that differs between one process and replicas. */
export interface Crew {
  readonly turns: Turns;
  readonly pacingOf?: (installation: number) => Pacing;
  /** Why no work can be done now. */
  readonly trouble: string | null;
  hire(options: EngineOptions, repositoryOf: (installation: number, fullName: string) => Repository): Staff;
  close(): void;
}

export function alone(clock: Clock): Crew {
  return {
    turns: ownTurns(clock),
    trouble: null,
    hire(options) {
      const engine = new Engine(options);
      const sweeper = new Sweeper(engine);
      return { engine, sweep: (repository) => sweeper.sweep(repository) };
    },
    close() {},
  };
}
