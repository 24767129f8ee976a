import { expect, test } from "vitest";
import { tableOf } from "../../../test/support/texts.ts";
import { pickWinners } from "./pick-winners.ts";

/** Each arm is a list with a loss or a state for each seed. */
test.each([
  [
    "the best means",
    [
      [3, 3],
      [1, 4],
      [2, 2],
    ],
    [4, 2],
    null,
  ],
  [
    "whole arms before one that lost a seed",
    [
      [0, "pruned"],
      [5, 5],
      [6, 6],
    ],
    [2, 4],
    null,
  ],
  [
    "one that lost a seed, if it must",
    [
      ["failed", 0],
      [5, 5],
      ["pruned", "pruned"],
    ],
    [2, 1],
    /1 had lost seeds/,
  ],
  ["no pruned arm that was behind", [[1], [5], [{ pruned: 6 }]], [0, 1], null],
  ["no pruned arm that was ahead, and says so", [[1], [5], [{ pruned: 4 }]], [0, 1], /lr=2.*already better/],
  ["no NaN", [[Number.NaN], [5], ["pruned"]], [1], /only 1 finished/],
  ["none", [[Number.NaN], ["pruned"]], [], /No finished cell of `search` has a number for `loss`/],
])("`from` takes %s", (_, arms, indexes, remark) => {
  const rows = arms.flatMap((seeds, lr) =>
    seeds.map((loss, seed) => ({
      ...{ stage: "search", parameters: { lr: String(lr), seed: String(seed) } },
      ...(typeof loss === "string"
        ? { state: loss }
        : typeof loss === "object"
          ? { state: "pruned", pruned: { metric: "loss", step: 1, value: loss.pruned } }
          : { metrics: { loss: Number.isNaN(loss) ? "NaN" : loss } }),
    })),
  );
  const cells = rows.map((row, index) => ({ ...row, index }));
  const found = pickWinners(tableOf(rows), cells, { stage: "search", best: 2, metric: "loss", goal: "min" });
  expect(found).toEqual({ indexes, remark: remark && expect.stringMatching(remark) });
});
