import * as z from "zod";
import { isFinished, parametersWithStage, type ResultsTable, type Row, valueIn } from "./table.ts";

/** `sd` is the sample standard deviation, and null for a single value. */
export const spreadSchema = z.object({
  mean: z.number(),
  sd: z.number().nullable(),
  min: z.number(),
  max: z.number(),
  n: z.number(),
});

export type Spread = z.output<typeof spreadSchema>;

/** The cells that differ only in their seed. */
export interface Arm {
  readonly name: string;
  readonly stage: string | null;
  readonly parameters: Row["parameters"];
  /** All that the spec has, finished or not. */
  readonly cells: Row[];
}

export function isSeed(parameter: string): boolean {
  return /(?:^|[_.+-])seed(?:_everything)?$/i.test(parameter);
}

export function armName(parameters: Row["parameters"]): string {
  const pairs = Object.entries(parameters).map((pair) => pair.join("="));
  return pairs.join(",") || "all cells";
}

/** A skipped stage has none. */
export function armsOf({ cells }: ResultsTable): Arm[] {
  const arms = new Map<string, Arm>();
  for (const cell of cells) {
    if (cell.state === "skipped") continue;
    const { stage } = cell;
    const shared = Object.entries(cell.parameters).filter(([name]) => !isSeed(name));
    const key = JSON.stringify([stage, shared.toSorted()]);
    const parameters = Object.fromEntries(shared);
    const name = armName(parametersWithStage({ stage, parameters }));
    const arm = arms.get(key) ?? { name, stage, parameters, cells: [] };
    arm.cells.push(cell);
    arms.set(key, arm);
  }
  return [...arms.values()];
}

/** The finite values of the cells that finished. An arm is whole if there is one for each of its cells. */
export function valuesOf({ cells }: Arm, metric: string): number[] {
  return cells
    .filter(isFinished)
    .map((cell) => valueIn(cell, metric))
    .filter((value) => typeof value === "number");
}

export function spreadOf(values: readonly number[]): Spread | null {
  const n = values.length;
  if (n === 0) return null;
  const min = values.reduce((least, value) => Math.min(least, value));
  const max = values.reduce((most, value) => Math.max(most, value));
  // Equal values must give exactly that value and no spread, whatever rounding the sum has.
  if (min === max) return { mean: min, sd: n > 1 ? 0 : null, min, max, n };
  // A power of two scales exactly, and keeps the squares of 1e-170 or 1e200 within range.
  const scale = 2 ** Math.min(1023, Math.floor(Math.log2(Math.max(-min, max))));
  const mean = values.reduce((sum, value) => sum + value / scale, 0) / n;
  const squares = values.reduce((sum, value) => sum + (value / scale - mean) ** 2, 0);
  const sd = Math.sqrt(squares / (n - 1)) * scale;
  return { mean: mean * scale, sd: Number.isFinite(sd) ? sd : null, min, max, n };
}
