// How often a campaign claims an improvement, by the ledger's rules and by keeping whatever is better on one run.
import { confirmationOf } from "../../src/protocol/campaigns/confirmation.ts";
import { bestOf, confirms, findingOf, wouldLead } from "../../src/protocol/campaigns/findings.ts";
import { MOST_EXPERIMENTS } from "../../src/protocol/campaigns/limits.ts";
import { findSpec } from "../../src/protocol/spec/find-spec.ts";
import { answerOf } from "../../src/protocol/statistics/answer.ts";
import { Dice } from "../simulation/dice.ts";
import { COMPARE, scoredTable } from "../support/campaigns.ts";
import { specBlock } from "../support/texts.ts";

const CAMPAIGNS = 1_000;
const TARGET = 0.05;
const COMMIT = "c".repeat(40);

const uniform = (dice) => (dice.below(2 ** 30) + 0.5) / 2 ** 30;
const normal = (dice) => Math.sqrt(-2 * Math.log(uniform(dice))) * Math.cos(2 * Math.PI * uniform(dice));
const NOISES = {
  normal,
  "one run in ten diverges": (dice) => normal(dice) - (dice.chance(0.1) ? 10 : 0),
  "in whole steps": (dice) => Math.round(normal(dice)),
};

/** `gain` is what one idea, that of the tenth experiment, really adds, in standard deviations. */
const SETTINGS = [
  { noise: "normal", experiments: 10, ideas: 1, seeds: 3, gain: 0 },
  { noise: "normal", experiments: MOST_EXPERIMENTS, ideas: 1, seeds: 3, gain: 0 },
  { noise: "normal", experiments: MOST_EXPERIMENTS, ideas: 4, seeds: 5, gain: 0 },
  { noise: "one run in ten diverges", experiments: MOST_EXPERIMENTS, ideas: 1, seeds: 5, gain: 0 },
  { noise: "in whole steps", experiments: MOST_EXPERIMENTS, ideas: 1, seeds: 5, gain: 0 },
  { noise: "normal", experiments: 10, ideas: 1, seeds: 3, gain: 3 },
  { noise: "normal", experiments: 10, ideas: 1, seeds: 5, gain: 3 },
];

function play({ noise, experiments, gain }, spec, dice) {
  const confirmations = [];
  let bestRun = NOISES[noise](dice);
  const claims = { unconfirmed: false, oneRun: false };
  for (let index = 0; index < experiments; index++) {
    const scoreOf = ({ method }) => (index === 9 && method === "idea-0" ? gain : 0) + NOISES[noise](dice);
    const findingIn = (table) => findingOf(answerOf(table.comparison));
    const table = scoredTable(spec, COMMIT, scoreOf);
    const finding = findingIn(table);
    claims.unconfirmed ||= finding.verdict === "better";
    for (const { parameters, metrics } of table.cells) {
      if (parameters.method === "old" || parameters.seed !== "1" || metrics.score <= bestRun) continue;
      bestRun = metrics.score;
      claims.oneRun = true;
    }
    if (!wouldLead(finding, bestOf(confirmations)?.finding)) continue;
    const again = findingIn(scoredTable(confirmationOf(spec, table, confirmations.length), COMMIT, scoreOf));
    confirmations.push({ finding: again, holds: confirms(again, confirmations) });
  }
  return { ledger: bestOf(confirmations) !== undefined, ...claims };
}

const rows = SETTINGS.map((setting, row) => {
  const method = ["old", ...Array.from({ length: setting.ideas }, (_, index) => `idea-${index}`)];
  const seed = Array.from({ length: setting.seeds }, (_, index) => index + 1);
  const { spec } = findSpec(specBlock({ cells: { method, seed }, compare: COMPARE })).value;
  const played = Array.from({ length: CAMPAIGNS }, (_, index) => play(setting, spec, Dice.of(row, index)));
  const share = (rule) => played.filter((claims) => claims[rule]).length / CAMPAIGNS;
  return {
    ...setting,
    ledger: share("ledger"),
    "no confirmation": share("unconfirmed"),
    "one run": share("oneRun"),
  };
});

console.log(`The share of ${CAMPAIGNS} campaigns that end by claiming an improvement. None gives up early.`);
console.table(rows);
const worst = Math.max(...rows.filter(({ gain }) => gain === 0).map(({ ledger }) => ledger));
console.log(`Where no idea helps: at most ${worst * 100}%. The target is ${TARGET * 100}%.`);
if (worst > TARGET) process.exitCode = 1;
