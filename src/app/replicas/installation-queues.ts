import { randomUUID } from "node:crypto";
import { type Job, type JobsOptions, Queue, Worker } from "bullmq";
import type { SharedRedis } from "./shared-redis.ts";

export interface Address {
  readonly installation: number;
  readonly repository: string;
  readonly number: number;
}

interface QueueOptions {
  readonly name: string;
  readonly concurrency: number;
  readonly jobs?: JobsOptions;
  readonly work: (job: Job<Address>, token: string) => Promise<void>;
}

/**
 * A BullMQ queue for each installation, with workers of its own, so that one which is throttled takes
 * no other's slots. An issue has at most one job running and one waiting.
 */
export class InstallationQueues {
  private readonly open = new Map<number, { queue: Queue<Address>; worker: Worker<Address> | null }>();
  private readonly directory: string;
  private isClosed = false;

  constructor(
    private readonly redis: SharedRedis,
    private readonly options: QueueOptions,
  ) {
    this.directory = `${redis.prefix}:lanes:${options.name}`;
  }

  async add(address: Address): Promise<void> {
    await this.redis.client.sadd(this.directory, address.installation);
    await this.queueOf(address.installation).add(this.options.name, address, {
      // BullMQ's own ids would start again after a flush, while their first holders still run.
      jobId: randomUUID(),
      deduplication: { id: `${address.repository}#${address.number}`, keepLastIfActive: true },
      removeOnComplete: true,
      removeOnFail: true,
      ...this.options.jobs,
    });
  }

  /** Joins the queues that other replicas have opened. */
  async discover(): Promise<void> {
    for (const installation of await this.redis.client.smembers(this.directory))
      this.queueOf(Number(installation));
  }

  async hasWaiting(installation: number): Promise<boolean> {
    return (await this.queueOf(installation).getWaitingCount()) > 0;
  }

  async size(): Promise<number> {
    const counts = [...this.open.values()].map(({ queue }) => queue.getJobCountByTypes("waiting", "active"));
    return (await Promise.all(counts)).reduce((sum, count) => sum + count, 0);
  }

  /** Takes no more jobs, and waits for those that are running. Jobs can still be added. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.open.values()].map(({ worker }) => worker?.close(this.redis.isAway)));
  }

  private queueOf(installation: number): Queue<Address> {
    const known = this.open.get(installation);
    if (known) return known.queue;
    const { url, prefix, lease, client } = this.redis;
    const { concurrency, work } = this.options;
    const name = `${this.options.name}-${installation}`;
    const queue = new Queue<Address>(name, {
      connection: client,
      prefix,
      streams: { events: { maxLen: 100 } },
    });
    const worker = this.isClosed
      ? null
      : new Worker<Address>(name, (job, token) => work(job, token ?? ""), {
          connection: { url, retryStrategy: () => 1_000 },
          prefix,
          concurrency,
          lockDuration: lease,
          lockRenewTime: lease / 4,
          stalledInterval: lease / 2,
          // However many replicas die on it, the issue still has to be looked at.
          maxStalledCount: 1_000,
          runRetryDelay: 1_000,
        });
    queue.on("error", (error) => this.redis.note(error));
    worker?.on("error", (error) => this.redis.note(error));
    this.open.set(installation, { queue, worker });
    return queue;
  }
}
