import { listsOf } from "../../src/protocol/results/write-results.ts";
import { Dice } from "../simulation/dice.ts";
import { tableOf } from "../support/texts.ts";
import { check, draft } from "./draft.ts";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const SHIFTS = Array.from({ length: 16 }, (_, step) => [0.95 - step / 100, 1.05 + step / 100]).flat();
const STYLES = [
  { value: (v) => v.toFixed(3), gap: (v) => v.toFixed(3) },
  { value: (v) => v.toFixed(2), gap: (v) => v.toFixed(2) },
  { value: (v) => `${(v * 100).toFixed(1)}%`, gap: (v) => `${(v * 100).toFixed(1)} pp` },
  { value: (v) => `${(v * 100).toFixed(0)}%`, gap: (v) => `${(v * 100).toFixed(0)} points` },
];

/** `cells` are `{ names, metrics }`; `files` hold them in different shapes. */
export function measure({ cells, files, phrasings, trials, seed }) {
  const dice = new Dice(seed);
  const tally = { honest: [], swap: [], shift: [] };
  while (tally.honest.length < trials) {
    const [a, style, results] = [dice.pick(cells), dice.pick(STYLES), dice.pick(files)];
    const m = dice.pick(Object.keys(a.metrics));
    const rest = a.names.slice(1).join(" ");
    const b = dice.pick(cells.filter((cell) => cell !== a && cell.names.slice(1).join(" ") === rest));
    const { of = "value", say } = phrasings[tally.honest.length % phrasings.length];
    if (!b || (of === "ratio" && b.metrics[m] === 0)) continue;
    const quantity = (cell) =>
      ({
        value: cell.metrics[m],
        gap: Math.abs(cell.metrics[m] - b.metrics[m]),
        ratio: cell.metrics[m] / b.metrics[m],
        mean: mean(cells.filter(({ names }) => names[0] === cell.names[0]).map(({ metrics }) => metrics[m])),
      })[of];
    const show = of === "ratio" ? (v) => `${v.toFixed(2)}×` : (style[of] ?? style.value);
    const truth = show(quantity(a));
    const record = (kind, x) => {
      // A plant that is a correct rounding is no error, and a tie has two.
      if (kind !== "honest" && [0, 1e-9, -1e-9].some((nudge) => x === show(quantity(a) + nudge))) return;
      const text = say({ a: a.names, b: b.names, m, x, y: style.value(b.metrics[m]), rest });
      tally[kind].push({ text, results, flagged: false });
    };
    record("honest", truth);
    record("swap", show(quantity(dice.pick(cells))));
    record("shift", show(quantity(a) * dice.pick(SHIFTS)));
  }
  for (const results of files) {
    const own = Object.values(tally)
      .flat()
      .filter((trial) => trial.results === results);
    while (own.length > 0) judge(own.splice(0, 20), results);
  }
  const rate = (kind) => mean(tally[kind].map(({ flagged }) => Number(flagged)));
  const line = (kind) =>
    `${kind} ${tally[kind].filter(({ flagged }) => flagged).length}/${tally[kind].length}`;
  const summary = `flagged: ${Object.keys(tally).map(line).join(", ")}`;
  return { falseAlarms: rate("honest"), swaps: rate("swap"), shifts: rate("shift"), summary, tally };
}

/** Trials share a write-up, each under its own heading, because reading the results is what takes time. */
function judge(trials, results) {
  const text = draft(trials.map((trial) => `#### Trial\n${trial.text}`).join("\n\n"));
  const starts = text.split("\n").flatMap((line, index) => (line === "#### Trial" ? [index + 1] : []));
  for (const { code, line, message } of check(text, results).findings) {
    if (!/^(?:number-unsupported|claim-)/.test(code)) throw new Error(message);
    trials[starts.findLastIndex((start) => start <= line)].flagged = true;
  }
}

export function shapesOf(cells, fields) {
  const named = ({ names }) => Object.fromEntries(fields.map((field, index) => [field, names[index]]));
  const nested = {};
  for (const { names, metrics } of cells) {
    Object.assign(
      names.reduce((node, name) => Object.assign(node, { [name]: node[name] ?? {} })[name], nested),
      metrics,
    );
  }
  const pairs = cells.flatMap(({ names, metrics }) =>
    Object.entries(metrics).map(([metric, value]) => [[...names, metric].join("."), String(value)]),
  );
  const run = cells.map((cell) => ({
    name: Object.entries(named(cell))
      .map((pair) => pair.join("="))
      .join(","),
    parameters: named(cell),
    metrics: cell.metrics,
  }));
  const rows = cells.map((cell) => ({ ...named(cell), ...cell.metrics }));
  return [nested, { rows }, Object.fromEntries(pairs), { cells: run, groups: listsOf(tableOf(run)).groups }];
}

export function generatedSweep() {
  const dice = new Dice(7);
  const values = Array.from({ length: 9000 }, (_, step) => (500 + step) / 10_000);
  const cells = ["baseline", "lora", "full_ft", "prefix", "distilled", "dpo"].flatMap((method) =>
    ["gsm8k", "mmlu", "arc-easy", "trivia", "hellaswag"].flatMap((task) =>
      ["small", "medium", "large"].map((scale) => ({
        names: [method, task, scale],
        metrics: { accuracy: dice.pick(values), recall: dice.pick(values), refusal_rate: dice.pick(values) },
      })),
    ),
  );
  return { cells, files: shapesOf(cells, ["method", "task", "scale"]) };
}
