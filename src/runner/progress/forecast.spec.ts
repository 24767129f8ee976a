import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isNearlyFull } from "../gpus/disks.ts";
import { forecast } from "./forecast.ts";
import { ProgressLines } from "./progress-lines.ts";

function follow() {
  const folder = mkdtempSync(join(tmpdir(), "epm-progress-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const lines = new ProgressLines(join(folder, "progress"));
  const write = (text, second) => {
    appendFileSync(join(folder, "progress"), text);
    lines.read(second * 1_000);
  };
  return { lines, write };
}

const NO_UPLOADS = { waiting: 0, secondsPerCell: null };

test("two lines give the pace, whatever the loading took and wherever it resumed", () => {
  const { lines, write } = follow();
  write('{"step": 101, "total": 500}\n', 900);
  expect(lines.secondsLeft).toBeNull();
  write('{"step": 102, "lo', 1_000);
  write('ss": NaN}\n[]\nnull\n', 1_126);
  expect([lines.secondsLeft, lines.shown.loss]).toEqual([398 * 226, "NaN"]);
});

test("a long curve is thinned, and keeps its start", () => {
  const { lines, write } = follow();
  for (let step = 0; step < 1_000; step++) write(`{"step": ${step}, "loss": ${1 / (step + 1)}}\n`, step);
  const { curve } = lines.shown;
  expect([curve.length, curve[0], curve.at(-1)[0]]).toEqual([63, [0, 1], 992]);
});

test("cells that have not started are taken to be like those that have", () => {
  const running = [
    { seconds: 10, secondsLeft: 90 },
    { seconds: 10, secondsLeft: null },
  ];
  expect(forecast({ finished: [], running, pending: 2, uploads: NO_UPLOADS })).toEqual({
    cellSeconds: 380,
    secondsLeft: 190,
  });
});

test("slow uploads are in the forecast", () => {
  const pace = { finished: [60], running: [{ seconds: 0, secondsLeft: null }], pending: 8 };
  expect(forecast({ ...pace, uploads: { waiting: 1, secondsPerCell: 3_600 } }).secondsLeft).toBe(36_000);
});

test("a disk is nearly full well before it is full", () => {
  const disks = [4e9, 6e9].map((freeBytes) => ({ freeBytes, totalBytes: 100e9 }));
  expect(disks.map((disk) => isNearlyFull(disk, 2))).toEqual([true, false]);
});
