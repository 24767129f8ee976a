import { createClient, repositoryOf } from "../../src/github/client.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";

/** How far behind a lagging read can be. */
const LONGEST_LAG = 20_000;
const LABEL_EVENT_LAG = 5_000;
const RUN_LISTING_LAG = 30_000;

/** The real client, over an in-process GitHub that misbehaves while the simulation's dice say so. */
export class Network {
  writes = 0;
  private readonly pastReads = [];

  constructor(private readonly sim) {}

  /** `life.dead` is the end of a process: nothing it sends arrives, and no time passes for it. */
  connect(login, life = { dead: false }) {
    const { sim } = this;
    const clock = {
      now: () => sim.now,
      sleep: async (milliseconds) => {
        if (!life.dead) sim.now += milliseconds;
      },
      after: (milliseconds, callback) => sim.after(milliseconds, () => life.dead || callback()),
    };
    const token = sim.credentials.issue(login, Number.POSITIVE_INFINITY);
    // Octokit's paging reads `url`, which only a real fetch sets.
    const fetch = async (url, init) =>
      Object.defineProperty(await this.send(login, life, url, init), "url", { value: url });
    const client = createClient({
      baseUrl: sim.world.origin,
      token: async () => token,
      clock,
      limits: NO_WRITE_LIMITS,
      fetch,
    });
    return repositoryOf(client, sim.world.fullName);
  }

  private async send(login, life, url, { signal: _, ...init }) {
    const { sim } = this;
    if (!life.dead) await sim.meanwhile();
    const name = `${login} ${init.method} ${new URL(url).pathname.split("/").slice(4).join("/") || "graphql"}`;
    if (life.isEngine && !life.dead && sim.fault(0.015, `the App dies before ${name}`)) life.dead = true;
    if (life.dead) throw new Error("Injected: the process is dead");
    if (sim.fault(0.03, `502 before ${name}`)) return Response.json({ message: "Injected" }, { status: 502 });
    if (sim.fault(0.01, `throttled ${name}`))
      return Response.json({ message: "Injected" }, { status: 403, headers: { "retry-after": "20" } });
    const response = await sim.api.routes.fetch(new Request(url, init));
    if (response.status >= 500)
      sim.breaches.push(`The local GitHub failed: ${await response.clone().text()}`);
    if (init.method !== "GET" && (!url.endsWith("/graphql") || init.body.includes("mutation"))) {
      this.writes++;
      return sim.fault(0.05, `502 after ${name}`)
        ? Response.json({ message: "Injected" }, { status: 502 })
        : response;
    }
    if (init.body?.includes("query Issue(") && JSON.parse(init.body).variables.number === 1)
      return Response.json(this.lagIssue(await response.json()));
    return /\/runs(\?|$)/.test(url) && sim.fault(0.3, "new runs are not listed")
      ? this.lagRuns(await response.json())
      : response;
  }

  private lagIssue(reply) {
    const { sim } = this;
    const { timelineItems } = reply.data.repository.issue;
    // Pages from different moments could not be told from a timeline with a hole in it.
    if (
      timelineItems.totalCount > 100 ||
      timelineItems.pageInfo.hasNextPage ||
      sim.world.timeline(1).length > 95
    )
      return reply;
    const older = this.pastReads.filter(({ at }) => at >= sim.now - LONGEST_LAG).slice(-4);
    this.pastReads.push({ at: sim.now, reply });
    if (older.length > 0 && sim.fault(0.08, "a read lags")) {
      sim.hideHistory();
      return sim.dice.pick(older).reply;
    }
    if (!sim.fault(0.08, "label events trail")) return reply;
    const isLate = (node) => node.label && Date.parse(node.createdAt) > sim.now - LABEL_EVENT_LAG;
    const lagging = structuredClone(reply);
    lagging.data.repository.issue.timelineItems.nodes = timelineItems.nodes.filter((node) => !isLate(node));
    return lagging;
  }

  private lagRuns({ workflow_runs }) {
    const listed = workflow_runs.filter(
      (run) => Date.parse(run.created_at) <= this.sim.now - RUN_LISTING_LAG,
    );
    return Response.json({ total_count: listed.length, workflow_runs: listed });
  }
}
