import * as z from "zod";
import { armName } from "../statistics/comparison.ts";
import { momentsOf } from "../statistics/moments.ts";
import { isFinished, isPruned, parametersWithStage, type ResultsTable, type Row, valueIn } from "./table.ts";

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

/** A skipped stage has none. An arm whose cells were all pruned is left out, since it lost no seed by chance. */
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
  return [...arms.values()].filter((arm) => !arm.cells.every(isPruned));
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
  const { mean, sd } = momentsOf(values);
  return { mean, sd: Number.isFinite(sd) ? sd : null, min, max, n };
}
