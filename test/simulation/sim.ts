import { StaleReadError } from "../../src/engine/fresh-read.ts";
import { World } from "../../src/local/github/world.ts";
import { leaveOut } from "./checkpoint.ts";
import { count } from "./coverage.ts";
import { Dice } from "./dice.ts";
import { HOSTS } from "./hosts.ts";
import { MemoryGit } from "./memory-git.ts";
import { Network } from "./network.ts";
import { Story } from "./story.ts";
import { Tables } from "./tables.ts";

export const APP = Object.freeze({ login: "epm", bot: true });

/** A repository on the fake GitHub, the engine's host, a virtual clock, and the dice that decide faults. */
export class Sim {
  now = Date.UTC(2026, 0, 1);
  dice = new Dice(0);
  faulty = false;
  readonly story = new Story();
  readonly git = new MemoryGit();
  /** Each is called with every new row of a timeline. */
  readonly rowWatchers = [];
  readonly tables = new Tables((table, row) => this.onNewRow(table, row));
  readonly world = new World(this.tables, "lab/experiments", this.git, { now: () => this.now });
  readonly network;
  readonly host;
  readonly breaches = [];
  /** The issues on which a writer has said anything that approves. */
  readonly approvedByHand = new Set();
  /** For each time that the engine was kept from seeing its own words on an issue: the newest row there. */
  readonly blindSpots = [];
  /** Runs once, between two of somebody's API calls. */
  interruption = null;
  isSettling = false;
  hasNewAccess = false;
  private webhooks = [];
  private timers = [];

  /** `path` is how calls reach the fake: "wire" or "direct". */
  constructor(host, path) {
    this.git.host = host;
    this.network = new Network(this, path);
    this.host = new HOSTS[host](this);
    this.world.on("happened", (worldEvent) => {
      const { run, action } = worldEvent;
      this.webhooks.push(leaveOut(worldEvent));
      if (run) this.tell(`run ${run.id} of ${run.inputs.job}: ${run.conclusion ?? action}`);
    });
  }

  private onNewRow(table, row) {
    if (table === "issues" || table === "timeline") this.story.add(this.now, row);
    const isWriter = table === "timeline" && ["maintainer", "writer"].includes(row.actor);
    if (isWriter && /^(approve|status:approved|go-on)/.test(row.body ?? row.label ?? ""))
      this.approvedByHand.add(row.issue);
    if (table === "timeline") for (const watcher of this.rowWatchers) watcher(row);
  }

  /** The engine's log. */
  readonly error = ({ err }) => {
    if (!(err instanceof StaleReadError) && !/Injected/.test(err.message))
      this.require(false, "nothing crashes", `The engine failed: ${err.stack}`);
  };

  /** A job may give up on a service that fails it or an issue that was deleted, and for no other reason. */
  jobFailed(error) {
    this.require(
      /Injected|GitHub does not show|^Issue \d+ no longer exists/.test(error.message),
      "nothing crashes",
      `A job failed: ${error.stack}`,
    );
  }

  /** Failures are grouped by `promise`, so it holds nothing that varies. */
  require(holds, promise, detail) {
    if (!holds) this.breaches.push({ promise, detail });
  }

  push(branch) {
    const commit = this.git.push(branch, this.world.now());
    this.tell(`${commit.slice(0, 7)} is pushed to ${branch}`);
    return commit;
  }

  configure(text) {
    this.git.configs.push(text);
    this.tell(`the config becomes ${JSON.stringify(text)}`);
  }

  hideHistory(issue) {
    this.blindSpots.push(this.world.timeline(issue).at(-1));
  }

  tell(line) {
    this.story.add(this.now, line);
  }

  fault(probability, kind, where) {
    if (!this.faulty || !this.dice.chance(probability)) return false;
    count("faults", kind);
    this.tell(`fault: ${kind}: ${where}`);
    return true;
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
    count("faults", "someone acts between two calls");
    await interruption();
  }

  /** Delivers webhooks and fires timers until the host has nothing left to do right now. */
  async idle() {
    const held = [];
    this.isSettling = true;
    this.network.callsInARow = 0;
    await this.world.noticePushes();
    do {
      const due = this.timers.filter(({ at }) => at <= this.now);
      this.timers = this.timers.filter((timer) => !due.includes(timer));
      for (const { callback } of due) callback();
      for (const worldEvent of this.webhooks.splice(0)) {
        const name = worldEvent.event === "status" ? "status" : `${worldEvent.event}.${worldEvent.action}`;
        const isEcho = worldEvent.sender === this.host.login && !/^workflow_run|issues.opened/.test(name);
        if (isEcho && this.network.path === "direct") continue;
        if (!isEcho && this.fault(0.12, "a webhook is lost", name)) continue;
        if (!isEcho && this.fault(0.12, "a webhook comes again", name)) held.push(worldEvent);
        if (!isEcho && this.fault(0.12, "a webhook is late", name)) held.unshift(worldEvent);
        else this.host.hear(name, worldEvent);
      }
      await this.host.work();
    } while (this.webhooks.length > 0);
    this.webhooks = held;
    this.isSettling = false;
  }

  async wait(minutes) {
    this.now += minutes * 60_000;
    await this.host.sweep();
    await this.idle();
  }
}
