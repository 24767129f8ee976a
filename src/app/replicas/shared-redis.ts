import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import type { Logger } from "pino";

/**
 * A stretch of time through which Redis has kept all that it was given. A flush, a restart or a
 * failover begins a new one, and nothing from the last is trusted: it may be old, or only half there.
 */
export interface Epoch {
  readonly id: string;
  readonly since: number;
  /** The milliseconds that writes from the last epoch, which nobody knows of, may still need to land. */
  readonly unsettledFor: number;
  key(name: string): string;
}

const COMMAND_TIMEOUT = 5_000;
/** An epoch also ends when no replica has been running for this many leases, since the issues may have moved on. */
const ERA_LEASES = 3;

const ERA = `
if redis.call('SET', KEYS[1], ARGV[1], 'NX') then redis.call('SET', KEYS[2], 1, 'PX', ARGV[2]) end
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return { redis.call('GET', KEYS[1]), redis.call('PTTL', KEYS[2]) }`;

/** A connection whose commands fail at once while Redis is away. */
export class SharedRedis {
  readonly client: Redis;
  /** The last error's message, until there is a connection again. */
  private outage: string | null = null;

  constructor(
    readonly url: string,
    /** Apps can share a Redis. */
    readonly prefix: string,
    /** How long a replica that has gone silent keeps what it holds, in milliseconds. */
    readonly lease: number,
    private readonly log: Logger,
  ) {
    this.client = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      commandTimeout: COMMAND_TIMEOUT,
    });
    this.client.on("error", (error: Error) => this.note(error));
  }

  get isAway(): boolean {
    return this.outage !== null || this.client.status !== "ready";
  }

  async connect(): Promise<void> {
    try {
      await this.client.connect();
      await this.epoch();
    } catch (error) {
      this.client.disconnect();
      // The URL can hold a password.
      const reason = this.outage ?? (error as Error).message;
      throw new Error(`Could not use Redis at ${new URL(this.url).host} (${reason}). Check REDIS_URL.`);
    }
  }

  /** One line for an outage, however many commands it fails. */
  note(error: unknown): void {
    if (this.outage === null) this.log.warn({ err: error }, "Redis has failed. Work waits until it is back");
    this.outage ??= error instanceof Error ? error.message : String(error);
  }

  async epoch(): Promise<Epoch> {
    const { client, prefix, lease } = this;
    const server = /^run_id:(\w+)/m.exec(await client.info("server"))?.[1];
    const fresh = `${Date.now()}-${randomUUID().slice(0, 8)}`;
    const keys = [`${prefix}:era:${server}`, `${prefix}:unsettled`];
    const [id, left] = (await client.eval(ERA, 2, ...keys, fresh, lease, ERA_LEASES * lease)) as [
      string,
      number,
    ];
    if (this.outage !== null) this.log.info("Redis is back");
    this.outage = null;
    return {
      id,
      since: Number.parseInt(id, 10),
      unsettledFor: Math.max(0, left),
      key: (name) => `${prefix}:${id}:${name}`,
    };
  }
}
