import { join } from "node:path";
import PQueue from "p-queue";
import { WORKFLOW_FILES } from "../protocol/names.ts";
import type { Credentials } from "./github/credentials.ts";
import { lastWrittenAt, type RunRow } from "./github/rows.ts";
import type { World } from "./github/world.ts";
import type { Rentals } from "./rentals/rentals.ts";
import { WorkflowRun } from "./workflow-run.ts";

const RUNS_AT_ONCE = 8;

/** Takes every dispatched run, whatever its labels, and runs it on this machine. */
export class LocalRunner {
  /** Apart, so that an agent or the reaper never waits for training. */
  private readonly queues = new Map(
    WORKFLOW_FILES.map((file) => [file, new PQueue({ concurrency: RUNS_AT_ONCE })]),
  );
  private readonly active = new Map<number, WorkflowRun>();

  constructor(
    private readonly world: World,
    private readonly credentials: Credentials,
    private readonly dataFolder: string,
    private readonly rentals: Rentals,
  ) {}

  start(): void {
    const { world } = this;
    for (const run of world.runs.all()) {
      if (run.status === "queued") this.take(run);
      // Its runner went down with the last server.
      if (run.status === "in_progress") world.updateRun(run, "failure", this.lastSignOf(run));
    }
    world.on("happened", (worldEvent) => {
      if (worldEvent.event === "workflow_run" && !worldEvent.isCi && worldEvent.action === "requested")
        this.take(worldEvent.run);
    });
    world.on("cancel", (id, force) => this.active.get(id)?.cancel(force));
  }

  /** Ends the runs in progress as a runner that is switched off would. Queued ones wait for the next start. */
  async stop(): Promise<void> {
    const queues = [...this.queues.values()];
    for (const queue of queues) queue.pause();
    for (const run of this.active.values()) run.shutDown();
    await Promise.all(queues.map((queue) => queue.onPendingZero()));
  }

  /** A lost run is charged until its end, and nothing ran while the server was down. */
  private lastSignOf({ inputs, updatedAt }: RunRow): number {
    const own = this.world
      .comments(Number(inputs.issue))
      .filter(({ body }) => body.includes(`job=${inputs.job} `));
    return Math.max(updatedAt, ...own.map(lastWrittenAt));
  }

  private take(row: RunRow): void {
    void this.queues.get(row.workflow)?.add(async () => {
      if (this.world.runs.get(row.id)?.status !== "queued") return;
      const folders = {
        run: join(this.dataFolder, "runs", String(row.id)),
        work: join(this.dataFolder, "work"),
      };
      const run = new WorkflowRun(this.world, this.credentials, row, folders, this.rentals);
      this.active.set(row.id, run);
      this.world.updateRun(row, null);
      const conclusion = await run.execute().catch(() => "failure");
      this.active.delete(row.id);
      this.world.updateRun(row, conclusion);
    });
  }
}
