import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseMarkers } from "../../src/protocol/comments/markers.ts";
import { statedGpuHours } from "../../src/protocol/plans/plan-cost.ts";
import { readVerdict } from "../../src/protocol/reviews/verdicts.ts";
import { readFailureClass } from "../../src/protocol/runs/failure-class.ts";

// Real markers with model-labelled fields. They are not part of this repository.
const folder = process.env.EPM_CORPUS ?? "../shared/data";
const samples = readFileSync(`${folder}/markers.jsonl`, "utf8")
  .trim()
  .split("\n")
  .map((line, index) => ({ line: index + 1, ...JSON.parse(line) }));

test.each(samples)("line $line reads as labelled", (sample) => {
  const [marker] = parseMarkers(sample.body);
  expect(marker?.kind ?? null).toBe(sample.kind);
  expect(marker?.version ?? null).toBe(sample.version);
  if ("verdict" in sample) expect(readVerdict(marker)?.word).toBe(sample.verdict);
  if ("gpuHours" in sample) expect(statedGpuHours(marker.body)).toBe(sample.gpuHours);
  if ("failureClass" in sample) expect(readFailureClass(marker)).toBe(sample.failureClass);
});
