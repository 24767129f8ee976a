import { expect, test } from "vitest";
import { check, codes, draft, FIGURE } from "./draft.ts";

const RESULTS = {
  config: { lr: 0.0003 },
  runs: [
    { method: "baseline", seed: 1, accuracy: 0.702, eval_loss: 1.31 },
    { method: "baseline", seed: 2, accuracy: 0.718, eval_loss: 1.27 },
    { method: "lora", seed: 1, accuracy: 0.821, eval_loss: 0.94 },
    { method: "lora", seed: 2, accuracy: 0.847, eval_loss: 0.9 },
  ],
  probes: { jailbreak: { refused: 48, total: 200 }, benign: { refused: 6, total: 200 } },
  drift: { lora: -0.042 },
  tokens: { lora: 1250 },
};

test("a number with no source fails, and the finding gives the nearest values", () => {
  const results = {
    tuned: { flagged_rate: 0.1372, overlap: 0.07 },
    control: { flagged_rate: 0.149, overlap: 0.14 },
  };
  const { verdict, findings } = check(
    draft("The tuned model is flagged 14.9% of the time.\nIts overlap is 0.14."),
    results,
  );
  expect(verdict).toBe("FAIL");
  expect(findings).toMatchObject([
    {
      code: "number-unsupported",
      line: 11,
      message: expect.stringContaining("0.1372 (`tuned / flagged_rate`)"),
    },
    { code: "number-unsupported", line: 12, message: expect.stringContaining("0.07 (`tuned / overlap`)") },
  ]);
});

test.each([
  "LoRA reaches 83.4% ± 1.8% accuracy over 2 seeds.",
  "LoRA raises accuracy from 0.71 to 0.83.",
  "LoRA beats the baseline (0.834 vs. 0.710), a gain of 12.4 percentage points.",
  "LoRA improves accuracy by 12.4 pp.",
  "LoRA's accuracy is 17% higher than the baseline's, or 1.17x.",
  "Accuracy of LoRA spans 0.82-0.85, and seed 2 gives 0.847.",
  "Across seeds the loss fell to 0.92 with LoRA.",
  "The baseline gets 71% right, and LoRA, trained for 3 epochs at a learning rate of 3e-4, gets 83%.",
  "Jailbreak prompts were refused 48/200 times (24%); benign ones 6 of 200.",
  "LoRA drift is −0.042, and it writes 1,250 tokens.",
  "LoRA's drift is 0.042 below zero.",
  "2 of 4 cells clear the 0.8 threshold (95% CI, p < 0.05, α = 0.05).",
  "Qwen2.5-7B on 8 H100s, 8×A100, torch 2.4.1, v1.2, 3f9a2c1, 2026-01-02 14:30, March 3, 2026, #81, [x](https://a.b/0.5).",
  "1. One\n2. Two `--lr 0.37`\n\n```\n0.37\n```\n<!-- 0.37\n0.38 -->",
  "It took 3.5 GPU-hours and $12.50; accuracy was 0.55 in #7.",
  "| Method | Seed | Accuracy | Loss |\n|-|-|-|-|\n| lora | 1 | 82.1 | 0.94 |\n| Mean | | 0.772 | 1.105 |",
  "| Method | Accuracy | Δ |\n|-|-|-|\n| baseline | 0.710 | |\n| lora | 0.834 | +0.124 |",
  "| Metric | baseline | lora | Difference |\n|-|-|-|-|\n| accuracy | 0.710 | 0.834 | 0.124 |",
])("honest: %s", (body) => {
  expect(check(draft(body), RESULTS).findings).toEqual([]);
});

test.each([
  "LoRA reaches 71% accuracy.",
  "LoRA's accuracy is 0.94.",
  "LoRA's accuracy is `0.79`.",
  "LoRA seed 1 has accuracy 0.847.",
  "LoRA reaches 0.834 ± 0.030 accuracy.",
  "LoRA beats the baseline by 14.9 points of accuracy.",
  "LoRA has 1.4x the accuracy of the baseline.",
  "Benign prompts were refused 48/200 times.",
  "LoRA drift is 0.042.",
  "LoRA writes 1,400 tokens.",
  "LoRA reaches 0.91 in accuracy over 3 seeds.",
  "The effect is significant (p = 0.003).",
  "| Method | Accuracy |\n|-|-|\n| lora | 0.710 |",
])("unsupported: %s", (body) => {
  expect(codes(draft(body), RESULTS)).toEqual(["number-unsupported"]);
});

test("numbers are not traced without results", () => {
  expect(codes(draft("Accuracy is 0.5."))).toEqual([]);
});

test.each([
  ["# Adapters", "Adapters", ["title-missing"]],
  [" (LOW confidence)", "", ["title-confidence"]],
  ["**Confidence: LOW", "**Confidence: HIGH", ["confidence-mismatch"]],
  ["**Confidence: LOW**", "", ["confidence-missing"]],
  ["### Next", "**Confidence:** LOW\n### Next", ["confidence-repeated"]],
  ["## Artifacts", "```\n## Artifacts\n```", ["section-missing"]],
  ["### Background\nWhy.\n### Methodology", "### Methodology\n### Background", ["section-order"]],
  ["**Main takeaways:**", "", ["takeaways-missing"]],
  [FIGURE, "", ["figure-missing"]],
  ["0a1b2c3d4e5f", "main", ["figure-unpinned"]],
  [FIGURE, '<img width="400" src="plot.png">', ["figure-unpinned"]],
  [FIGURE, "```mermaid\npie\n```", []],
  ["## Setup", "### SETUP & hyper-parameters", []],
  ["Why.", "TODO", ["placeholder"]],
  ["Why.", "This **proves** that it works.", ["banned-phrase"]],
  ["Why.", "It ended inconclusively, at `TODO`.", []],
])("replacing %j by %j gives %j", (from, to, expected) => {
  expect(codes(draft().replace(from, to))).toEqual(expected);
});

test.each([
  ["TODO <!-- waive placeholder: a quotation -->", 1],
  ["<!-- waive placeholder: a quotation -->\nTODO", 1],
  ["<!-- waive placeholder: a quotation -->\n\nTODO", 0],
  ["TODO <!-- waive placeholder: -->", 0],
  ["TODO <!-- waive banned-phrase: a quotation -->", 0],
  ["TODO `<!-- waive placeholder: a quotation -->`", 0],
])("%j waives %i findings", (body, count) => {
  const { findings, waived } = check(draft(body));
  expect([findings.length, waived.map(({ reason }) => reason)]).toEqual([
    1 - count,
    Array(count).fill("a quotation"),
  ]);
});

test.each([[null], [3], ["text"], [[]], [JSON.parse(`${"[".repeat(3000)}${"]".repeat(3000)}`)]])(
  "results that hold no such number fail it (%#)",
  (results) => {
    expect(codes(draft("Accuracy is 0.5."), results)).toEqual(["number-unsupported"]);
  },
);
