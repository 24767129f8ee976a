import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { LiveCurve } from "./live-curve.ts";

const LOG = { logs: [String.raw`epoch (?<epoch>\d+): (?<loss>\S+)`] };

/** Each piece is written, and then read. */
test.each([
  [
    "progress lines",
    ".progress.jsonl",
    {},
    ['{"step": 5, "loss": 2}\n{"step": 6}\n', '{"step": 9, "loss": NaN}\n'],
    ["5 2", "9 NaN"],
  ],
  [
    "progress by epoch, in another letter case",
    ".progress.jsonl",
    {},
    ['{"epoch": 1, "Loss": 2}\n', '{"epoch": 2, "Loss": 1}\n'],
    ["1 2", "2 1"],
  ],
  ["a log", ".log", LOG, ["epoch 1: 2\nepoch 2: 1.", "5\nepoch 3: inf\n"], ["1 2", "2 1.5,3 Infinity"]],
  [
    "a table with half a line",
    "/h.csv",
    { files: ["h.csv"] },
    ["step,loss\n1,2\n2,1", ".5\n"],
    ["1 2", "2 1.5"],
  ],
  [
    "JSON lines",
    "/h.jsonl",
    { files: ["*.jsonl"] },
    ['{"step": 1, "loss": 2}\n{"st', 'ep": 2, "loss": 1}\n'],
    ["1 2", "2 1"],
  ],
  ["a final result, which is no curve", "/results.json", {}, ['{"loss": 2}'], [""]],
  ["another metric", ".progress.jsonl", {}, ['{"step": 5, "val_loss": 2}\n'], [""]],
])("a running cell's curve is read from %s", (_, suffix, sources, pieces, expected) => {
  const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const output = join(folder, "cell");
  mkdirSync(output);
  const curve = new LiveCurve("loss", output, { files: [], logs: [], best: {}, unit: null, ...sources });
  const read = pieces.map((piece, at) => {
    vi.spyOn(performance, "now").mockReturnValue(at * 10_000);
    appendFileSync(output + suffix, piece);
    return curve
      .read()
      .map(({ step, value }) => `${step} ${value}`)
      .join();
  });
  expect(read).toEqual(expected);
});
