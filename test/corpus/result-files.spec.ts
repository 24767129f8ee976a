import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readMetrics } from "../../src/protocol/metrics/read-metrics.ts";
import { reportOn } from "../results/report.ts";

const folder = `${process.env.EPM_CORPUS ?? "../shared/data"}/result-files`;

test.each([
  ["hf-all_results.json", "eval_wer", 24.878],
  ["hf-trainer_state.json", "loss", 1.4577],
  ["inspect-log.json", "accuracy", 0.6667],
  ["keras-csvlogger.csv", "val_accuracy", 0.9965],
  ["lab-regression_results.json", "primary_analysis.n12_spearman.p", 0.006],
  ["lab-run_result.json", "results.part_a_geometric_pilot.cosine_L10_no_edu_v0.rho", -0.637],
  ["lightning-metrics.csv", "train_acc", 0.6193],
  ["llamafactory-trainer_log.jsonl", "loss", 1.563],
  ["lm-eval-0.3-many-tasks.json", "results.piqa.acc", 0.5947],
  ["lm-eval-0.4-many-tasks.json", "results.xwinograd_zh.acc,none", 0.798],
  ["lm-eval-0.4-one-task.json", "results.lambada_openai.acc,none", 0.4815],
])("%s gives %s", (name, metric, value) => {
  const file = readFileSync(`${folder}/${name}`, "utf8");
  expect(readMetrics(name, file).value.values.get(metric)).toBeCloseTo(value, 3);
  const { comment, findings } = reportOn([{ parameters: { seed: "1" }, file }], {
    criteria: { [metric]: `> ${(value - 0.01).toFixed(3)}` },
  });
  expect([comment, findings]).toEqual([expect.stringContaining("| met | 1 of 1 cell |"), []]);
});
