import { isFinal, STATUSES } from "../../src/protocol/names.ts";
import { ACTIONS, INTERRUPTIONS } from "./actions.ts";
import { CAMPAIGN_CONFIGS, CAMPAIGN_ISSUES } from "./campaigns.ts";
import { CONFIGS, POOLED_CONFIGS, SEARCH_CONFIGS } from "./configs.ts";
import { Dice } from "./dice.ts";
import { Lab } from "./lab.ts";
import { SHAPE } from "./shape.ts";

const WEIGHTED = Object.entries(ACTIONS).flatMap(([name, [weight]]) => Array(weight).fill(name));

function randomMove(dice, { faulty, follows }) {
  return {
    action: dice.chance(follows) ? "follow the card" : dice.pick(WEIGHTED),
    seed: dice.below(2 ** 30),
    faulty: dice.chance(faulty),
    interruption: dice.chance(0.2) ? dice.pick(INTERRUPTIONS) : null,
  };
}

/** The setting and the moves that the histories of one tree share. */
export function trunkOf(seed, tree) {
  const dice = Dice.of(seed, tree);
  const isCrowded = dice.chance(0.2);
  const kinds = isCrowded ? ["job", "job"] : [dice.pick([...Array(8).fill("job"), "by hand", "infra"])];
  // Some trunks mostly follow the card, or few would reach the last statuses.
  const mix = { faulty: 0.5, follows: dice.pick([0, 0.3, 0.7]) };
  const trunk = {
    setting: {
      host: dice.pick(["app", "app", "actions"]),
      path: tree % SHAPE.wireEvery === SHAPE.wireEvery - 1 ? "wire" : "direct",
      config: dice.pick(isCrowded && dice.chance(0.7) ? POOLED_CONFIGS : CONFIGS),
      issues: kinds.map((kind) => ({ kind, author: dice.pick(["stranger", "stranger", "writer"]) })),
      seed: dice.below(2 ** 30),
      oldStatus: dice.chance(0.06) ? dice.pick(STATUSES.filter((status) => !isFinal(status))) : null,
    },
    moves: Array.from({ length: SHAPE.trunkMoves }, () => randomMove(dice, mix)),
  };
  if (tree % SHAPE.searchEvery === 1) {
    const issues = Array(dice.pick([1, 2])).fill({ kind: "search", author: "writer" });
    const moves = trunk.moves.map(() => randomMove(dice, { ...mix, follows: 0.8 }));
    return {
      setting: { ...trunk.setting, issues, config: dice.pick(SEARCH_CONFIGS), oldStatus: null },
      moves,
    };
  }
  if (tree % SHAPE.campaignEvery !== SHAPE.campaignEvery - 1) return trunk;
  const campaign = { config: dice.pick(CAMPAIGN_CONFIGS), issues: CAMPAIGN_ISSUES, oldStatus: null };
  const moves = trunk.moves.map(() => randomMove(dice, { ...mix, follows: 0.6 }));
  return { setting: { ...trunk.setting, ...campaign }, moves };
}

/** How many of its trunk's moves a history takes, and what it does from there. */
export function branchOf(seed, index) {
  const dice = Dice.of(seed, index, 1);
  const [fewest, most] = SHAPE.ownMoves;
  const length = fewest + dice.below(most - fewest + 1);
  return {
    shared: Math.floor(((index % SHAPE.treeSize) * SHAPE.trunkMoves) / SHAPE.treeSize),
    moves: Array.from({ length }, () => randomMove(dice, { faulty: 0.75, follows: 0 })),
    finish: dice.chance(1 / SHAPE.finishEvery) ? 1 + dice.below(2 ** 30) : null,
  };
}

/** One history whole, from the filing of its issues. */
export function historyOf(seed, index) {
  const trunk = trunkOf(seed, Math.floor(index / SHAPE.treeSize));
  const { shared, moves, finish } = branchOf(seed, index);
  return { setting: trunk.setting, moves: [...trunk.moves.slice(0, shared), ...moves], finish };
}

/** What the simulation itself throws fails the history, and does not end the run. */
export async function attempt(lab, work) {
  await work().catch((error) => lab.sim.require(false, "nothing crashes", error.stack));
}

export async function playOn(lab, { moves, finish }) {
  await attempt(lab, async () => {
    for (const move of moves) await lab.move(move);
    await lab.rest();
    if (finish && !lab.isBroken && !lab.isCampaign) await lab.finish(finish);
  });
  return lab;
}

export function play(history) {
  return playOn(new Lab(history.setting), history);
}

/** Drops moves, faults and interruptions for as long as the same promise is broken. */
export async function shrink(history, promise) {
  let smallest = history;
  const keepIfBroken = async (moves) => {
    const { sim } = await play({ ...smallest, moves });
    const isBroken = sim.breaches.some((breach) => breach.promise === promise);
    if (isBroken) smallest = { ...smallest, moves };
    return isBroken;
  };
  for (const size of [8, 3, 1, 1])
    for (let end = smallest.moves.length; end > 0; end -= size)
      await keepIfBroken(smallest.moves.toSpliced(Math.max(0, end - size), size));
  for (const [index, move] of smallest.moves.entries()) {
    if (move.interruption) await keepIfBroken(smallest.moves.with(index, { ...move, interruption: null }));
    if (move.faulty)
      await keepIfBroken(smallest.moves.with(index, { ...smallest.moves[index], faulty: false }));
  }
  return smallest;
}
