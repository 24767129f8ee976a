import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { bundle } from "./bundle.ts";
import { addCounts, takeCounts } from "./coverage.ts";
import { LIKELY_HISTORIES, MUTANTS } from "./mutants.ts";
import { describeCoverage, describeHistories, describeReplay, figure, groupFailures } from "./report.ts";
import { Workers } from "./workers.ts";

const PROGRESS_EVERY = 15_000;
const EXAMPLES = 12;

const wholeNumber = (least) => (text) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to 999999999.`);
};

const options = new Command("npm run simulate --")
  .description("Plays random histories against the real engine, and checks its promises.")
  .option("--count <number>", "how many histories to play", wholeNumber(1), 20_000)
  .option("--seed <number>", "decides every history", wholeNumber(0), 1)
  .option("--workers <number>", "how many processes play them", wholeNumber(1), availableParallelism())
  .option("--show <history>", "play this one history alone, and print its conversation", wholeNumber(0))
  .option("--no-shrink", "print a failing history whole, and not only the moves that matter")
  .option("--mutants", "take out each guard in turn, and fail unless the simulation notices")
  .option("--without <guard>", `take out one guard: ${Object.keys(MUTANTS).join(", ")}`, (name) => {
    if (Object.hasOwn(MUTANTS, name)) return name;
    throw new InvalidArgumentError(`Use one of ${Object.keys(MUTANTS).join(", ")}.`);
  })
  .parse()
  .opts();
const { seed, count } = options;
// An ordinary exit removes the bundles.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

async function withWorkers(guard, number, work) {
  const workers = new Workers(await bundle(MUTANTS[guard]), number);
  return work(workers).finally(() => workers.stop());
}

function commandToShow(index, guard = options.without) {
  return `npm run simulate -- --seed ${seed} --show ${index}${guard ? ` --without ${guard}` : ""}`;
}

async function show(workers, index) {
  const replay = await workers.ask({ do: "replay", seed, index, shrinks: options.shrink });
  console.log(describeReplay(replay));
  return replay.breaches.length === 0;
}

async function simulate(workers) {
  console.log(`Playing ${figure(count)} histories from seed ${seed}.\n${describeHistories()}\n`);
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  let [played, failed] = [0, 0];
  const progress = setInterval(() => {
    const left = played > 0 ? `, about ${figure((seconds() * (count - played)) / played)} s left` : "";
    console.error(`${figure(played)} played, ${figure(failed)} failed${left}`);
  }, PROGRESS_EVERY).unref();
  const failures = await workers.play({ seed, count }, (tree) => {
    played += tree.played;
    failed += tree.failures.length;
    const [first] = tree.failures;
    if (first) console.error(`History ${first.index} breaks "${first.promise}".`);
    addCounts(tree.counts);
  });
  clearInterval(progress);
  const { cpuSeconds } = workers;
  const cost = `${figure(seconds())} s, and ${figure(cpuSeconds)} s of processor time (${((cpuSeconds * 1000) / played).toFixed(1)} ms each)`;
  const groups = groupFailures(failures);
  for (const { promise, firsts } of groups) {
    console.log(`\n=== ${promise}: history ${firsts[0].index}`);
    if (await show(workers, firsts[0].index))
      console.log("It fails only after other histories: a checkpoint misses some state.");
  }
  console.log(`\n${describeCoverage(takeCounts())}\n`);
  for (const { promise, histories, firsts } of groups) {
    const examples = firsts.slice(0, EXAMPLES).map(({ index }) => index);
    console.log(
      `BROKEN: ${promise}, in ${figure(histories)} histories on ${firsts.length} trunks: ${examples.join(", ")}`,
    );
    console.log(`  ${firsts[0].detail}\n  ${commandToShow(firsts[0].index)}`);
  }
  console.log(`${figure(played)} histories, of which ${figure(failed)} broke a promise, took ${cost}.`);
  return failed === 0;
}

async function findFailure(workers, likely) {
  if (likely < count) {
    const [breach] = (await workers.ask({ do: "replay", seed, index: likely, shrinks: false })).breaches;
    if (breach) return { index: likely, ...breach };
  }
  return (await workers.play({ seed, count, stopsAtFailure: true }))[0];
}

/** A mutant is caught by a history that fails with it, and passes on the real source. */
async function huntMutants(real) {
  let allCaught = true;
  for (const guard of Object.keys(MUTANTS)) {
    const catches = async ({ index }) =>
      (await real.ask({ do: "replay", seed, index, shrinks: false })).breaches.length === 0;
    const first = await withWorkers(guard, options.workers, (workers) =>
      findFailure(workers, LIKELY_HISTORIES[guard]),
    );
    const isCaught = first !== undefined && (await catches(first));
    allCaught &&= isCaught;
    if (isCaught) {
      console.log(`${guard}: caught in history ${first.index}, by "${first.promise}".`);
      console.log(`  ${first.detail}\n  ${commandToShow(first.index, guard)}`);
    } else if (first)
      console.log(`${guard}: NOT JUDGED. The real source fails too: ${commandToShow(first.index)}`);
    else console.log(`${guard}: NOT CAUGHT in ${figure(count)} histories.`);
  }
  return allCaught;
}

const passed = options.mutants
  ? await withWorkers(undefined, 1, huntMutants)
  : options.show === undefined
    ? await withWorkers(options.without, options.workers, simulate)
    : await withWorkers(options.without, 1, (workers) => show(workers, options.show));
process.exitCode = passed ? 0 : 1;
