import { deserialize, serialize } from "node:v8";
import type { Redis } from "ioredis";
import { emptyMemory, type Memory } from "../../engine/memory.ts";
import { fullNameOf, keyOf, type Repository } from "../../github/client.ts";
import type { Epoch } from "./shared-redis.ts";

/** So that what an ended epoch or a removed repository leaves does not stay for ever. */
export const CACHE_LIFE = 14 * 24 * 3_600_000;

/** What the replicas remember about a repository's issues. Each field of an issue has one kind of writer. */
export class SharedMemory {
  private readonly alarms: string;

  constructor(
    private readonly redis: Redis,
    private readonly epoch: Epoch,
    private readonly repository: Repository,
  ) {
    this.alarms = epoch.key(`alarms:${fullNameOf(repository)}`);
  }

  async load(number: number): Promise<Memory> {
    const [memory, announced] = await this.redis.hmgetBuffer(this.keyOf(number), "memory", "announced");
    return { ...emptyMemory(), ...read(memory), announced: read(announced) as Memory["announced"] };
  }

  /** By the reconcile that holds the issue. */
  save(number: number, memory: Memory): Promise<void> {
    return this.put(number, "memory", serialize(memory));
  }

  /** By whichever replica got the webhook. */
  announce(number: number, comment: Memory["announced"]): Promise<void> {
    return this.put(number, "announced", serialize(comment));
  }

  /** The placement that the board is known to show, as JSON. */
  placed(number: number): Promise<string | null> {
    return this.redis.hget(this.keyOf(number), "placed");
  }

  setPlaced(number: number, placement: string): Promise<void> {
    return this.put(number, "placed", placement);
  }

  async setAlarm(number: number, at: number | null): Promise<void> {
    const { redis, alarms } = this;
    if (at === null) await redis.zrem(alarms, number);
    else await Promise.all([redis.zadd(alarms, at, number), redis.pexpire(alarms, CACHE_LIFE)]);
  }

  async dueBy(time: number | "+inf"): Promise<number[]> {
    return (await this.redis.zrangebyscore(this.alarms, "-inf", time)).map(Number);
  }

  private keyOf(number: number): string {
    return this.epoch.key(`issue:${keyOf(this.repository, number)}`);
  }

  private async put(number: number, field: string, value: Buffer | string): Promise<void> {
    const key = this.keyOf(number);
    await Promise.all([this.redis.hset(key, field, value), this.redis.pexpire(key, CACHE_LIFE)]);
  }
}

/** A replica on a newer Node may write what this one cannot read. It is only a cache. */
function read(value: Buffer | null | undefined): object | undefined {
  try {
    return value ? deserialize(value) : undefined;
  } catch {
    return undefined;
  }
}
