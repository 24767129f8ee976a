import { Pruner } from "../../../src/protocol/search/pruning.ts";

/** Curves that all tie are the worst case, since no cell is stopped and every one is a rival. */
export function reportTime() {
  console.log();
  for (const cells of [1_000, 10_000]) {
    const reports = 2_000;
    const pruner = new Pruner({ goal: "min", keep: 3, cells });
    const before = process.cpuUsage();
    for (let cell = 0; cell < cells; cell++) {
      const name = `cell ${cell}`;
      for (let step = 1; step <= reports; step++) pruner.report(name, { step, value: 1 / step }, reports);
      pruner.end(name, "finished");
    }
    const { user, system } = process.cpuUsage(before);
    const each = (user + system) / cells / reports;
    console.log(`${cells} cells of ${reports} reports: ${each.toFixed(2)} µs of processor time a report`);
  }
}
