import { triggerOf } from "../../src/actions/engine-phases.ts";
import { runEngine } from "../../src/actions/engine-run.ts";
import { listen } from "../../src/app/webhooks.ts";
import { Engine } from "../../src/engine/engine.ts";
import { StaleReadError } from "../../src/engine/fresh-read.ts";
import { Sweeper } from "../../src/engine/sweep.ts";
import { isCard, showIssue, showRow } from "../../src/local/conversation.ts";
import { createApi } from "../../src/local/github/api.ts";
import { Credentials } from "../../src/local/github/credentials.ts";
import { Journal } from "../../src/local/github/journal.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { payloadOf } from "../../src/local/github/webhook-payloads.ts";
import { World } from "../../src/local/github/world.ts";
import { Dice } from "./dice.ts";
import { MemoryGit } from "./memory-git.ts";
import { Network } from "./network.ts";

export const APP = { login: "epm", bot: true };

/** The real webhook handlers, engine and sweep on one issue, with a virtual clock. */
export class Sim {
  now = Date.UTC(2026, 0, 1);
  dice = new Dice(0);
  faulty = false;
  readonly git = new MemoryGit();
  readonly world = new World(new Journal(null), "lab/experiments", this.git, { now: () => this.now });
  readonly credentials = new Credentials(this.world, "");
  readonly api = createApi(this.world, this.credentials);
  readonly network = new Network(this);
  readonly breaches = [];
  /** For each time that the App was kept from seeing its own words: the newest row's id. */
  readonly blindSpots = [];
  /** Runs once, between two of somebody's API calls. */
  interruption = null;
  private readonly story = [];
  private webhooks = [];
  private timers = [];
  private app;
  private pendingRun = null;

  constructor(readonly host) {
    this.app = this.boot();
    this.git.host = host;
    let shown = 0;
    this.world.on("happened", (happening) => {
      this.webhooks.push({
        id: `${this.story.length}`,
        name: happening.event,
        payload: payloadOf(this.world, happening),
      });
      if (happening.event === "issues" && happening.action === "opened")
        this.tell(() => showIssue(happening.issue));
      const rows = this.world.timeline(1).filter(({ id }) => id > shown);
      shown = rows.at(-1)?.id ?? shown;
      this.tell(() => rows.map((row) => (isCard(row) ? "epm[bot] posted the card" : showRow(row))).join(""));
      if (happening.run)
        this.tell(
          `run ${happening.run.id} of ${happening.run.inputs.job}: ${happening.run.conclusion ?? happening.action}`,
        );
    });
  }

  private readonly error = ({ err }) => {
    if (!(err instanceof StaleReadError) && !/Injected/.test(err.message))
      this.breaches.push(`The engine failed: ${err.stack}`);
  };

  /** Of the events that would start the engine's workflow, only the newest waits. A job's end stands for its wake. */
  private triggerRun({ name, payload }) {
    if (name === "workflow_run" && payload.action === "completed")
      this.pendingRun = triggerOf("workflow_dispatch", { inputs: { issue: "1" } });
    else if (name.startsWith("issue") && payload.sender.login !== JOB_LOGIN)
      this.pendingRun = triggerOf(name, payload);
  }

  private async runWorkflow() {
    const { pendingRun, error } = this;
    if (!pendingRun) return;
    this.pendingRun = null;
    const startedAt = this.world.now();
    const repository = this.network.connect(JOB_LOGIN, { dead: false, isEngine: true });
    const failed = await runEngine(repository, pendingRun, { error }).catch((err) => error({ err }));
    if (failed?.length === 0) this.world.engineSucceededAt = startedAt;
  }

  private boot() {
    const life = { dead: false, isEngine: true };
    const repository = this.network.connect("epm[bot]", life);
    const { error } = this;
    const engine = new Engine({ app: APP, host: "app", clock: repository.clock, log: { error } });
    const handlers = new Map();
    const on = (names, handler) => [names].flat().map((name) => handlers.set(name, handler));
    listen({ on }, APP, engine, { repository: () => repository });
    const sweeper = new Sweeper(engine);
    return { life, engine, handlers, sweep: () => sweeper.sweep(repository).catch((err) => error({ err })) };
  }

  restart() {
    this.app.life.dead = true;
    this.app = this.boot();
  }

  hideHistory() {
    this.blindSpots.push(this.world.timeline(1).at(-1).id);
  }

  tell(line) {
    this.story.push({ at: this.now, line });
  }

  transcript() {
    const lines = this.story.map(({ at, line }) => [
      at,
      (typeof line === "string" ? `(${line})` : line()).trim(),
    ]);
    return lines
      .flatMap(([at, text]) => (text ? `${new Date(at).toISOString().slice(11, 19)} ${text}` : []))
      .join("\n");
  }

  fault(probability, what) {
    const happens = this.faulty && this.dice.chance(probability);
    if (happens) this.tell(`fault: ${what}`);
    return happens;
  }

  after(milliseconds, callback) {
    const timer = { at: this.now + milliseconds, callback };
    this.timers.push(timer);
    return () => {
      this.timers = this.timers.filter((other) => other !== timer);
    };
  }

  async meanwhile() {
    const { interruption } = this;
    if (!interruption || !this.dice.chance(0.3)) return;
    this.interruption = null;
    await interruption();
  }

  /** Delivers webhooks and fires timers until the App has nothing left to do right now. */
  async settle() {
    const held = [];
    await this.world.noticePushes();
    do {
      const due = this.timers.filter(({ at }) => at <= this.now);
      this.timers = this.timers.filter((timer) => !due.includes(timer));
      for (const { callback } of due) callback();
      for (const webhook of this.webhooks.splice(0)) {
        const name = [webhook.name, webhook.payload.action].filter(Boolean).join(".");
        const matters =
          webhook.payload.sender.login !== (this.host === "app" ? "epm[bot]" : JOB_LOGIN) ||
          /^workflow_run|issues.opened/.test(name);
        if (matters && this.fault(0.12, `${name} is lost`)) continue;
        if (matters && this.fault(0.12, `${name} comes again later`))
          held.push({ ...webhook, id: `${webhook.id} again` });
        if (matters && this.fault(0.12, `${name} is late`)) held.unshift(webhook);
        else if (this.host === "actions") this.triggerRun(webhook);
        else this.app.handlers.get(name)?.(webhook);
      }
      await this.runWorkflow();
      await this.app.engine.queue.idle();
      if (this.app.life.dead) this.restart();
    } while (this.webhooks.length > 0);
    this.webhooks = held;
  }

  async wait(minutes) {
    this.now += minutes * 60_000;
    this.app.engine.requestDue();
    if (this.host === "app") await this.app.sweep();
    else this.pendingRun = triggerOf("schedule", {});
    await this.settle();
  }
}
