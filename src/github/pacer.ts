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

/** When one installation may call GitHub. */
export interface Pacing {
  /** Resolves when the next write may be sent. */
  turn(): Promise<void>;
  /** GitHub has asked for a pause. */
  hold(milliseconds: number): Promise<void>;
  /** Resolves when that pause is over. */
  calm(): Promise<void>;
}

/** Spaces the writes of one installation in one process. */
export class Pacer implements Pacing {
  private readonly turns = new PQueue({ concurrency: 1 });
  private recent: number[] = [];
  private heldUntil = 0;

  constructor(
    private readonly limits: WriteLimits,
    private readonly clock: Clock,
  ) {}

  async hold(milliseconds: number): Promise<void> {
    this.heldUntil = Math.max(this.heldUntil, this.clock.now() + milliseconds);
  }

  async calm(): Promise<void> {
    if (this.heldUntil > this.clock.now()) await this.clock.sleep(this.heldUntil - this.clock.now());
  }

  async turn(): Promise<void> {
    if (this.limits === NO_WRITE_LIMITS) return;
    await this.turns.add(async () => {
      this.recent = this.recent.filter((at) => at > this.clock.now() - HOUR);
      const afterGap = (this.recent.at(-1) ?? -HOUR) + this.limits.gapMilliseconds;
      const afterWindow = (this.recent.at(-this.limits.perHour) ?? -HOUR) + HOUR;
      const wait = Math.max(afterGap, afterWindow) - this.clock.now();
      if (wait > 0) await this.clock.sleep(wait);
      this.recent.push(this.clock.now());
    });
  }
}
