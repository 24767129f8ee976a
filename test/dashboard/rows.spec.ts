import { expect, test } from "vitest";
import { filtered, sorted } from "../../web/results/rows.ts";

const stage = {
  rows: ["finished", "finished", "failed", "finished"].map((state, at) => ({
    name: `run-${at}`,
    state,
    arm: 3 - at,
  })),
  columns: [
    { name: "lr", isNumeric: true, values: ["1e-3", "0.01", "0.1", "0.001"] },
    { name: "val loss", isNumeric: true, values: [0.5, "NaN", null, -2] },
    { name: "size", isNumeric: false, values: ["b10", "b9", "B1", null] },
  ],
};

test.each([
  ["", [0, 1, 2, 3], ""],
  ["lr=0.001", [0, 3], ""],
  ["LR >= 0.01, state!=failed", [1], ""],
  ['"val loss"<1', [0, 3], ""],
  ["FAILED", [2], ""],
  ["size=b1", [2], ""],
  ["lr<", [0, 1, 2, 3], ""],
  ["rate<1 run-1", [1], "no column “rate”"],
  ["lr<low", [0, 1, 2, 3], "“low” is not a number"],
])("the filter %j keeps the rows %j", (text, indexes, problem) => {
  expect(filtered(stage, text)).toEqual({ indexes, problem: problem && expect.stringContaining(problem) });
});

test.each([
  [null, [3, 2, 1, 0]],
  [{ column: 0, isDescending: false }, [0, 3, 1, 2]],
  [{ column: 1, isDescending: false }, [3, 0, 1, 2]],
  [{ column: 1, isDescending: true }, [0, 3, 1, 2]],
  [{ column: 2, isDescending: false }, [2, 1, 0, 3]],
])("the order %j is %j, with what has no value last", (order, indexes) => {
  expect(sorted(stage, [0, 1, 2, 3], order)).toEqual(indexes);
});
