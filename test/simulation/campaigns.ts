import { campaignText, deleteIssue, memberText, TWO_ARMS } from "../support/campaigns.ts";
import { marker, specBlock } from "../support/texts.ts";
import { count } from "./coverage.ts";
import { ENDINGS } from "./jobs.ts";
import { People } from "./people.ts";

/** Room for two experiments at a time, and for a handful in all. */
export const LIMITS = { gpu_hours: 1.5, per_experiment: 0.5, at_once: 3, days: 2 };
export const CAMPAIGN_CONFIGS = [
  "",
  "roles: { next-experiments: claude }",
  "runners: { box: { labels: [gpu], concurrency: 1 } }\nroles: { next-experiments: codex, code-review: claude }",
];

function smallSpec(dice, name) {
  const shape = dice.pick([{}, TWO_ARMS, { cells: { seed: [1, 2] }, machines: 2 }]);
  return { gpu_hours: dice.pick([0.25, 0.5, 0.5, 0.5, 1]), steps: { run: `echo spec-${name}` }, ...shape };
}

export function proposals(dice) {
  if (dice.chance(0.1)) return "Verdict: ANSWERED";
  return [1, 2].map((index) => `### ${index}. An idea\n\n${specBlock(smallSpec(dice, 0))}`).join("\n\n");
}

/** The people around an experiment of the campaign, which is issue 1. */
export class MemberPeople extends People {
  /** Mostly they leave the approval to the campaign, and see to that. */
  followCard(dice, picky, by = "maintainer") {
    const isEarly = this.card.includes("has not been approved itself") && dice.chance(0.9);
    return isEarly ? this.sim.world.addComment(by, 1, "approve") : super.followCard(dice, picky, by);
  }

  newSpec(dice) {
    return memberText(1, { ...smallSpec(dice, ++this.specs), ref: dice.pick(["main", "main", undefined]) });
  }
}

/** They also file more experiments, delete some, and see to those that have no people of their own. */
export class CampaignPeople extends People {
  get typeLabel() {
    return "type:campaign";
  }

  newSpec() {
    return campaignText({ ...LIMITS, give_up_after: 3 + (++this.specs % 3) });
  }

  async followCard(dice, picky, by = "maintainer") {
    const { sim, runs } = this;
    if (this.status !== "running") return super.followCard(dice, picky, by);
    const move = dice.pick([...Array(6).fill("job"), "file", "file", "propose", "delete", "extend", "abort"]);
    const others = sim.world.issues
      .all()
      .filter(({ labels, pull }) => labels.includes("campaign:1") && !pull);
    const unwitnessed = others.filter(({ number }) => number > MEMBERS + 1);
    count("campaign moves", move);
    if (move === "job" && runs.open.length > 0)
      await runs.advance(dice.pick(runs.open), dice.chance(0.4) ? dice.pick(ENDINGS) : "verified");
    else if (move === "propose") this.say(by, marker("next-experiments", proposals(dice)));
    else if (move === "extend" || move === "abort") this.say(by, move === "abort" ? move : "extend 0.5");
    else if (move === "delete" && unwitnessed.length > 0) {
      const { number } = dice.pick(unwitnessed);
      sim.tell(`#${number} is deleted`);
      deleteIssue(sim.world, number);
    } else {
      for (const _ of [1, 2])
        sim.world.openIssue("writer", "More work", memberText(1, smallSpec(dice, 0)), ["type:experiment"]);
    }
  }
}

export const MEMBERS = 3;
export const CAMPAIGN_ISSUES = [
  { kind: "campaign", author: "writer" },
  ...["writer", "writer", "stranger"].map((author) => ({ kind: "member", author })),
];
