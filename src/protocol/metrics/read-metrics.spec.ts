import { expect, test } from "vitest";
import { CurveThinner } from "./curves.ts";
import { mergeMetrics, wellKnownFiles } from "./files.ts";
import { LogMetrics } from "./log-metrics.ts";
import { readMetrics } from "./read-metrics.ts";

const valuesOf = (...given) => Object.fromEntries(readMetrics(...given).value.values);

test.each([
  ["as a script writes it", "epoch,acc,loss\n1,0.5,2.5\n2,0.75,\n"],
  ["with semicolons and decimal commas", "epoch;acc;loss\r\n1;0,5;2,5\r\n2;0,75;\r\n"],
  ["with tabs", "epoch\tacc\tloss\n1\t0.5\t2.5\n2\t0.75\t\n"],
  ["under a title, with empty rows", "Run 7,,\n,,\nepoch,acc,loss\n1,0.5,2.5\n,,\n2,0.75,\n\n"],
  ["with Excel's hint", "sep=;\nepoch;acc;loss\n1;0.5;2.5\n2;0.75;\n"],
  ["in quotes and spaces", '"epoch", acc ,"loss"\n"1", 0.5 ,"2.5"\n"2", 0.75 ,""\n'],
  ["in percent", "epoch,acc,loss\n1,50%,2.5\n2,75%,\n"],
  ["with its header repeated", "epoch,acc,loss\n1,0.5,2.5\nepoch,acc,loss\n2,0.75,\n"],
  ["with pandas' index", ",epoch,acc,loss\n0,1,0.5,2.5\n1,2,0.75,\n"],
])("a table %s gives each column's last value, and its curve", (_, text) => {
  expect(valuesOf("log.csv", text)).toEqual({ epoch: 2, acc: 0.75, loss: 2.5 });
  expect(readMetrics("log.csv", text).value.curves.get("acc").points).toEqual([
    [1, 0.5],
    [2, 0.75],
  ]);
});

test.each([
  ["log.jsonl", '{"step": 1, "loss": 2}\n{"step": 2, "acc": 0.5}\n', { step: 2, loss: 2, acc: 0.5 }],
  ["log.jsonl", '{"step": 1, "loss": 2}\n{"step": 2, "loss": NaN}\n', { step: 2, loss: "NaN" }],
  [
    "trainer_state.json",
    '{"log_history": [{"step": 1, "loss": 2}, {"step": 2, "loss": 1}]}',
    { step: 2, loss: 1 },
  ],
  ["history.json", '{"loss": [3, 2], "acc": [0.1, 0.2]}', { loss: 2, acc: 0.2 }],
  ["scores.csv", "metric,value\nacc,0.5\nf1,0.4\n", { acc: 0.5, f1: 0.4 }],
  ["results.json", '{"a.b": 1, "a": {"b": 2}}', { "a.b": 1, "a.b (2)": 2 }],
])("%s holding %j", (file, text, values) => {
  expect(valuesOf(file, text)).toEqual(values);
});

test.each([
  ["log.csv", "1,0.5\n2,0.7\n", "no header"],
  ["log.csv", "epoch;loss\n1;1,234\n", "decimal mark or a thousands separator"],
  ["log.csv", "epoch,acc,loss\n1,0.5,2\n2,0.7\n", "This row has 2 fields"],
  ["log.jsonl", '{"loss": 2}\n{"loss": 1', "cut short"],
  ["results.json", "", "empty"],
  ["results.json", `${"[".repeat(200)}1${"]".repeat(200)}`, "nested over 100 deep"],
])("%s holding %j is refused whole", (file, text, cause) => {
  expect(readMetrics(file, text).problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
});

test("a Trainer's own bookkeeping is no metric", () => {
  const state = {
    ...{ best_metric: 0.4, global_step: 2, log_history: [{ step: 2, eval_loss: 0.4 }] },
    ...{ is_world_process_zero: true, is_local_process_zero: true, is_hyper_param_search: false },
    ...{ logging_steps: 1, eval_steps: 2, save_steps: 2, best_model_checkpoint: "out/checkpoint-2" },
    stateful_callbacks: { TrainerControl: { args: { should_save: true }, attributes: {} } },
  };
  expect(valuesOf("trainer_state.json", JSON.stringify(state))).toEqual({
    step: 2,
    eval_loss: 0.4,
    best_metric: 0.4,
    global_step: 2,
  });
});

test("a best value is taken where it is asked for, and a note says so", () => {
  const { values, notes } = readMetrics(
    "log.csv",
    "epoch,acc\n1,0.9\n2,0.7\n",
    new Map([["acc", "max"]]),
  ).value;
  expect([values.get("acc"), notes]).toEqual([
    0.9,
    ['"acc" is its highest value, at epoch 1. Its last is 0.7.'],
  ]);
});

test("a pattern reads what a step prints, through colours and progress bars", () => {
  const reader = LogMetrics.of(String.raw`step (?P<step>\d+) loss=(?<loss>\S+)`).value;
  reader.add("step 1 loss=2.5\r\u001b[32mstep 2 loss=1e-1\u001b[0m\ndone");
  expect(Object.fromEntries(reader.metrics().values)).toEqual({ step: 2, loss: 0.1 });
});

test("well-known files are found, and of Trainer's checkpoints only the latest", () => {
  const paths = [
    "config.json",
    "checkpoint-90/trainer_state.json",
    "checkpoint-100/trainer_state.json",
    "all_results.json",
    "logs/version_0/metrics.csv",
    "m/results_2025-03-10T18.json",
  ];
  expect(wellKnownFiles(paths)).toEqual([paths[3], paths[2], paths[4], paths[5]]);
});

test("where two files differ on a name, neither value gets it", () => {
  const files = [0.5, 0.6].map((acc, at) => ({
    file: `${at}.json`,
    metrics: readMetrics("x.json", `{"acc": ${acc}}`).value,
  }));
  expect([...mergeMetrics(files).value.values.keys()]).toEqual(["0.json:acc", "1.json:acc"]);
});

test.each([
  ["all_results.json", "trainer_state.json", 0.5],
  ["sft/all_results.json", "sft/checkpoint-9/trainer_state.json", 0.5],
  ["sft/all_results.json", "dpo/checkpoint-9/trainer_state.json", undefined],
  ["sft/all_results.json", "trainer_state.json", undefined],
])("%s is the final word on %s only if that is its run's", (results, state, loss) => {
  const files = [
    { file: results, metrics: readMetrics(results, '{"eval_loss": 0.5}').value },
    { file: state, metrics: readMetrics(state, '{"log_history": [{"eval_loss": 0.6}]}').value },
  ];
  const { values } = mergeMetrics(files).value;
  expect([values.get("eval_loss"), values.get(`${state}:eval_loss`)]).toEqual([loss, 0.6]);
});

test.each([
  ['{"eval_loss": null}', undefined],
  ['{"eval_loss": ""}', undefined],
  ['{"train_loss": 1}', 0.6],
])("beside an all_results.json of %s, a checkpoint's loss counts as %s", (final, loss) => {
  const texts = { "all_results.json": final, "trainer_state.json": '{"log_history": [{"eval_loss": 0.6}]}' };
  const files = Object.entries(texts).map(([file, text]) => ({
    file,
    metrics: readMetrics(file, text).value,
  }));
  const { values, notes } = mergeMetrics(files).value;
  expect([values.get("eval_loss"), notes.length > 0]).toEqual([loss, loss === undefined]);
});

test("a million steps are thinned to 500 points, with their ends and their spike", () => {
  const thinner = new CurveThinner("step");
  for (let step = 1; step <= 1e6; step++) thinner.add(step, step === 654_321 ? 99 : 1 / step);
  const { points, count } = thinner.curve();
  expect([count, points.length <= 500, points[0], points.at(-1)]).toEqual([1e6, true, [1, 1], [1e6, 1e-6]]);
  expect(points).toContainEqual([654_321, 99]);
});
