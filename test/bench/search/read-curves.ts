import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { csvValue, eachCsvRow } from "../../../src/protocol/metrics/csv.ts";
import { decodeText } from "../../../src/protocol/text/decode.ts";

/** Reads `FILE[:METRIC][:min|max]`. The first column names the cell, and the metric is the last unless named. */
export function readCurves(argument) {
  const [, path, named, goal = "min"] = /^(.+?)(?::(?!m(?:in|ax)$)([^:]+))?(?::(min|max))?$/.exec(argument);
  const cells = new Map();
  let columns = null;
  const metric = () => named ?? columns.at(-1);
  const bytes = readFileSync(path);
  try {
    eachCsvRow(decodeText(bytes), ({ line, fields }) => {
      columns ??= [...fields.keys()];
      const [step, value] = ["step", metric()].map((column) => {
        const number = csvValue(fields.get(column));
        if (typeof number === "number" || /^(?:NaN|-?Infinity)$/.test(number)) return Number(number);
        throw new Error(`line ${line} has no number in the column "${column}".`);
      });
      const cell = fields.get(columns[0]);
      if (!cells.has(cell)) cells.set(cell, new Map());
      if (cells.get(cell).has(step))
        throw new Error(`line ${line} repeats step ${step} of ${columns[0]} ${cell}.`);
      cells.get(cell).set(step, { step, value });
    });
    if (cells.size === 0 || [columns[0], metric()].includes("step")) throw new Error("it has no curves.");
  } catch (error) {
    throw new Error(
      `${path}: ${error.message} Give a row for each report, with columns such as cell,step,loss.`,
    );
  }
  const curves = [...cells.values()].map((curve) => [...curve.values()].sort((a, b) => a.step - b.step));
  return { name: basename(path, ".csv"), metric: metric(), goal, curves };
}
