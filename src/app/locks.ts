import { LRUCache } from "lru-cache";
import type { Clock } from "../github/clock.ts";

/** Names that only one caller can have at a time, among all replicas. */
export interface Locks {
  /** False if somebody has it. */
  take(name: string, milliseconds: number): Promise<boolean>;
  /** Changes how much longer it stays taken. */
  keep(name: string, milliseconds: number): Promise<void>;
  /** What was taken before this time is forgotten. */
  since(): Promise<number>;
}

export function ownLocks(clock: Clock): Locks {
  const ends = new LRUCache<string, number>({ max: 50_000 });
  const startedAt = clock.now();
  return {
    async take(name, milliseconds) {
      if ((ends.get(name) ?? 0) > clock.now()) return false;
      ends.set(name, clock.now() + milliseconds);
      return true;
    },
    keep: async (name, milliseconds) => void ends.set(name, clock.now() + milliseconds),
    since: async () => startedAt,
  };
}
