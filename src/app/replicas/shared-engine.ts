import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "bullmq";
import PQueue from "p-queue";
import { attempt, type EngineOptions, LONGEST_TIMER } from "../../engine/attempt.ts";
import { ISSUES_AT_ONCE } from "../../engine/issue-queue.ts";
import type { Memory } from "../../engine/memory.ts";
import type { Scheduler } from "../../engine/scheduler.ts";
import { fullNameOf, keyOf, type Repository } from "../../github/client.ts";
import { type Address, InstallationQueues } from "./installation-queues.ts";
import { Outbox } from "./outbox.ts";
import { SharedMemory } from "./shared-memory.ts";
import { beforeWrite } from "./shared-pacer.ts";
import { SharedPools } from "./shared-pools.ts";
import type { SharedRedis } from "./shared-redis.ts";

const HEARTBEAT = 1_000;
/** Once a minute for a week. A try costs no call while the board is known to be out of reach. */
const BOARD_RETRIES = { attempts: 10_000, backoff: { type: "fixed", delay: 60_000 } };

class LostLockError extends Error {
  constructor() {
    super("This replica no longer holds the issue, so it writes nothing more. It is looked at afresh.");
  }
}

/** The scheduler of a replica. Any replica takes any issue, with the memory that the last one left. */
export class SharedEngine implements Scheduler {
  readonly outbox: Outbox;
  private readonly reconciles: InstallationQueues;
  private readonly moves: InstallationQueues;
  private readonly running = new PQueue();
  private readonly heartbeat = setInterval(() => this.beat(), HEARTBEAT).unref();

  constructor(
    private readonly redis: SharedRedis,
    private readonly options: EngineOptions,
    private readonly repositoryOf: (installation: number, fullName: string) => Repository,
  ) {
    this.outbox = new Outbox(redis);
    this.reconciles = new InstallationQueues(redis, {
      name: "reconcile",
      concurrency: ISSUES_AT_ONCE,
      work: (job, token) =>
        this.running
          .add(() => this.run(job, token))
          .catch((error: unknown) => {
            if (!(error instanceof LostLockError)) redis.note(error);
            this.outbox.sendLater(JSON.stringify(job.data), () => this.reconciles.add(job.data));
          }),
    });
    this.moves = new InstallationQueues(redis, {
      name: "board",
      concurrency: 1,
      jobs: BOARD_RETRIES,
      work: (job) => this.move(job.data),
    });
  }

  get queue(): Scheduler["queue"] {
    return { isIdle: this.running.pending === 0, idle: () => this.running.onIdle() };
  }

  request(repository: Repository, number: number): void {
    this.outbox.send(keyOf(repository, number), this.look(repository, number));
  }

  hear(...[repository, number, comment, matters]: Parameters<Scheduler["hear"]>): void {
    const look = this.look(repository, number);
    const lookIfItMatters = async (): Promise<void> => {
      const memories = await this.memoriesOf(repository);
      if (!matters((await memories.load(number)).awaited)) return;
      await memories.announce(number, comment);
      await look();
    };
    // However long Redis is away, an issue leaves one small request, and not each of its payloads.
    this.outbox.send(keyOf(repository, number), lookIfItMatters, look);
  }

  requestAwaitingChecks(repository: Repository, commit: string): void {
    this.requestAlarmed(repository, commit, "+inf", (memory) => memory.awaitsChecksOn === commit);
  }

  requestDue(repository: Repository): void {
    this.requestAlarmed(repository, "due", this.options.clock.now(), () => true);
  }

  async recall(repository: Repository, number: number): Promise<Memory> {
    return (await this.memoriesOf(repository)).load(number);
  }

  async watchedRuns(repository: Repository): Promise<Map<number, readonly string[]>> {
    const memories = await this.memoriesOf(repository);
    const numbers = await memories.dueBy("+inf");
    return new Map(
      await Promise.all(
        numbers.map(async (number) => [number, (await memories.load(number)).watched ?? []] as const),
      ),
    );
  }

  backlog(): Promise<number> {
    return this.reconciles.size();
  }

  async stop(): Promise<void> {
    await Promise.all([this.reconciles.close(), this.moves.close(), this.running.onIdle()]);
    clearInterval(this.heartbeat);
    this.outbox.retry();
    await this.outbox.flush();
  }

  private look(repository: Repository, number: number): () => Promise<void> {
    const address = addressOf(repository, number);
    return () => this.reconciles.add(address);
  }

  private requestAlarmed(
    repository: Repository,
    why: string,
    by: number | "+inf",
    isMeant: (memory: Memory) => boolean,
  ): void {
    this.outbox.send(`${fullNameOf(repository)} ${why}`, async () => {
      const memories = await this.memoriesOf(repository);
      for (const number of await memories.dueBy(by))
        if (isMeant(await memories.load(number))) await this.reconciles.add(addressOf(repository, number));
    });
  }

  private async memoriesOf(repository: Repository): Promise<SharedMemory> {
    return new SharedMemory(this.redis.client, await this.redis.epoch(), repository);
  }

  private beat(): void {
    Promise.all([this.redis.epoch(), this.reconciles.discover(), this.moves.discover()]).then(
      () => this.outbox.retry(),
      (error: unknown) => this.redis.note(error),
    );
  }

  private async run(job: Job<Address>, token: string): Promise<void> {
    const { redis, options } = this;
    const { number, installation } = job.data;
    const repository = this.repositoryOf(installation, job.data.repository);
    const epoch = await redis.epoch();
    // A replica that was paused, or cut off, must not write beside the one that has taken its issue over.
    const hold = async (): Promise<void> => {
      const isHeld =
        (await redis.epoch()).id === epoch.id && (await job.extendLock(token, redis.lease)) === 1;
      if (!isHeld) throw new LostLockError();
    };
    if (epoch.unsettledFor > 0) await sleep(epoch.unsettledFor).then(hold);
    const memories = new SharedMemory(redis.client, epoch, repository);
    const wake = (issue: number): void => this.request(repository, issue);
    const pools = new SharedPools(redis.client, epoch.key(`pools:${job.data.repository}`), wake, hold);
    // The replica that died on this job may have freed a slot, and not yet have told anybody.
    const [memory] = await Promise.all([
      memories.load(number),
      job.stalledCounter > 0 ? pools.wakeWaiting() : pools.load(),
    ]);
    const { postponed } = memory;
    const isPressed = (): Promise<boolean> => this.reconciles.hasWaiting(installation);
    const save = (): Promise<void> => hold().then(() => memories.save(number, memory));
    const at = await beforeWrite.run(save, () =>
      attempt(repository, number, { ...options, isPressed }, memory, pools),
    );
    await save();
    if (memory.postponed && !postponed) wake(number);
    await memories.setAlarm(number, at);
    const wait = at === null ? Number.POSITIVE_INFINITY : at - options.clock.now();
    // By then another replica may have been here, and have moved the alarm.
    if (wait <= LONGEST_TIMER)
      options.clock.after(wait + 1, () => this.requestIfDue(memories, repository, number));
    if (memory.placement && (await memories.placed(number)) !== JSON.stringify(memory.placement))
      await this.moves.add(job.data);
    await this.outbox.flush();
  }

  private requestIfDue(memories: SharedMemory, repository: Repository, number: number): void {
    this.outbox.send(`alarm ${keyOf(repository, number)}`, async () => {
      const due = await memories.dueBy(this.options.clock.now() + HEARTBEAT);
      if (due.includes(number)) await this.reconciles.add(addressOf(repository, number));
    });
  }

  private async move({ installation, repository: name, number }: Address): Promise<void> {
    const repository = this.repositoryOf(installation, name);
    const memories = await this.memoriesOf(repository);
    const { placement } = await memories.load(number);
    if (!placement || (await memories.placed(number)) === JSON.stringify(placement)) return;
    // A move that seems to fail may have been made.
    await memories.setPlaced(number, "");
    if (!(await this.options.boards?.place(repository, number, placement)))
      throw new Error("The board has to wait.");
    await memories.setPlaced(number, JSON.stringify(placement));
  }
}

function addressOf(repository: Repository, number: number): Address {
  return { installation: repository.installation ?? 0, repository: fullNameOf(repository), number };
}
