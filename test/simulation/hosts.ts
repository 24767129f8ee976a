import { triggerOf } from "../../src/actions/engine-phases.ts";
import { runEngine } from "../../src/actions/engine-run.ts";
import { listen } from "../../src/app/webhooks.ts";
import { Boards } from "../../src/engine/boards.ts";
import { Engine } from "../../src/engine/engine.ts";
import { Sweeper } from "../../src/engine/sweep.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { payloadOf } from "../../src/local/github/webhook-payloads.ts";
import { APP } from "./sim.ts";

/** Outside any checkpoint, like the handlers' own memory of deliveries. */
let deliveries = 0;

function boardsOf(client, log) {
  return new Boards({ clientFor: () => client, limits: NO_WRITE_LIMITS, log });
}

/** The real webhook handlers, engine and sweep, in a process that can die. */
class AppHost {
  readonly login = "epm[bot]";
  private process;

  constructor(private readonly sim) {
    this.restart();
  }

  restart() {
    if (this.process) this.process.life.dead = true;
    const life = { dead: false, kind: "the host" };
    const repository = this.sim.network.connect(this.login, life);
    const log = { error: this.sim.error };
    const engine = new Engine({
      app: APP,
      host: "app",
      clock: repository.clock,
      log,
      boards: boardsOf(repository, log),
    });
    const handlers = new Map();
    const on = (names, handler) => [names].flat().map((name) => handlers.set(name, handler));
    listen({ on }, APP, engine, { repository: () => repository });
    this.process = {
      life,
      repository,
      engine,
      sweeper: new Sweeper(engine),
      handlers: Object.freeze(handlers),
    };
  }

  /** A client keeps its state in closures, which no checkpoint can put back. So none outlives a move. */
  reconnect() {
    const { repository, life } = this.process;
    Object.assign(repository, this.sim.network.connect(this.login, life));
  }

  hear(name, worldEvent) {
    this.process.handlers.get(name)?.({
      id: String(++deliveries),
      name: worldEvent.event,
      payload: payloadOf(this.sim.world, worldEvent),
    });
  }

  async work() {
    await this.process.engine.queue.idle();
    await this.process.engine.boardQueue.idle();
    if (this.process.life.dead) this.restart();
  }

  async sweep() {
    const { engine, sweeper, repository } = this.process;
    engine.requestDue();
    await sweeper.sweep(repository).catch((err) => this.sim.error({ err }));
  }
}

/** The engine's workflow. Of the events that would start it, only the newest waits. */
class ActionsHost {
  readonly login = JOB_LOGIN;
  private pending = null;

  constructor(private readonly sim) {}

  restart() {}

  reconnect() {}

  /** A job's end stands for its wake. */
  hear(name, worldEvent) {
    if (name === "workflow_run.completed")
      this.pending = triggerOf("workflow_dispatch", { inputs: { issue: worldEvent.run.inputs.issue } });
    else if (name.startsWith("issue") && worldEvent.sender !== JOB_LOGIN)
      this.pending = triggerOf(worldEvent.event, payloadOf(this.sim.world, worldEvent));
  }

  async work() {
    const { pending } = this;
    const { world, network, error } = this.sim;
    if (!pending) return;
    this.pending = null;
    const startedAt = world.now();
    const life = { dead: false, kind: "the host" };
    const boards = boardsOf(network.connect("maintainer", life), { error });
    const failed = await runEngine(network.connect(JOB_LOGIN, life), pending, { error }, boards).catch(
      (err) => error({ err }),
    );
    if (failed?.length === 0) world.engineSucceededAt = startedAt;
  }

  async sweep() {
    this.pending = triggerOf("schedule", {});
  }
}

export const HOSTS = { app: AppHost, actions: ActionsHost };
