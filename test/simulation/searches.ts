import { specBlock } from "../support/texts.ts";
import { People } from "./people.ts";

const GOAL = { metric: "loss", goal: "min" };

/** Their specs differ in size, and in the last stage's command alone, so each can keep cells of the one before. */
export class SearchPeople extends People {
  newSpec(dice) {
    const search = {
      name: "search",
      cells: {
        lr: dice.pick([
          [1, 2, 3],
          [1, 2, 3],
          [1, 2, 3, 4],
        ]),
      },
      prune: { ...GOAL, keep: dice.pick([1, 2, 2, 2]) },
      machines: dice.pick([1, 1, 2]),
      steps: { run: "echo search" },
    };
    const confirm = {
      name: "confirm",
      from: { stage: "search", best: 1, ...GOAL },
      reads: [],
      cells: { seed: [1, 2] },
      steps: { run: "echo confirm" },
    };
    return specBlock({
      ref: dice.pick(["main", "main", "main", undefined]),
      reuse: this.number > 1 ? [1] : undefined,
      steps: undefined,
      stages: [search, confirm, { name: "report", steps: { run: `echo spec-${++this.specs}` } }],
    });
  }

  /** Once there are cells to keep, they often change their mind. */
  followCard(dice, picky, by = "maintainer") {
    const mayChange = picky && ["blocked", "awaiting-promotion", "done-experiment"].includes(this.status);
    if (!mayChange || dice.chance(0.4)) return super.followCard(dice, picky, by);
    this.rewrite("maintainer", this.newSpec(dice));
    this.sim.world.setLabel("maintainer", this.number, "status:planning", true);
  }
}
