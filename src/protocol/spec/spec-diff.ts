import { isSeed } from "../results/arms.ts";
import { isGrid, sampled } from "../search/sampling.ts";
import { withoutExcluded } from "./cells.ts";
import { isVariable } from "./key-effects.ts";
import type { RunSpec } from "./run-spec.ts";
import { type Comparisons, cellsOf, type PlannedCell, stagesOf } from "./stages.ts";

export interface Difference {
  readonly key: string;
  readonly from: string | null;
  readonly to: string | null;
  /** It can change the numbers, unlike the budget, the deliverables or where the code lives. */
  readonly isVariable: boolean;
  readonly droppedSeeds: readonly string[];
}

const AXIS = /^(?:stages\.[\w-]+\.)?cells\.(.*)/;

type Part = Partial<RunSpec> & { readonly if?: Comparisons; readonly reads?: readonly string[] };

/** Every key as a list of values, with one entry for each step, parameter, comparison and variant. */
export function flatten(part: Part, top = part): Map<string, string[]> {
  const { steps, cells: listed, criteria, require, if: condition, stages, variants, ...rest } = part;
  const spaces = listed ?? (part.exclude && top.cells) ?? {};
  const cells = [spaces].flat().every(isGrid)
    ? withoutExcluded(sampled(spaces), part.exclude ?? top.exclude)
    : spaces;
  const show = (value: unknown): string =>
    typeof value === "object" ? JSON.stringify(value) : String(value);
  const flat = new Map(Object.entries(rest).map(([key, value]) => [key, [value ?? []].flat().map(show)]));
  for (const [name, step] of Object.entries(steps ?? {}))
    flat.set(`steps.${name}`, [typeof step === "string" ? step : step.run]);
  if (rest.reads?.length === 0) flat.set("reads", ["none"]);
  for (const [key, map] of Object.entries({ criteria, require, if: condition, variants })) {
    for (const [name, value] of Object.entries(map ?? {})) flat.set(`${key}.${name}`, [show(value ?? {})]);
  }
  const pairs = [cells].flat().flatMap((grid) => Object.entries(grid));
  const axes = new Map<string, Set<string>>();
  for (const [name, values] of pairs) {
    for (const value of [values].flat())
      axes.set(name, (axes.get(name) ?? new Set<string>()).add(show(value)));
  }
  for (const [name, values] of axes) flat.set(`cells.${name}`, [...values]);
  for (const { name, ...stage } of stages ?? []) {
    for (const [key, values] of flatten(stage, top)) flat.set(`stages.${name}.${key}`, values);
  }
  return flat;
}

export function diffSpecs(before: RunSpec, after: RunSpec): Difference[] {
  const [old, now] = [flatten(before), flatten(after)];
  const differences = [...new Set([...old.keys(), ...now.keys()])].flatMap((key): Difference[] => {
    const [from, to] = [old.get(key) ?? [], now.get(key) ?? []];
    if (from.toSorted().join("\n") === to.toSorted().join("\n")) return [];
    const droppedSeeds = isSeed(AXIS.exec(key)?.[1] ?? "") ? from.filter((seed) => !to.includes(seed)) : [];
    return [
      {
        key,
        from: from.join(", ") || null,
        to: to.join(", ") || null,
        isVariable: isVariable(key),
        droppedSeeds,
      },
    ];
  });
  const named = (part: string): boolean => differences.some(({ key }) => key.includes(part));
  const [wholeBefore, wholeAfter] = [wholesOf(before), wholesOf(after)];
  for (const key of ["steps", "cells"] as const) {
    const [from, to] = [wholeBefore[key], wholeAfter[key]];
    const isExplained = named(`${key}.`) || (key === "cells" && (named(".from") || named("samples")));
    if (!isExplained && from !== to) differences.push({ key, from, to, isVariable: true, droppedSeeds: [] });
  }
  return differences;
}

/** The same steps in another order, or the same values in other combinations, differ too. */
export function wholesOf(spec: RunSpec): { steps: string; cells: string } {
  const nameOf = ({ parameters }: PlannedCell): string =>
    Object.entries(parameters)
      .sort()
      .map((pair) => pair.join("="))
      .join(",");
  return {
    steps: stagesOf(spec)
      .flatMap(({ steps }) => Object.keys(steps))
      .join(", "),
    cells: cellsOf(spec).map(nameOf).sort().join("; "),
  };
}
