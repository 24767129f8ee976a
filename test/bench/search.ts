import { execFileSync } from "node:child_process";
import { Command, InvalidArgumentError } from "commander";
import { liveSearch } from "./search/live.ts";
import { readCurves } from "./search/read-curves.ts";
import { ordersOf, outcomeOf, replay } from "./search/replay.ts";
import { reportTime } from "./search/report-time.ts";

// Replays real learning curves through epm's pruning rule and Optuna's. docs/reference/pruning.md has the method.

const PYTHON = `${process.cwd()}/.ci/tools/search/bin/python`;
const SETS = [
  `${process.env.EPM_CORPUS ?? "../shared/data"}/learning-curves.csv`,
  ...["transformer.csv", "convnet.csv:max", "boosting.csv:max"].map(
    (file) => `test/bench/search/curves/${file}`,
  ),
];

function count(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1.");
}

const seconds = (text) => (text === "0" ? 0 : count(text));

const program = new Command("npm run bench:search --")
  .argument("[curves...]", "more curves, each as FILE.csv[:METRIC][:min|max]")
  .option("--only", "replay only those files, and measure nothing else")
  .option("--no-live", "leave out the live search")
  .option("--cell-seconds <n>", "slow a live cell's steps to this long in all; 0 does not", seconds, 60)
  .option("--orders <n>", "how many orders to try", count, 20)
  .option("--cells <n>", "search only this many cells of each set, drawn anew for each order", count)
  .option("--at-once <n>", "how many cells run side by side", count, 1)
  .option("--keep <n>", "how many cells epm is asked to keep", count, 3)
  .option("--no-total", "do not tell epm each cell's last step")
  .option("--no-optuna", "replay through epm's rule alone")
  .parse();
const options = program.opts();

function throughOptuna({ goal, curves }, orders) {
  const pairs = curves.map((curve) => curve.map(({ step, value }) => [step, String(value)]));
  const input = JSON.stringify({ goal, orders, atOnce: options.atOnce, curves: pairs });
  const script = ["-B", "test/bench/search/optuna_pruners.py"];
  return JSON.parse(execFileSync(PYTHON, script, { input, encoding: "utf8", maxBuffer: Infinity }));
}

/** Prints a row for each pruner, and says whether epm met its targets. */
function compare(set) {
  const { name, metric, goal, curves } = set;
  const orders = ordersOf(curves.length, options.orders, Math.min(options.cells ?? Infinity, curves.length));
  const searches = orders.map((order) => order.map((cell) => curves[cell]));
  const { keep, atOnce, total: hasTotal } = options;
  const made = {
    epm: searches.map((search) => replay(search, { goal, keep, atOnce, hasTotal })),
    ...(options.optuna && throughOptuna(set, orders)),
  };
  const rows = Object.entries(made).map(([pruner, byOrder]) => {
    const outcomes = byOrder.map((reports, order) => outcomeOf(searches[order], reports, goal));
    const mean = (of) => outcomes.reduce((sum, outcome) => sum + of(outcome), 0) / outcomes.length;
    return {
      pruner,
      steps: mean(({ steps }) => steps),
      kept: mean(({ ranks }) => ranks[0] <= 3),
      best: mean(({ ranks }) => ranks[0] === 1),
      three: mean(({ ranks }) => Math.min(3, ranks.filter((rank) => rank <= 3).length)),
    };
  });
  const [epm, ...others] = rows;
  const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
  console.log(`\n${name}: ${orders[0].length} cells, ${goal} ${metric}, ${orders.length} orders`);
  console.log("  pruner               steps  one of the best three  the best  of the best three");
  for (const { pruner, steps, kept, best, three } of rows)
    console.log(
      `  ${pruner.padEnd(20)}${percent(steps, 1).padStart(6)}${percent(kept).padStart(23)}${percent(best).padStart(10)}${three.toFixed(1).padStart(19)}`,
    );
  const misses = [
    ...(epm.steps > 0.2 ? ["over 20% of the steps"] : []),
    ...(epm.kept < 0.95 ? ["one of the best three in under 95% of orders"] : []),
    ...others
      .filter(({ steps, kept }) => steps < epm.steps && kept >= epm.kept)
      .map(({ pruner }) => `${pruner} does as well or better in fewer steps`),
  ];
  console.log(misses.length > 0 ? `  MISSED: ${misses.join("; ")}` : "  Met");
  return misses.length === 0;
}

if (options.only && program.args.length === 0) program.error("--only needs a file of curves.");
const sets = [...(options.only ? [] : SETS), ...program.args].map((argument) => {
  try {
    return readCurves(argument);
  } catch (error) {
    const isAbsent = argument === SETS[0] && error.code === "ENOENT";
    if (!isAbsent) return program.error(error.message, { exitCode: 2 });
    console.log("NOT MEASURED: learning-curves.csv. Set EPM_CORPUS to its folder.");
    return null;
  }
});
const met = sets.filter(Boolean).map(compare);
if (!options.only) reportTime();
if (!options.only && options.live) {
  const { isMet, curves } = await liveSearch(PYTHON, options.cellSeconds);
  met.push(isMet, compare({ name: "The live grid, held out", metric: "val_loss", goal: "min", curves }));
}
if (met.includes(false)) process.exitCode = 1;
