import { setTimeout as sleep } from "node:timers/promises";
import { boardsOf, connect } from "../actions/connect.ts";
import { triggerOf } from "../actions/engine-phases.ts";
import { runEngine, type Trigger } from "../actions/engine-run.ts";
import type { Log } from "../engine/attempt.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { JOB_TOKEN_LIFE } from "../protocol/github-limits.ts";
import { ENGINE_WORKFLOW_FILE, isOwnWorkflow } from "../protocol/names.ts";
import type { Credentials } from "./github/credentials.ts";
import { jobPermissions } from "./github/permissions.ts";
import { JOB_LOGIN } from "./github/rows.ts";
import type { Webhook } from "./github/webhooks.ts";
import type { World } from "./github/world.ts";

const RUN_END = 10_000;

interface Payload {
  readonly action?: string;
  readonly state?: string;
  readonly issue?: { readonly pull_request?: unknown };
  readonly workflow_run?: { readonly path: string };
}

/** The workflow's triggers. A check that ends stands in for its suite. */
function startsEngine(event: string, { action = "", state, issue, workflow_run }: Payload): boolean {
  if (issue) return !issue.pull_request && !action.endsWith("locked");
  if (event === "status") return state !== "pending";
  return action === "completed" && !isOwnWorkflow(workflow_run?.path ?? "");
}

/**
 * Runs the engine as its workflow would: one run at a time, each with a new token and no memory. Like
 * GitHub, it keeps only the newest pending run, and what the Actions bot does triggers none.
 */
export class EngineWorkflow {
  private pending: Trigger | null = null;
  private running: Promise<void> | null = null;
  private isStopped = false;
  private cancelTimer = (): void => {};

  constructor(
    private readonly world: World,
    private readonly credentials: Credentials,
    private readonly log: Log,
    private readonly isInstalled: () => Promise<boolean>,
  ) {
    world.on("wake", (inputs) => this.trigger("workflow_dispatch", { inputs }));
  }

  hear({ event, body }: Webhook): void {
    const payload = JSON.parse(body);
    if (payload.sender?.login !== JOB_LOGIN && startsEngine(event, payload)) this.trigger(event, payload);
  }

  trigger(event: string, payload: unknown = {}): void {
    if (this.isStopped) return;
    this.pending = triggerOf(event, payload);
    this.running ??= this.drain();
  }

  runOnSchedule(seconds: number): void {
    this.cancelTimer = this.world.clock.after(seconds * 1_000, () => this.runOnSchedule(seconds));
    this.trigger("schedule");
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.pending = null;
    this.cancelTimer();
    await this.running;
  }

  get isIdle(): boolean {
    return this.running === null;
  }

  async idle(): Promise<void> {
    await this.running;
  }

  private async drain(): Promise<void> {
    for (let trigger = this.pending; trigger; trigger = this.pending) {
      this.pending = null;
      await this.run(trigger).catch((err: unknown) => this.log.error({ err }, "The engine's run failed"));
    }
    this.running = null;
  }

  private async run(trigger: Trigger): Promise<void> {
    const { world, credentials } = this;
    if (!(await this.isInstalled())) return;
    // A hosted runner takes longer to start than a job takes to end after it has woken the engine.
    const deadline = performance.now() + RUN_END;
    while (
      trigger.run &&
      world.runs.get(trigger.run)?.status === "in_progress" &&
      performance.now() < deadline
    )
      await sleep(25);
    const startedAt = world.now();
    const token = credentials.issue(
      JOB_LOGIN,
      JOB_TOKEN_LIFE,
      jobPermissions(ENGINE_WORKFLOW_FILE, "engine"),
    );
    const repository = connect(world.origin, world.fullName, token, undefined, world.clock);
    // A person's token stands in for the repository's secret.
    const boards = boardsOf(world.origin, world.tokens.maintainer, this.log, NO_WRITE_LIMITS, world.clock);
    const failed = await runEngine(repository, trigger, this.log, boards).finally(() =>
      credentials.revoke(token),
    );
    if (failed.length === 0) world.engineSucceededAt = startedAt;
  }
}
