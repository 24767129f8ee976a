import { cpus, loadavg } from "node:os";
import { callsToDispatch, commentsOfCleanRun, longIssues, warmSweep } from "./app-calls.ts";
import { latency, memory, throughput } from "./app-load.ts";
import { rush } from "./app-rush.ts";

// Measures the App against its targets. Give the names of rows to run only those.
const ROWS = {
  calls: callsToDispatch,
  comments: commentsOfCleanRun,
  sweep: warmSweep,
  throughput,
  latency,
  long: longIssues,
  memory,
  rush,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
const unknown = names.filter((name) => !Object.hasOwn(ROWS, name));
if (unknown.length > 0)
  throw new Error(`There is no row ${unknown[0]}. Use: ${Object.keys(ROWS).join(", ")}.`);
console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
);
for (const name of names) {
  const startedAt = performance.now();
  for (const { what, target, measured, isMet } of [await ROWS[name]()].flat())
    console.log(`${isMet ? "met   " : "MISSED"} ${what}: ${measured} (target: ${target})`);
  console.log(`       The row "${name}" took ${Math.round((performance.now() - startedAt) / 1_000)} s.`);
}
process.exit(0);
