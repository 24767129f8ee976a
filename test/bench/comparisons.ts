import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { summarize } from "../../src/protocol/results/summarize.ts";
import { noiseRates } from "../results/noise.ts";
import { tableOf } from "../support/texts.ts";

// Measures the time to sum a large sweep up, and by simulation the comparison's error rate and power.

function secondsFor(cellCount) {
  const rows = Array.from({ length: cellCount }, (_, cell) => ({
    parameters: { arm: String(Math.floor(cell / 5)), seed: String(cell % 5) },
    metrics: JSON.parse(
      JSON.stringify(
        Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`m${at}`, Math.sin(cell * cell + at)])),
      ),
    ),
  }));
  const table = tableOf(rows);
  const start = performance.now();
  const comparison = compareCells(table.cells, { metric: "m0", goal: "max", baseline: { arm: "0" } });
  summarize({ ...table, comparison: { ...comparison, stage: null } });
  return (performance.now() - start) / 1000;
}

const [, small, large] = [1_000, 1_000, 10_000].map(secondsFor);
const megabytes = process.resourceUsage().maxRSS / 1024;
console.log(
  `10,000 cells of 100 metrics: ${large.toFixed(2)} s, ${megabytes.toFixed(0)} MB, ${(large / small).toFixed(1)} times 1,000 cells`,
);
if (large >= 3 || megabytes >= 500 || large > 12 * small) process.exitCode = 1;

const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
for (const design of [
  { arms: 2, seeds: 3 },
  { arms: 2, seeds: 5 },
  { arms: 10, seeds: 3 },
  { arms: 10, seeds: 5 },
  { arms: 10, seeds: 5, paired: true },
  { arms: 10, seeds: 5, hasBaseline: false },
  { arms: 10, seeds: 1, examples: 100 },
]) {
  const sweeps = design.examples ? 200 : 4_000;
  const effects = design.examples ? [0, 0.3, 0.5] : [0, 2, 4];
  const [noise, ...power] = effects.map((effect) => noiseRates({ ...design, effect, sweeps }));
  console.log(
    `${JSON.stringify(design)}: noise names a better arm ${percent(noise.any)}; power ${power.map(({ last }) => percent(last)).join(", ")} at ${effects.slice(1).join(", ")} sd`,
  );
  if (noise.any > 0.05) process.exitCode = 1;
}
