import { repositoryOf } from "../../src/github/client.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { Credentials } from "../../src/local/github/credentials.ts";
import { leaveOut } from "./checkpoint.ts";
import { count } from "./coverage.ts";
import { DirectPath } from "./direct-path.ts";
import { WirePath } from "./wire-path.ts";

/** How far behind a lagging read can be. */
const LONGEST_LAG = 20_000;
const LABEL_EVENT_LAG = 5_000;
const RUN_LISTING_LAG = 30_000;
/** Far more than any one move takes. Without a limit, an engine that loops would hang the run. */
const MOST_CALLS_IN_A_ROW = 3_000;
const PATHS = { wire: WirePath, direct: DirectPath };

function injected(status, headers = {}) {
  return { status, headers, data: { message: "Injected" } };
}

/** Stands between the real transport and the fake, and misbehaves while the simulation's dice say so. */
export class Network {
  writes = 0;
  lastWrite = "";
  callsInARow = 0;
  private pastReads = [];
  private readonly recordedIn;

  constructor(
    private readonly sim,
    readonly path,
  ) {
    this.recordedIn = leaveOut(new PATHS[path](sim.world, new Credentials(sim.world, "")));
  }

  /** A `life` with a `kind` can die. Then nothing that it sends arrives, and its waits pass for it alone. */
  connect(login, life = { dead: false }) {
    const { sim, recordedIn } = this;
    const clock = {
      now: () => sim.now + (life.sleptDead ?? 0),
      sleep: async (milliseconds) => {
        if (life.dead) life.sleptDead = (life.sleptDead ?? 0) + milliseconds;
        else sim.now += milliseconds;
        await life.slept?.(milliseconds);
      },
      after: (milliseconds, callback) => sim.after(milliseconds, () => life.dead || callback()),
    };
    const connection = { baseUrl: sim.world.origin, clock, limits: NO_WRITE_LIMITS };
    const client = recordedIn.client(login, connection, (url, init) => this.send(login, life, url, init));
    leaveOut(client.rest);
    return repositoryOf(client, sim.world.fullName);
  }

  /** Before any call, to GitHub or to a provider. */
  async mayDie(life, call) {
    const { sim } = this;
    if (!life.dead && sim.interruption) await sim.meanwhile();
    if (life.kind && !life.dead && sim.fault(0.015, `${life.kind} dies before a call`, call))
      life.dead = true;
    if (++this.callsInARow === MOST_CALLS_IN_A_ROW)
      sim.require(false, "nothing loops", `Calls such as ${call} go on without end.`);
    if (this.callsInARow >= MOST_CALLS_IN_A_ROW) life.dead = true;
    if (life.dead) throw new Error("Injected: the process is dead");
  }

  /** Resolves to `{ status, headers, data }`. */
  private async send(login, life, url, init) {
    const { sim } = this;
    const name = `${login} ${init.method} ${/\/repos\/[^/]+\/[^/]+\/([^?]*)/.exec(url)?.[1] ?? "graphql"}`;
    await this.mayDie(life, name);
    count("totals", "API calls");
    if (sim.fault(0.03, "502 before a call", name)) return injected(502);
    if (sim.fault(0.01, "a call is throttled", name)) return injected(403, { "retry-after": "20" });
    const query = url.endsWith("/graphql") ? JSON.parse(init.body) : null;
    const reply = await this.recordedIn.serve(login, url, init, query);
    sim.require(reply.status < 500, "nothing crashes", `The fake failed: ${reply.data?.message}`);
    if (init.method !== "GET" && (!query || query.query.startsWith("mutation"))) {
      // A new timer only takes the place of the issue's last one.
      if (!url.includes("/epm-timer.yml/")) Object.assign(this, { writes: this.writes + 1, lastWrite: name });
      return sim.fault(0.05, "502 after a write", name) ? injected(502) : reply;
    }
    if (query?.query.startsWith("query Issue(") && reply.data.data?.repository.issue)
      return { ...reply, data: this.lagIssue(query.variables, reply.data) };
    return /\/runs(\?|$)/.test(url) && sim.fault(0.3, "new runs are not listed", name)
      ? { ...reply, data: this.lagRuns(reply.data) }
      : reply;
  }

  private lagIssue({ number, cursor }, data) {
    const { sim } = this;
    const { repository } = data.data;
    const { timelineItems } = repository.issue;
    // Pages from different moments could not be told from a timeline with a hole in it.
    if (cursor || timelineItems.nodes.length > 95) return data;
    this.pastReads = this.pastReads.filter(({ at }) => at >= sim.now - LONGEST_LAG);
    const older = this.pastReads.filter((read) => read.number === number).slice(-4);
    this.pastReads.push(Object.freeze({ at: sim.now, number, data }));
    if (older.length > 0 && sim.fault(0.08, "a read lags", `#${number}`)) {
      sim.hideHistory(number);
      return sim.dice.pick(older).data;
    }
    if (!sim.fault(0.08, "label events trail", `#${number}`)) return data;
    const isLate = (node) => node.label && Date.parse(node.createdAt) > sim.now - LABEL_EVENT_LAG;
    const nodes = timelineItems.nodes.filter((node) => !isLate(node));
    const issue = { ...repository.issue, timelineItems: { ...timelineItems, nodes } };
    return { data: { ...data.data, repository: { ...repository, issue } } };
  }

  private lagRuns({ workflow_runs }) {
    const listed = workflow_runs.filter(
      (run) => Date.parse(run.created_at) <= this.sim.now - RUN_LISTING_LAG,
    );
    return { total_count: listed.length, workflow_runs: listed };
  }
}
