import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { tableOf } from "../support/texts.ts";

// Invented results, and model-written, model-labelled sentences, on which the rules were tuned.

const ARMS = {
  "none 8": { exact_match: [0.412, 0.398, 0.405], latency_ms: [118, 121, 115] },
  "bm25 8": { exact_match: [0.531, 0.544, 0.527], latency_ms: [163, 170, 168] },
  "dense 8": { exact_match: [0.586, 0.571, 0.592], latency_ms: [204, 211, 206] },
  "none 32": { exact_match: [0.409, 0.417, 0.401], latency_ms: [131, 128, 134] },
  "bm25 32": { exact_match: [0.391, 0.446, 0.432], latency_ms: [288, 301, 293] },
  "dense 32": { exact_match: [0.628, 0.641, 0.633], latency_ms: [342, 351, 348] },
};

const table = tableOf(
  Object.entries(ARMS).flatMap(([arm, { exact_match, latency_ms }]) =>
    [0, 1, 2].map((seed) => ({
      parameters: { retriever: arm.split(" ")[0], passages: arm.split(" ")[1], seed: String(seed) },
      metrics: { exact_match: exact_match[seed], latency_ms: latency_ms[seed] },
    })),
  ),
);
const question = { metric: "exact_match", goal: "max", baseline: { retriever: "none" } };

export const RESULTS = { ...table, comparison: { ...compareCells(table.cells, question), stage: null } };

/** Each is a true sentence, and the same with one mistake. */
export const PAIRS = [
  ["The dense retriever with 32 passages is where we end up: 63.4% exact match.", ["63.4", "64.3"]],
  ["Given 8 passages, BM25 already lifts exact match to 0.534.", ["0.534", "0.583"]],
  ["With retriever none and 8 passages, the model sits at 40.5% exact match.", ["40.5", "45.0"]],
  [
    "At 32 passages BM25 falls apart, and its exact match of 0.423 is barely off the floor.",
    ["0.423", "0.534"],
  ],
  ["Dense retrieval at 8 passages scores 0.583 ± 0.011 on exact match.", ["0.011", "0.031"]],
  ["Going from 8 to 32 passages buys the dense retriever another 5.1 points of exact match.", ["5.1", "7.1"]],
  [
    "With 8 passages, dense beats BM25 on exact match by 4.9 points.",
    ["dense beats BM25", "BM25 beats dense"],
  ],
  [
    "BM25 with 32 passages is not significantly different from the baseline.",
    ["not significantly different from", "significantly better than"],
  ],
  ["Dense with 32 passages is the best arm.", ["Dense", "BM25"]],
  ["Latency is the price: dense needs 347 ms at 32 passages.", ["347", "374"]],
  ["For BM25 with 8 passages, latency averages 167 ms.", ["167", "170"]],
  ["Dense has higher latency than BM25 at 8 passages.", ["higher", "lower"]],
  ["Seed 0 of BM25 at 32 passages is the outlier, with an exact match of only 0.391.", ["0.391", "0.319"]],
  ["Mean exact match for BM25 at 32 passages is 0.423 (N=3).", ["N=3", "N=5"]],
  ["Over its baseline, dense at 32 passages gains 22.5 points.", ["22.5", "25.2"]],
  ["BM25 at 8 passages improves on the baseline (p < 0.01).", ["at 8", "at 32"]],
  [
    "| Retriever | EM, 8 passages | EM, 32 passages |\n|---|---|---|\n| bm25 | 53.4 | 42.3 |\n| dense | 58.3 | 63.4 |",
    ["53.4 | 42.3", "42.3 | 53.4"],
  ],
  [
    "| Arm | Exact match | Latency |\n|---|---|---|\n| dense, 8 passages | 0.583 | 207 |\n| none, 8 passages | 0.405 | 118 |",
    ["207", "270"],
  ],
  ["In relative terms, dense is 44% better than none on exact match at 8 passages.", ["44%", "18%"]],
  ["Exact match for dense climbs from 58.3% with 8 passages to 63.4% with 32.", ["58.3", "53.4"]],
  [
    "BM25 and dense reach exact match of 42.3% and 63.4% at 32 passages, respectively.",
    ["42.3% and 63.4%", "63.4% and 42.3%"],
  ],
  ["The original paper reports 44.5% for BM25; we get 53.4% exact match with 8 passages.", ["53.4", "56.4"]],
  ["At 32 passages, dense latency is 2.6 times that of none.", ["2.6", "3.6"]],
  ["All three dense seeds at 32 passages fall between 0.628 and 0.641 exact match.", ["0.641", "0.661"]],
  [
    "It is hard to argue with a 17.8-point jump in exact match, which is what dense gives over none at 8 passages.",
    ["17.8", "19.8"],
  ],
  ["**BM25, 8 passages.** Exact match is 53.4%, at a latency of 167 ms.", ["53.4", "58.3"]],
  ["More passages do nothing for the none retriever (0.405 vs 0.409 exact match).", ["0.409", "0.490"]],
  ["Roughly 58% of questions get an exact match once dense retrieval supplies 8 passages.", ["58%", "68%"]],
  ["Quadrupling the passages costs BM25 11.1 points of exact match.", ["11.1", "14.1"]],
  [
    "Our recommendation is dense at 8 passages, which keeps latency at 207 ms and gives up 5.1 points of exact match.",
    ["207", "167"],
  ],
];
