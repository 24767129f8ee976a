import PQueue from "p-queue";
import type { Logger } from "pino";
import { fullNameOf } from "../github/client.ts";
import type { Workers } from "./backend.ts";
import type { Installations } from "./installations.ts";
import type { Metrics } from "./metrics.ts";

/** GitHub allows an installation 100 calls at once. */
const REPOSITORIES_AT_ONCE = 8;

/** Sweeps each installation by itself, so that one which is throttled holds up only its own next sweep. */
export class SweepScheduler {
  private readonly running = new Map<number, Promise<void>>();

  constructor(
    private readonly installations: Installations,
    private readonly workers: Workers,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {}

  /** Never rejects. `isMine` lets replicas take turns. */
  async sweep(isMine: (installation: number) => Promise<boolean> = async () => true): Promise<void> {
    const ids = await this.installations.ids().catch((error: unknown) => this.report(error));
    await Promise.all(
      (ids ?? []).map((id) => {
        const sweep =
          this.running.get(id) ??
          isMine(id)
            .then((mine) => (mine ? this.visit(id) : undefined))
            .catch((error: unknown) => this.report(error, { installation: id }))
            .finally(() => this.running.delete(id));
        this.running.set(id, sweep);
        return sweep;
      }),
    );
  }

  private async visit(installation: number): Promise<void> {
    const repositories = await this.installations.repositories(installation);
    await new PQueue({ concurrency: REPOSITORIES_AT_ONCE }).addAll(
      repositories.map((repository) => () => {
        this.workers.engine.requestDue(repository);
        return this.workers.sweep(repository).then(
          () => this.metrics.sweeps.inc({ outcome: "done" }),
          (error: unknown) => this.report(error, { repository: fullNameOf(repository) }),
        );
      }),
    );
  }

  private report(err: unknown, where: object = {}): void {
    this.metrics.sweeps.inc({ outcome: "failed" });
    this.log.error({ err, ...where }, "Sweeping failed, and will be tried again");
  }
}
