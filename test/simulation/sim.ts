import { listen } from "../../src/app/webhooks.ts";
import { Engine } from "../../src/engine/engine.ts";
import { StaleReadError } from "../../src/engine/fresh-read.ts";
import { Sweeper } from "../../src/engine/sweep.ts";
import { isCard, showIssue, showRow } from "../../src/local/conversation.ts";
import { createApi } from "../../src/local/github/api.ts";
import { Credentials } from "../../src/local/github/credentials.ts";
import { Journal } from "../../src/local/github/journal.ts";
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
  private app = this.boot();

  constructor() {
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

  private boot() {
    const life = { dead: false };
    const repository = this.network.connect("epm[bot]", life);
    const error = ({ err }) => {
      if (!(err instanceof StaleReadError) && !/Injected/.test(err.message))
        this.breaches.push(`The engine failed: ${err.stack}`);
    };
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
          webhook.payload.sender.login !== "epm[bot]" || /^workflow_run|issues.opened/.test(name);
        if (matters && this.fault(0.12, `${name} is lost`)) continue;
        if (matters && this.fault(0.12, `${name} comes again later`))
          held.push({ ...webhook, id: `${webhook.id} again` });
        if (matters && this.fault(0.12, `${name} is late`)) held.unshift(webhook);
        else this.app.handlers.get(name)?.(webhook);
      }
      await this.app.engine.queue.idle();
      if (this.app.life.dead) this.restart();
    } while (this.webhooks.length > 0);
    this.webhooks = held;
  }

  async wait(minutes) {
    this.now += minutes * 60_000;
    this.app.engine.requestDue();
    await this.app.sweep();
    await this.settle();
  }
}
