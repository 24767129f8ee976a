import { RUNPOD_KEY } from "../../src/config/providers/runpod.ts";
import { RunPodApi } from "../../src/local/rentals/runpod-api.ts";
import { RunPod } from "../../src/rentals/providers/runpod.ts";
import { leaveOut } from "./checkpoint.ts";
import { count } from "./coverage.ts";

const MINUTE = 60_000;
const LISTING_LAG = 10_000;
/** Named like one of epm's, and made by another repository. */
const NEIGHBOUR = "epm-0123456789-1-01234567";

/** The fake RunPod, its faults, and what its machines do: join as runners, and stop themselves. */
export class Cloud {
  /** What really became of each machine that the repository rented, with an entry for each time that it started. */
  readonly machines = [];
  readonly api;
  /** How many more orders find no capacity. */
  shortage = 0;
  private isWatchdog = false;

  /** `judge` has `rented(machine)` and `released(machine)`. */
  constructor(
    private readonly sim,
    private readonly judge,
  ) {
    this.api = new RunPodApi(() => sim.now, { on: (pod) => this.boot(pod), off: (pod) => this.halt(pod) });
    leaveOut(this.api.routes);
    const gpu = { id: Object.keys(this.api.prices)[0], count: 1 };
    const times = { createdAt: sim.now, startedAt: sim.now };
    this.api.pods.push({ id: "neighbour", name: NEIGHBOUR, status: "RUNNING", gpu, ...times });
  }

  /** The real client, for a process that lives as long as `life` says. */
  provider(life, clock, rent) {
    const fetch = (url, init) => this.send(life, url, init);
    return new RunPod({ env: { [RUNPOD_KEY]: this.api.key }, clock, fetch }, rent);
  }

  /** It stands for the program, and carries what the machine would know. */
  bootScript({ jitConfig, job, rent }, { issue, spec }, run) {
    const { secret } = JSON.parse(atob(jitConfig));
    return JSON.stringify({ secret, job, rent, issue, spec, run });
  }

  named(name) {
    return this.machines.findLast(({ pod }) => pod.name === name);
  }

  /** Does what the machines would have done by now. */
  async catchUp() {
    const { now, world } = this.sim;
    for (const machine of this.machines.filter(({ haltedAt }) => haltedAt === null)) {
      if (machine.joinsAt <= now) world.jitRunners.join(machine.secret);
      if (!machine.hasWatchdog || machine.stopsAt > now) continue;
      this.isWatchdog = true;
      const stopping = this.api.switch(machine.pod, "EXITED");
      this.isWatchdog = false;
      await stopping;
    }
  }

  /** False if no runner of that name is there to take the job. */
  beginJob(name) {
    const runner = this.sim.world.jitRunners.named(name);
    if (!runner?.isOnline) return false;
    runner.isBusy = true;
    this.named(name).stopsAt = Number.POSITIVE_INFINITY;
    return true;
  }

  endJob(name, isHeld) {
    const machine = this.named(name);
    const { idle_minutes, keep_hours } = machine.rent;
    this.dismissRunner(name);
    machine.stopsAt = this.sim.now + (idle_minutes + (isHeld ? keep_hours * 60 : 0)) * MINUTE;
  }

  private dismissRunner(name) {
    const { jitRunners } = this.sim.world;
    if (jitRunners.named(name)?.isOnline) jitRunners.rows.delete(jitRunners.named(name).id);
  }

  private async send(life, url, { method, headers, body }) {
    const { sim, api } = this;
    const name = `RunPod ${method} ${new URL(url).pathname}`;
    await sim.network.mayDie(life, name);
    await this.catchUp();
    const failure = () => Response.json({ detail: "Injected" }, { status: 502 });
    if (sim.fault(0.04, "RunPod fails before a call", name)) return failure();
    if (sim.fault(0.01, "RunPod throttles a call", name)) return new Response("Injected", { status: 429 });
    if (method === "POST" && url.endsWith("/pods") && this.shortage-- > 0)
      return Response.json({ detail: "no instance of that kind is available" }, { status: 400 });
    if (body?.includes('"start"') && this.shortage-- > 0)
      return Response.json({ detail: "the pod's host has too few free GPUs" }, { status: 400 });
    const reply = await api.routes.fetch(new Request(url, { method, headers, body }));
    if (method === "GET") return /\/pods(?:\?|$)/.test(url) ? this.lagListing(reply, name) : reply;
    if (sim.fault(0.1, "RunPod fails after a write", name)) return failure();
    if (sim.fault(0.05, "RunPod's answer is lost", name)) throw new Error("Injected: the connection broke");
    return reply;
  }

  private async lagListing(reply, name) {
    const { sim } = this;
    const page = await reply.json();
    const older = page.pods.filter(
      (pod) => pod.name === NEIGHBOUR || Date.parse(pod.createdAt) <= sim.now - LISTING_LAG,
    );
    const lags = older.length < page.pods.length && sim.fault(0.4, "a new machine is not listed", name);
    return Response.json(lags ? { ...page, pods: older } : page);
  }

  private boot(pod) {
    const { sim } = this;
    const told = JSON.parse(Buffer.from(pod.env.EPM_BOOT, "base64").toString());
    const neverJoins = sim.fault(0.1, "a machine never joins", pod.name);
    const machine = {
      ...told,
      ...{ pod, job: leaveOut(told.job), spec: leaveOut(told.spec) },
      usdPerHour: this.api.prices[pod.gpu.id] * pod.gpu.count,
      joinsAt: neverJoins ? Number.POSITIVE_INFINITY : sim.now + sim.dice.pick([200, 1_000, 20_000]),
      // RunPod does not promise that a pod may stop itself, so the other guards must do without.
      hasWatchdog: sim.dice.chance(0.5),
      stopsAt: sim.now + (told.rent.boot_minutes + told.rent.idle_minutes) * MINUTE,
      startedAt: sim.now,
      haltedAt: null,
    };
    const how = this.named(pod.name) ? "started again" : "rented";
    count("machines", how);
    sim.tell(`${pod.name} is ${how} for job ${told.job.id}`);
    this.judge.rented(machine);
    this.machines.push(machine);
  }

  private halt(pod) {
    const { sim, isWatchdog } = this;
    const machine = this.machines.findLast((other) => other.pod === pod);
    const action =
      pod.status === "TERMINATED" ? "deleted" : isWatchdog ? "stopped by its watchdog" : "stopped";
    count("machines", action);
    sim.tell(`${pod.name} is ${action}`);
    sim.require(machine !== undefined, "no one else's machine is touched", `${pod.name} is ${action}.`);
    if (!machine) return;
    machine.isStoppedByItself = isWatchdog;
    machine.haltedAt ??= isWatchdog ? machine.stopsAt : sim.now;
    this.dismissRunner(pod.name);
    this.judge.released(machine);
  }
}
