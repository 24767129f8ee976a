import PQueue from "p-queue";
import type { Clock } from "./clock.ts";

export interface WriteLimits {
  readonly gapMilliseconds: number;
  readonly perHour: number;
}

/** GitHub allows 80 new items a minute and 500 an hour. Edits are assumed to count. */
export const GITHUB_WRITE_LIMITS: WriteLimits = { gapMilliseconds: 1_000, perHour: 500 };
export const NO_WRITE_LIMITS: WriteLimits = { gapMilliseconds: 0, perHour: Number.POSITIVE_INFINITY };

const HOUR = 3_600_000;

/** How many writes of the hour are kept for what follows from a record, so that none waits an hour for its dispatch. */
export function reserveOf({ perHour }: WriteLimits): number {
  return Number.isFinite(perHour) ? Math.floor(perHour / 10) : 0;
}

/** When one installation may call GitHub. */
export interface Pacing {
  /** Resolves when the next write may be sent. One that `canWait` leaves the reserve alone. */
  acquire(canWait?: boolean): Promise<void>;
  /** GitHub has asked for a pause. */
  hold(milliseconds: number): Promise<void>;
  /** Waits out the pause that is known now, and resolves to whether there was one. */
  calm(): Promise<boolean>;
}

/** Spaces the writes of one installation in one process. */
export class Pacer implements Pacing {
  private readonly queue = new PQueue({ concurrency: 1 });
  /** In a line of their own, so that they keep their order and hold no other write up. */
  private readonly lowPriority = new PQueue({ concurrency: 1 });
  private recent: number[] = [];
  private heldUntil = 0;

  constructor(
    private readonly limits: WriteLimits,
    private readonly clock: Clock,
  ) {}

  async hold(milliseconds: number): Promise<void> {
    this.heldUntil = Math.max(this.heldUntil, this.clock.now() + milliseconds);
  }

  async calm(): Promise<boolean> {
    const wait = this.heldUntil - this.clock.now();
    if (wait > 0) await this.clock.sleep(wait);
    return wait > 0;
  }

  async acquire(canWait = false): Promise<void> {
    if (this.limits === NO_WRITE_LIMITS) return;
    if (canWait) return this.lowPriority.add(() => this.room().then(() => this.acquire()));
    await this.queue.add(async () => {
      this.recent = this.recent.filter((at) => at > this.clock.now() - HOUR);
      const afterGap = (this.recent.at(-1) ?? -HOUR) + this.limits.gapMilliseconds;
      const afterWindow = (this.recent.at(-this.limits.perHour) ?? -HOUR) + HOUR;
      const wait = Math.max(afterGap, afterWindow) - this.clock.now();
      if (wait > 0) await this.clock.sleep(wait);
      this.recent.push(this.clock.now());
    });
  }

  private async room(): Promise<void> {
    for (;;) {
      const wait =
        (this.recent.at(reserveOf(this.limits) - this.limits.perHour) ?? -HOUR) + HOUR - this.clock.now();
      if (wait <= 0) return;
      await this.clock.sleep(wait);
    }
  }
}
