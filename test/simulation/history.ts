import fc from "fast-check";
import { labelledStatus } from "../../src/protocol/names.ts";
import { Agents } from "./agents.ts";
import { Dice } from "./dice.ts";
import { Jobs } from "./jobs.ts";
import { ACTIONS, CONFIGS, INTERRUPTIONS, People } from "./people.ts";
import { Promises } from "./promises.ts";
import { Sim } from "./sim.ts";

const seed = fc.noShrink(fc.integer({ min: 1, max: 2 ** 30 }));
const move = fc.record({
  action: fc.oneof(
    ...Object.entries(ACTIONS).map(([name, [weight]]) => ({ weight, arbitrary: fc.constant(name) })),
  ),
  seed,
  faulty: fc.boolean(),
  interruption: fc.oneof(
    { weight: 4, arbitrary: fc.constant(null) },
    { weight: 1, arbitrary: fc.constantFrom(...INTERRUPTIONS) },
  ),
});

export const histories = fc.noBias(
  fc.record({
    config: fc.constantFrom(...CONFIGS),
    seed,
    moves: fc.array(move, { maxLength: 45, size: "max" }),
  }),
);

const MOST_COOPERATIVE_MOVES = 90;

/** Plays one history, and throws its whole conversation if it breaks a promise. */
export async function play({ config, seed, moves }) {
  const sim = new Sim();
  const people = new People(sim, new Jobs(sim, (assignment) => promises.onTraining(assignment)));
  const promises = new Promises(sim, people);
  people.jobs.agents = new Agents(people, (ticket) => promises.onAgentCall(ticket));
  const check = () => {
    promises.check();
    if (sim.breaches.length > 0) throw new Error(`${sim.transcript()}\n\nBROKEN: ${sim.breaches.join("\n")}`);
  };
  const dice = new Dice(seed);
  people.configure(config);
  people.push("main");
  sim.world.openIssue("stranger", "An experiment", people.newSpec(dice), ["type:experiment"]);

  for (const move of moves) {
    const choices = new Dice(move.seed);
    sim.dice = new Dice(move.seed + 1);
    sim.faulty = move.faulty;
    await sim.settle();
    sim.now += choices.pick([0, 400, 2_000, 30_000]);
    sim.interruption =
      move.interruption && (() => ACTIONS[move.interruption][1](people, new Dice(move.seed + 2)));
    await ACTIONS[move.action][1](people, choices);
    await sim.settle();
    check();
  }

  sim.faulty = false;
  sim.interruption = null;
  sim.tell("the faults stop");
  // An issue that was closed before the bot ever answered it is left alone.
  if (!sim.world.comments(1).some(({ body }) => body.includes("epm-record")))
    sim.world.setClosed("maintainer", 1, false);
  for (const minutes of [16, 3, 1]) await sim.wait(minutes);
  await promises.checkAtRest();
  check();

  const status = () => labelledStatus(people.issue.labels);
  for (
    let count = 0;
    count < MOST_COOPERATIVE_MOVES && (status() !== "done-experiment" || people.jobs.open.length > 0);
    count++
  ) {
    sim.now += 2_000;
    if (status() === "archived") people.revive();
    else await people.followCard(dice, false);
    await sim.settle();
    if (status() === "archived" || count % 4 === 3) await sim.wait(1);
    check();
  }
  if (status() !== "done-experiment")
    sim.breaches.push(`People who did what the card said are stuck at ${status()}.`);
  await sim.wait(3);
  await promises.checkAtRest();
  check();
  return { sim, trainings: people.jobs.trainings.length, agentCalls: people.jobs.agents.calls.length };
}
