import { expect, test } from "vitest";
import { FreshLines } from "./fresh-lines.ts";

test.each([
  ["no connection, trying again", "no connection, trying again", false],
  ["2026-03-01 10:00:01,120 no connection", "2026-03-01 10:00:31,007 no connection", false],
  ["Retrying in 2.5s [Retry 1/5]", "Retrying in 8s [Retry 2/5]", false],
  ["Connection refused (attempt 7)", "Connection refused (attempt 8)", false],
  ["[1798579781.25] no answer", "[1798579811.31] no answer", false],
  ["step 1 loss 0.5", "step 2 loss 0.5", true],
  ["10:00:01 shard 1 done", "10:00:02 shard 2 done", true],
])("after %j, %j is fresh: %s", (first, second, isFresh) => {
  const lines = new FreshLines();
  expect([lines.areIn([first]), lines.areIn([second])]).toEqual([true, isFresh]);
});

test("a long traceback that comes at each try is fresh once", () => {
  const [lines, traceback] = [
    new FreshLines(),
    Array.from({ length: 80 }, (_, at) => `File "a.py", line ${at}`),
  ];
  expect([lines.areIn(traceback), lines.areIn(traceback)]).toEqual([true, false]);
});
