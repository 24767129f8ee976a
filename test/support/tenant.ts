import { systemClock } from "../../src/github/clock.ts";
import { createApi } from "../../src/local/github/api.ts";
import { Credentials } from "../../src/local/github/credentials.ts";
import { Journal } from "../../src/local/github/journal.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { Webhooks } from "../../src/local/github/webhooks.ts";
import { World } from "../../src/local/github/world.ts";
import { labelValues } from "../../src/protocol/names.ts";
import { specBlock } from "./texts.ts";

/** One installation's repository, in memory, with one commit. Its verbs do not wait for the bot. */
export class Tenant {
  static readonly SECRET = "a secret for tests";
  config = "roles: { interpretation: off }";
  receivers = [];
  readonly world;
  readonly credentials;
  readonly api;
  readonly webhooks;
  private readonly releases = [];

  constructor(
    readonly id,
    name,
    publicKey,
    clock = systemClock,
  ) {
    const git = {
      defaultBranch: "main",
      resolve: async () => ({ oid: "c".repeat(40), committedAt: 0 }),
      isAncestor: async () => true,
      readFile: async () => Buffer.from(this.config),
      diff: async () => [],
    };
    this.world = new World(new Journal(null), name, git, clock);
    this.credentials = new Credentials(this.world, publicKey);
    this.api = createApi(this.world, this.credentials);
    this.webhooks = new Webhooks(this.world, Tenant.SECRET);
    let sent = 0;
    this.webhooks.route = (webhook) => {
      const url = this.receivers[sent++ % this.receivers.length];
      const body = JSON.stringify({ ...JSON.parse(webhook.body), installation: { id } });
      if (url) void this.webhooks.send({ ...webhook, body }, url);
    };
  }

  file(spec = {}) {
    return this.world.openIssue("writer", "An experiment", specBlock(spec), ["type:experiment"]).number;
  }

  say(number, body) {
    this.world.addComment("writer", number, body);
  }

  status(number) {
    return labelValues(this.world.issues.get(number).labels, "status").join();
  }

  /** The bot's comments that hold `text`. */
  said(number, text) {
    return this.world
      .comments(number)
      .filter(({ actor, body }) => actor === "epm[bot]" && body.includes(text));
  }

  get runs() {
    return this.world.runs.all();
  }

  jobSays(run, kind, attributes = "") {
    const tag = `<!-- epm:${kind} v1 job=${run.inputs.job} run=${run.id} ${attributes} -->`;
    this.world.addComment(JOB_LOGIN, Number(run.inputs.issue), `${tag}\nScripted.`);
  }

  launch(run) {
    this.world.updateRun(run, null);
    this.jobSays(run, "launch");
  }

  finish(run) {
    this.launch(run);
    this.jobSays(run, "results", "gpu_hours=0.5");
    this.jobSays(run, "upload-verification", "verdict=PASS");
    this.world.updateRun(run, "success");
  }

  /** The next matching call gets no answer until `release`, before or after it takes effect. Resolves when it has come. */
  stall(matches, { applied = false } = {}) {
    return new Promise((arrived) => {
      const inner = this.api.intercept;
      this.api.intercept = async (call, next) => {
        if (!(await matches(call)) || this.api.intercept === inner) return inner(call, next);
        this.api.intercept = inner;
        if (applied) await next();
        arrived(null);
        const isKept = await new Promise((release) => this.releases.push(release));
        if (!applied) return isKept ? next() : call.body(null, 502);
      };
    });
  }

  /** Without `isKept`, the calls that have not taken effect never do. */
  release(isKept = true) {
    for (const release of this.releases.splice(0)) release(isKept);
  }

  /** Every call is refused, as over the rate limit, for `seconds`. */
  throttle(seconds) {
    const end = Date.now() + seconds * 1_000;
    const throttle = { refused: 0, isOver: () => Date.now() >= end };
    this.api.intercept = async (call, next) => {
      if (throttle.isOver()) return next();
      throttle.refused++;
      const wait = String(Math.ceil((end - Date.now()) / 1_000));
      return call.json({ message: "You have exceeded a secondary rate limit." }, 403, {
        "retry-after": wait,
      });
    };
    return throttle;
  }
}
