import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { type Pacing, reserveOf, type WriteLimits } from "../../github/pacer.ts";
import type { SharedRedis } from "./shared-redis.ts";

/** What the reconcile that is making a call must do just before each write. It throws to forbid it. */
export const beforeWrite = new AsyncLocalStorage<() => Promise<void>>();

// Reserves the next free moment by Redis's clock, so replicas are served in order whatever their own clocks say.
// A negative answer is how long to wait before asking again, for a write that may not use the reserve.
const RESERVE = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local room = (tonumber(redis.call('LINDEX', KEYS[1], ARGV[2] - ARGV[3] - 1)) or 0) + 3600000
if ARGV[3] ~= '0' and room > now then return now - room end
local last = tonumber(redis.call('LINDEX', KEYS[1], 0)) or 0
local oldest = tonumber(redis.call('LINDEX', KEYS[1], ARGV[2] - 1)) or 0
local at = math.max(now, last + ARGV[1], oldest + 3600000)
redis.call('LPUSH', KEYS[1], string.format('%d', at))
redis.call('LTRIM', KEYS[1], 0, ARGV[2] - 1)
redis.call('PEXPIRE', KEYS[1], at - now + 3600000)
return at - now`;
const HOLD = `if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], 1, 'PX', ARGV[1]) end`;

/** One installation's pacing, for all replicas together. */
export class SharedPacer implements Pacing {
  private readonly key: string;
  /** Writes that wait for room keep their order. */
  private readonly lowPriority = new PQueue({ concurrency: 1 });
  /** For when Redis could not be told. */
  private heldUntil = 0;

  constructor(
    private readonly redis: SharedRedis,
    installation: number,
    private readonly limits: WriteLimits,
  ) {
    this.key = `${redis.prefix}:pacing:${installation}`;
  }

  async acquire(canWait = false): Promise<void> {
    await (canWait
      ? this.lowPriority.add(() => this.waitForSlot(reserveOf(this.limits)))
      : this.waitForSlot(0));
    await beforeWrite.getStore()?.();
  }

  async hold(milliseconds: number): Promise<void> {
    this.heldUntil = Math.max(this.heldUntil, Date.now() + milliseconds);
    await this.redis.client.eval(HOLD, 1, `${this.key}:held`, Math.ceil(milliseconds)).catch(() => {});
  }

  async calm(): Promise<boolean> {
    const shared = await this.redis.client.pttl(`${this.key}:held`).catch(() => 0);
    const wait = Math.max(shared, this.heldUntil - Date.now());
    if (wait > 0) await sleep(wait);
    return wait > 0;
  }

  private async waitForSlot(reserve: number): Promise<void> {
    const { gapMilliseconds, perHour } = this.limits;
    while (Number.isFinite(perHour)) {
      const wait = Number(
        await this.redis.client.eval(RESERVE, 1, this.key, gapMilliseconds, perHour, reserve),
      );
      await sleep(Math.abs(wait));
      if (wait >= 0) return;
    }
  }
}
