import * as z from "zod";
import { keyOf, type Parameters, pick } from "../spec/cells.ts";
import { armName } from "../statistics/comparison.ts";
import { momentsOf } from "../statistics/moments.ts";
import { groupBy } from "../text/group-by.ts";
import { isFinished, isPruned, parametersWithStage, type ResultsTable, type Row, valueIn } from "./table.ts";

/** `sd` is the sample standard deviation, and null for a single value. */
export const spreadSchema = z.object({
  mean: z.number(),
  sd: z.number().nullable(),
  min: z.number(),
  max: z.number(),
  n: z.number(),
});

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

export function withoutSeeds(parameters: Parameters): Parameters {
  return pick(parameters, (name) => !isSeed(name));
}

/** The values of every seed parameter of these cells. */
export function seedsIn(cells: readonly Parameters[]): Set<string> {
  return new Set(cells.flatMap((cell) => Object.values(pick(cell, isSeed))));
}

/** A skipped stage has none. An arm whose cells were all pruned is left out, since it lost no seed by chance. */
export function armsOf({ cells }: ResultsTable): Arm[] {
  const arms = groupBy(
    cells.filter(({ state }) => state !== "skipped"),
    ({ stage, parameters }) => `${stage} ${keyOf(parameters, (name) => !isSeed(name))}`,
  );
  return [...arms.values()]
    .filter((own) => !own.every(isPruned))
    .map((own) => {
      const { stage } = own[0];
      const parameters = withoutSeeds(own[0].parameters);
      return { name: armName(parametersWithStage({ stage, parameters })), stage, parameters, cells: own };
    });
}

/** The finite values of the cells that finished. An arm is whole if there is one for each of its cells. */
export function valuesOf({ cells }: Arm, metric: string): number[] {
  return cells
    .filter(isFinished)
    .map((cell) => valueIn(cell, metric))
    .filter((value) => typeof value === "number");
}

export function spreadOf(values: readonly number[]): z.output<typeof spreadSchema> | null {
  const n = values.length;
  if (n === 0) return null;
  const min = values.reduce((least, value) => Math.min(least, value));
  const max = values.reduce((most, value) => Math.max(most, value));
  const { mean, sd } = momentsOf(values);
  return { mean, sd: Number.isFinite(sd) ? sd : null, min, max, n };
}
