import { createProject } from "../../src/local/github/projects.ts";
import {
  AGENT_WORKFLOW_FILE,
  POD_WORKFLOW_FILE,
  REAPER_WORKFLOW_FILE,
  WORKFLOW_FILE,
} from "../../src/protocol/names.ts";
import { ACTIONS } from "./actions.ts";
import { Agents } from "./agents.ts";
import { CampaignPeople, MemberPeople } from "./campaigns.ts";
import { Cells } from "./cells.ts";
import { Cloud } from "./cloud.ts";
import { count } from "./coverage.ts";
import { Dice } from "./dice.ts";
import { Jobs } from "./jobs.ts";
import { People } from "./people.ts";
import { checkFiledOnce, checkNewRows } from "./promises/always.ts";
import { checkAtRest, checkNothingIsLeft } from "./promises/at-rest.ts";
import { checkCampaignTraining } from "./promises/campaigns.ts";
import { checkCells } from "./promises/cells.ts";
import { checkRelease, checkRenting, idleMachines, mayStillBeHeld } from "./promises/machines.ts";
import { checkAgentCall } from "./promises/on-agent-call.ts";
import { checkTraining } from "./promises/on-training.ts";
import { Witness } from "./promises/witness.ts";
import { Rentals } from "./rentals.ts";
import { Runs } from "./runs.ts";
import { SearchPeople } from "./searches.ts";
import { Sim } from "./sim.ts";

const MOST_COOPERATIVE_MOVES = 90;
/** Waited in turn, until one passes without a write. Each outlasts a back-off, and the patience with a cancelled run. */
const REST_MINUTES = [16, 16, 16, 16];
/** The longest wait for another reaper. `keep-running` holds a machine for less. */
const LONGEST_IDLE_MINUTES = 240;
const MOST_HOSTED_JOBS = 40;
const DAY = 86_400_000;
const PEOPLE = { campaign: CampaignPeople, member: MemberPeople, search: SearchPeople };
const DONE = ["done-experiment", "done-impl"];

/** Everyone in one history. A checkpoint of a lab holds whatever its fields reach. */
export class Lab {
  readonly sim;
  readonly cells;
  readonly jobs;
  readonly agents;
  readonly cloud;
  readonly rentals;
  readonly runs;
  /** One for each issue that people filed, in order. What is filed later has none. */
  readonly witnesses;

  constructor({ host, path, config, issues, seed, oldStatus }) {
    const sim = new Sim(host, path);
    const witnessOf = (issue) => this.witnesses[issue - 1];
    this.sim = sim;
    this.cells = new Cells((assignment, done) => {
      const witness = witnessOf(assignment.issue);
      if (!witness) return;
      checkNewRows(witness);
      checkCells(witness, assignment, done);
    });
    this.jobs = new Jobs(sim, this.cells, (assignment) => {
      if (witnessOf(assignment.issue)) checkTraining(witnessOf(assignment.issue), assignment);
      if (this.isCampaign) checkCampaignTraining(witnessOf(1), assignment);
    });
    this.agents = new Agents(
      sim,
      (issue) => witnessOf(issue)?.people.newSpec(sim.dice) ?? "Cost: 2 GPU-hours.",
      (issue, ticket) => witnessOf(issue) && checkAgentCall(witnessOf(issue), ticket),
    );
    this.cloud = new Cloud(sim, {
      rented: (machine) => witnessOf(machine.issue) && checkRenting(witnessOf(machine.issue), machine),
      released: (machine) => witnessOf(machine.issue) && checkRelease(witnessOf(machine.issue), machine),
    });
    this.rentals = new Rentals(sim, this.cloud, this.jobs);
    this.runs = new Runs(sim.world, {
      [WORKFLOW_FILE]: this.jobs,
      [AGENT_WORKFLOW_FILE]: this.agents,
      [POD_WORKFLOW_FILE]: this.rentals,
      [REAPER_WORKFLOW_FILE]: this.rentals,
    });
    this.witnesses = issues.map(
      ({ kind }, index) => new Witness(this, new (PEOPLE[kind] ?? People)(sim, this.runs, index + 1, kind)),
    );
    sim.configure(config);
    createProject(sim.world, "lab", "Experiments");
    sim.push("main");
    const dice = Dice.of(seed);
    for (const [index, { author }] of issues.entries()) this.witnesses[index].people.file(author, dice);
    if (!oldStatus) return;
    sim.world.setLabel("maintainer", 1, `status:${oldStatus}`, true);
    sim.now += DAY;
    sim.tell("epm is installed");
  }

  get isCampaign() {
    return this.witnesses[0].people.kind === "campaign";
  }

  get isBroken() {
    return this.sim.breaches.length > 0;
  }

  async move({ action, seed, faulty, interruption }) {
    if (this.isBroken) return;
    const { sim } = this;
    const choices = Dice.of(seed, 0);
    const { people } =
      this.isCampaign && choices.chance(0.4) ? this.witnesses[0] : choices.pick(this.witnesses);
    count("moves", action);
    sim.host.reconnect();
    sim.dice = Dice.of(seed, 1);
    sim.faulty = faulty;
    await sim.idle();
    sim.now += choices.pick([0, 400, 2_000, 30_000]);
    sim.interruption = interruption && (() => ACTIONS[interruption][1](people, Dice.of(seed, 2)));
    await this.cloud.catchUp();
    await ACTIONS[action][1](people, choices);
    await sim.idle();
    this.check();
  }

  /** Stops the faults, and lets the host catch up. */
  async rest() {
    if (this.isBroken) return;
    const { sim } = this;
    sim.faulty = false;
    sim.interruption = null;
    sim.tell("the faults stop");
    // An issue that was closed, finished or unlabelled before the bot ever answered it is left alone.
    for (const { people } of this.witnesses)
      if (!sim.world.comments(people.number).some(({ body }) => body.includes("epm-record"))) people.reopen();
    // Nothing announces new access, and a comment that the bot had not yet read counts at the next look.
    if (sim.hasNewAccess) sim.host.restart();
    // A late webhook would take the place of the scheduled run that the first wait stands for.
    await sim.idle();
    await this.waitForQuiet();
    await this.checkAtRest();
  }

  private async waitForQuiet() {
    const { sim } = this;
    for (const minutes of REST_MINUTES) {
      const { writes } = sim.network;
      await sim.wait(minutes);
      await this.runHostedJobs();
      if (sim.network.writes === writes) break;
    }
  }

  /** Those that need nobody: reapers, and what is left of a run whose machine has done its work. */
  private async runHostedJobs() {
    for (let turn = 0; turn < MOST_HOSTED_JOBS; turn++) {
      const run = this.runs.open.find((open) => this.rentals.isHosted(open));
      if (!run) return;
      await this.runs.advance(run);
      await this.sim.idle();
    }
    this.sim.require(false, "reapers come to rest", "One is sent after another.");
  }

  /** People do only what the cards say, and that must finish every issue. */
  async finish(seed) {
    const { sim, runs } = this;
    const dice = Dice.of(seed);
    const unfinished = () => this.witnesses.filter(({ people }) => !DONE.includes(people.status));
    for (
      let round = 0;
      round < MOST_COOPERATIVE_MOVES && unfinished().length + runs.open.length > 0;
      round++
    ) {
      if (this.isBroken) return;
      for (const { people } of unfinished()) {
        count("totals", "cooperative moves");
        sim.now += 2_000;
        if (people.status === "archived") people.revive();
        else await people.followCard(dice, false);
        await sim.idle();
        if (people.status === "archived" || round % 4 === 3) await sim.wait(1);
      }
      const isLeftOver = (run) =>
        !unfinished().some(({ people }) => people.number === Number(run.inputs.issue));
      const leftOver = runs.open.find(isLeftOver);
      if (leftOver) await runs.advance(leftOver, "verified").then(() => sim.idle());
      this.check();
    }
    for (const witness of unfinished())
      witness.require(
        false,
        "following the card finishes the issue",
        `It is stuck at ${witness.people.status}.`,
      );
    await sim.wait(3);
    await this.runHostedJobs();
    await this.checkAtRest();
  }

  private check() {
    this.witnesses.forEach(checkNewRows);
    checkFiledOnce(this.sim);
  }

  private async checkAtRest() {
    await this.cloud.catchUp();
    if (
      this.witnesses.some(
        (witness) => idleMachines(witness).length > 0 || witness.machines.some(mayStillBeHeld),
      )
    ) {
      // A hold counts from when the engine sees the end of the run, so it must not sleep through that.
      await this.waitForQuiet();
      await this.sim.wait(LONGEST_IDLE_MINUTES);
      await this.waitForQuiet();
    }
    await checkNothingIsLeft(this.sim, this.witnesses);
    this.witnesses.forEach(checkAtRest);
    this.check();
  }
}
