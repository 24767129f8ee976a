import { createReadStream, existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Curve } from "../../protocol/metrics/curves.ts";
import { Series } from "../../protocol/metrics/series.ts";
import { METRICS_LIMITS } from "../../protocol/metrics/values.ts";
import { parseProgressLine } from "../progress/progress-lines.ts";

/** Stored with a cell's outputs. No pattern in `delivers` matches it, and later stages do not get it. */
export const CELL_CURVES = ".epm-curves.json";
const MOST_CURVES = 1_000;
const LENGTHS = ["total", "total_steps"];

/** Writes the curves of the cell's metrics and of its progress lines. False if it has none. */
export async function writeCurves(output: string, fromMetrics: ReadonlyMap<string, Curve>): Promise<boolean> {
  const curves = new Map(fromMetrics);
  for (const [name, curve] of await progressCurves(`${output}.progress.jsonl`))
    curves.set(curves.has(name) ? `progress:${name}` : name, curve);
  const file = join(output, CELL_CURVES);
  await rm(file, { force: true });
  if (curves.size > 0)
    await writeFile(file, JSON.stringify({ format: 1, curves: Object.fromEntries(curves) }));
  return curves.size > 0;
}

async function progressCurves(file: string): Promise<Map<string, Curve>> {
  const series = new Series();
  const names = new Set<string>();
  for await (const line of existsSync(file) ? createInterface(createReadStream(file)) : []) {
    const row = new Map<string, number>();
    for (const [name, value] of Object.entries(parseProgressLine(line))) {
      if (typeof value !== "number" || LENGTHS.includes(name) || name.length > METRICS_LIMITS.nameLength)
        continue;
      if (names.size < MOST_CURVES) names.add(name);
      if (names.has(name)) row.set(name, value);
    }
    series.add(row);
  }
  return series.metrics().curves;
}
