import { setImmediate } from "node:timers/promises";
import { listen } from "../../src/app/webhooks.ts";
import { Engine } from "../../src/engine/engine.ts";
import { Sweeper } from "../../src/engine/sweep.ts";
import { createClient, repositoryOf } from "../../src/github/client.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { Tenant } from "./tenant.ts";

const APP = { login: "epm", bot: true };

/** Time passes only when everything waits for it. */
class VirtualClock {
  at = Date.UTC(2026, 0, 1);
  timers = [];
  now = () => this.at;
  sleep = (milliseconds) => new Promise((wake) => this.after(milliseconds, wake));
  after = (milliseconds, callback) => {
    const timer = { at: this.at + Math.max(0, milliseconds), callback };
    this.timers.push(timer);
    return () => {
      this.timers = this.timers.filter((other) => other !== timer);
    };
  };
}

/** The App's handlers, engine, sweep and client against the fake GitHub, in one process. */
export class Rig {
  readonly clock = new VirtualClock();
  readonly tenant = new Tenant(1, "lab/experiments", "", this.clock);
  readonly calls = [];
  /** The milliseconds that the fake has taken. */
  gitHubTime = 0;
  private inFlight = 0;

  constructor() {
    this.boot(NO_WRITE_LIMITS);
    this.tenant.webhooks.route = ({ id, event, body }) => {
      const payload = JSON.parse(body);
      this.handlers.get(`${event}.${payload.action}`)?.({ id, payload });
    };
  }

  /** A new process, with no memory. */
  boot(limits) {
    const { clock, tenant } = this;
    const token = tenant.credentials.issue("epm[bot]", Number.POSITIVE_INFINITY);
    const fetch = async (url, { signal: _, ...init }) => {
      this.calls.push({ at: clock.at, method: init.method, path: new URL(url).pathname });
      this.inFlight++;
      const startedAt = performance.now();
      const response = await tenant.api.routes.fetch(new Request(url, init));
      this.gitHubTime += performance.now() - startedAt;
      this.inFlight--;
      // Octokit's paging reads `url`, which only a real fetch sets.
      return Object.defineProperty(response, "url", { value: url });
    };
    const client = createClient({
      baseUrl: tenant.world.origin,
      token: async () => token,
      clock,
      limits,
      fetch,
    });
    this.repository = repositoryOf(client, tenant.world.fullName);
    const error = ({ err }) => {
      throw err;
    };
    clock.timers = [];
    this.engine = new Engine({ app: APP, host: "app", clock, log: { error } });
    this.sweeper = new Sweeper(this.engine);
    this.handlers = new Map();
    const on = (names, handler) => [names].flat().map((name) => this.handlers.set(name, handler));
    listen({ on }, APP, this.engine, { repository: () => this.repository });
  }

  sweep() {
    this.engine.requestDue();
    return this.sweeper.sweep(this.repository);
  }

  async sweepAfter(minutes) {
    this.clock.at += minutes * 60_000;
    await this.sweep();
    await this.engine.queue.idle();
  }

  async callsDuring(action) {
    const before = this.calls.length;
    await action();
    await this.engine.queue.idle();
    return this.calls.slice(before);
  }

  /** Lets time pass, with a sweep every minute. */
  async runFor(minutes) {
    const { clock } = this;
    const end = clock.at + minutes * 60_000;
    for (let minute = 1; minute <= minutes; minute++) clock.after(minute * 60_000, () => this.sweep());
    while (clock.at < end) {
      for (let still = 0, seen = -1; still < 5; seen = this.calls.length) {
        await setImmediate();
        still = this.inFlight === 0 && (seen === -1 || seen === this.calls.length) ? still + 1 : 0;
      }
      const next = clock.timers.reduce((first, timer) => (timer.at < first.at ? timer : first));
      clock.timers = clock.timers.filter((timer) => timer !== next);
      clock.at = next.at;
      next.callback();
    }
  }
}
