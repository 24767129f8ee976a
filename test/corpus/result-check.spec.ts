import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HELD_OUT, TUNED } from "../write-up/phrasings.ts";
import { measure, shapesOf } from "../write-up/planting.ts";

const folder = process.env.EPM_CORPUS ?? "../shared/data";
const [fields, ...records] = readFileSync(`${folder}/leakage-cells.csv`, "utf8")
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split(","));
const rows = records.map((record) =>
  Object.fromEntries(fields.map((field, index) => [field, record[index]])),
);
const cells = rows.map(({ source, bystander, found, total }) => ({
  names: [source, bystander],
  metrics: { leakage: found / total },
}));
// The file's own rows hold only counts, so there each rate has to be derived.
const data = { cells, files: [...shapesOf(cells, ["source", "bystander"]), rows] };

test("errors planted among real leakage rates are caught, and honest sentences pass", () => {
  const rates = measure({ ...data, phrasings: TUNED, trials: 1300, seed: 1 });
  console.log(`leakage, tuned phrasings: ${rates.summary}`);
  expect(rates.falseAlarms).toBeLessThan(0.05);
  expect(Math.min(rates.swaps, rates.shifts)).toBeGreaterThanOrEqual(0.9);
});

test("phrasings that the rules were not tuned on are measured apart", () => {
  const rates = measure({ ...data, phrasings: HELD_OUT, trials: 1200, seed: 2 });
  console.log(`leakage, held-out phrasings: ${rates.summary}`);
  expect(rates.falseAlarms).toBeLessThan(0.05);
  expect(Math.min(rates.swaps, rates.shifts)).toBeGreaterThanOrEqual(0.9);
});
