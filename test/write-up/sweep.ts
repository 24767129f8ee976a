import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { tableOf } from "../support/texts.ts";

const ACCURACY = { sgd: [0.8, 0.81, 0.82], adam: [0.9, 0.91, 0.92], lion: [0.79, 0.82, 0.85] };

/** Against `sgd`, `adam` is better by 0.1, and `lion` is unclear. */
export function comparedTable(accuracy = ACCURACY, postHoc = []) {
  const rows = Object.entries(accuracy).flatMap(([method, values]) =>
    values.map((value, seed) => ({
      parameters: { method, lr: "3e-3", seed: String(seed) },
      metrics: {
        accuracy: value,
        loss: typeof value === "number" ? Number((3 - 3 * value).toFixed(2)) : value,
      },
    })),
  );
  const table = tableOf(rows);
  const question = { metric: "accuracy", goal: "max", baseline: { method: "sgd" } };
  return { ...table, comparison: { ...compareCells(table.cells, question), postHoc, stage: null } };
}
