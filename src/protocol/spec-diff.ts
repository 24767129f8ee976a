import { expandCells } from "./cells.ts";
import { isSeed } from "./run-results.ts";
import type { RunSpec } from "./run-spec.ts";

export interface Difference {
  readonly key: string;
  readonly from: string | null;
  readonly to: string | null;
  /** It can change the numbers, unlike the budget, the deliverables or where the code lives. */
  readonly isVariable: boolean;
  readonly droppedSeeds: readonly string[];
}

const VARIABLES = /^(?:steps|cells|setup|needs|gpus_per_cell)\b/;

/** Every key as a list of values, with one entry for each step, parameter, criterion and variant. */
function flatten({ steps, cells, criteria, variants, ...rest }: RunSpec): Map<string, string[]> {
  const flat = new Map(Object.entries(rest).map(([key, value]) => [key, [value ?? []].flat().map(String)]));
  for (const [name, command] of Object.entries(steps)) flat.set(`steps.${name}`, [command]);
  for (const [name, rule] of Object.entries(criteria ?? {})) flat.set(`criteria.${name}`, [rule]);
  for (const [name, keys] of Object.entries(variants ?? {}))
    flat.set(`variants.${name}`, [JSON.stringify(keys ?? {})]);
  const pairs = Array.isArray(cells) ? cells.flatMap((cell) => Object.entries(cell)) : Object.entries(cells);
  for (const [name, values] of pairs)
    flat.set(`cells.${name}`, [...new Set([flat.get(`cells.${name}`) ?? [], values].flat())]);
  return flat;
}

export function diffSpecs(before: RunSpec, after: RunSpec): Difference[] {
  const [old, now] = [flatten(before), flatten(after)];
  const differences = [...new Set([...old.keys(), ...now.keys()])].flatMap((key): Difference[] => {
    const [from, to] = [old.get(key) ?? [], now.get(key) ?? []];
    if (from.toSorted().join("\n") === to.toSorted().join("\n")) return [];
    const droppedSeeds =
      key.startsWith("cells.") && isSeed(key.slice(6)) ? from.filter((seed) => !to.includes(seed)) : [];
    return [
      {
        key,
        from: from.join(", ") || null,
        to: to.join(", ") || null,
        isVariable: VARIABLES.test(key),
        droppedSeeds,
      },
    ];
  });
  const named = (prefix: string): boolean => differences.some(({ key }) => key.startsWith(prefix));
  const wholes = {
    steps: (spec: RunSpec) => Object.keys(spec.steps).join(", "),
    cells: (spec: RunSpec) =>
      expandCells(spec.cells)
        .map(({ parameters }) =>
          Object.entries(parameters)
            .sort()
            .map((pair) => pair.join("="))
            .join(","),
        )
        .sort()
        .join("; "),
  };
  // The same steps in another order, or the same values in other combinations, differ too.
  for (const [key, show] of Object.entries(wholes)) {
    const [from, to] = [show(before), show(after)];
    if (!named(`${key}.`) && from !== to)
      differences.push({ key, from, to, isVariable: true, droppedSeeds: [] });
  }
  return differences;
}
