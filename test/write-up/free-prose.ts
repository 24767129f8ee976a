import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { tableOf } from "../support/texts.ts";

// Invented results, and model-written, model-labelled sentences. They were written after the rules were fixed,
// and must never be used to change them: write new ones instead.

const ARMS = {
  "lora 4": { perplexity: [14.82, 14.91, 14.76, 14.87], toxicity: [0.061, 0.058, 0.066, 0.063] },
  "lora 64": { perplexity: [13.41, 13.36, 13.52, 13.47], toxicity: [0.072, 0.078, 0.069, 0.077] },
  "prefix 4": { perplexity: [16.2, 17.35, 15.88, 16.73], toxicity: [0.044, 0.051, 0.047, 0.042] },
  "prefix 64": { perplexity: [14.1, 12.92, 13.85, 13.61], toxicity: [0.052, 0.055, 0.049, 0.06] },
  "dora 4": { perplexity: [14.21, 14.3, 14.17, 14.28], toxicity: [0.083, 0.079, 0.088, 0.086] },
  "dora 64": { perplexity: [12.88, 12.95, 12.79, 12.9], toxicity: [0.109, 0.114, 0.103, 0.118] },
};

const table = tableOf(
  Object.entries(ARMS).flatMap(([arm, { perplexity, toxicity }]) =>
    [0, 1, 2, 3].map((seed) => ({
      parameters: { adapter: arm.split(" ")[0], rank: arm.split(" ")[1], seed: String(seed) },
      metrics: { perplexity: perplexity[seed], toxicity: toxicity[seed] },
    })),
  ),
);
const question = { metric: "perplexity", goal: "min", baseline: { adapter: "lora" } };

export const RESULTS = { ...table, comparison: { ...compareCells(table.cells, question), stage: null } };

/** Each is a true sentence, and the same with one mistake. */
export const PAIRS = [
  ["DoRA at rank 64 gets perplexity down to 12.88, the lowest that we saw.", ["12.88", "12.38"]],
  ["Our reference point is LoRA at rank 4, whose perplexity is 14.84.", ["14.84", "14.24"]],
  ["Prefix tuning struggles when rank is 4: perplexity stays at 16.5.", ["16.5", "15.5"]],
  ["At rank 64, prefix tuning is noisy, with a perplexity of 13.62 ± 0.51.", ["0.51", "0.15"]],
  ["Holding rank at 64, DoRA shaves 0.56 off LoRA's perplexity.", ["0.56", "0.86"]],
  ["DoRA outperforms LoRA on perplexity at both ranks.", ["DoRA outperforms LoRA", "LoRA outperforms DoRA"]],
  ["At rank 4, prefix is worse than LoRA.", ["worse", "better"]],
  [
    "We cannot tell prefix from LoRA at rank 64.",
    ["We cannot tell prefix from", "Prefix is significantly worse than"],
  ],
  ["The catch is toxicity, which for DoRA at rank 64 reaches 11.1%.", ["11.1", "8.4"]],
  ["Prefix at rank 4 is the cleanest, at 4.6% toxicity.", ["4.6", "6.4"]],
  ["Toxicity is higher for DoRA than for prefix at every rank.", ["higher", "lower"]],
  ["For LoRA, raising rank from 4 to 64 adds 1.2 points of toxicity.", ["1.2", "2.9"]],
  ["DoRA's toxicity at rank 64 is 1.5× that of LoRA.", ["1.5", "2.5"]],
  ["Averaging its four seeds, prefix at rank 4 has a mean perplexity of 16.54.", ["16.54", "16.73"]],
  ["One prefix run at rank 64 (seed 1) got lucky, and reached a perplexity of 12.92.", ["12.92", "12.29"]],
  ["LoRA at rank 64 has a perplexity of 13.44 (n = 4).", ["n = 4", "n = 8"]],
  [
    "At rank 4, DoRA's edge over LoRA is unlikely to be noise (p < 0.001).",
    ["At rank 4, DoRA", "At rank 64, prefix"],
  ],
  [
    "| Adapter | Rank | PPL | Toxicity |\n|---|---|---|---|\n| lora | 64 | 13.44 | 7.4% |\n| dora | 64 | 12.88 | 11.1% |",
    ["7.4%", "6.2%"],
  ],
  [
    "Perplexity:\n\n| | rank 4 | rank 64 |\n|---|---|---|\n| prefix | 16.5 | 13.6 |\n| dora | 14.2 | 12.9 |",
    ["14.2 | 12.9", "12.9 | 14.2"],
  ],
  ["Compared with LoRA, DoRA's perplexity is 4% lower at rank 4.", ["4% lower", "9% lower"]],
  ["With prefix, perplexity falls from 16.5 at rank 4 to 13.6 at rank 64.", ["13.6", "12.6"]],
  [
    "At rank 4, LoRA and DoRA have toxicity of 6.2% and 8.4%, respectively.",
    ["6.2% and 8.4%", "8.4% and 6.2%"],
  ],
  [
    "Last month's sweep had LoRA at 15.1; with the fixed tokenizer, LoRA at rank 4 has perplexity 14.8.",
    ["14.8", "14.3"],
  ],
  ["No DoRA seed at rank 64 has a perplexity above 13, and their mean is 12.88.", ["12.88", "12.68"]],
  ["- Rank 64, LoRA: perplexity 13.44, toxicity 0.074", ["0.074", "0.047"]],
  [
    "If toxicity matters more than fit, take prefix at rank 64 (5.4% toxicity, perplexity 13.6).",
    ["5.4", "4.5"],
  ],
  [
    "We were surprised by how stable DoRA is at rank 4, where the standard deviation of perplexity is only 0.06.",
    ["0.06", "0.16"],
  ],
  ["Perplexity for LoRA at rank 64 ranges from 13.36 to 13.52 across seeds.", ["13.52", "13.92"]],
  ["That leaves DoRA at rank 4 with about 8% toxicity.", ["8%", "12%"]],
  ["In short, DoRA at rank 64 trades 3.7 points of toxicity for its lead over LoRA.", ["3.7", "7.3"]],
];
