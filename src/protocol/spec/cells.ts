export type Parameters = Readonly<Record<string, string>>;
/** One value, or several, for each parameter. */
export type Grid = Readonly<Record<string, string | readonly string[]>>;
export type CellGrid = Grid | readonly Grid[];

export interface Cell {
  readonly name: string;
  readonly parameters: Parameters;
}

export const MAX_CELLS = 10_000;

export function gridsOf(cells: CellGrid): readonly Grid[] {
  return [cells].flat();
}

/** Counts without expanding, so a huge product is refused at once. */
export function countCells(cells: CellGrid): number {
  const sizeOf = (grid: Grid): number =>
    Object.values(grid).reduce((count, values) => count * [values].flat().length, 1);
  return gridsOf(cells).reduce((sum, grid) => sum + sizeOf(grid), 0);
}

export function combinationsOf(cells: CellGrid): Parameters[] {
  return gridsOf(cells).flatMap((grid) =>
    Object.entries(grid).reduce<Parameters[]>(
      (partial, [key, values]) =>
        partial.flatMap((cell) => [values].flat().map((value) => ({ ...cell, [key]: value }))),
      [{}],
    ),
  );
}

/** Whether a cell has one of the given values for every parameter that `part` names. */
function matcherOfPart(part: Grid): (parameters: Parameters) => boolean {
  const wanted = Object.entries(part).map(([name, values]) => ({
    name,
    values: new Set<string | undefined>([values].flat()),
  }));
  return (parameters) => wanted.every(({ name, values }) => values.has(parameters[name]));
}

export function withoutExcluded(cells: CellGrid, exclude: readonly Grid[] = []): CellGrid {
  if (exclude.length === 0) return cells;
  const matchers = exclude.map(matcherOfPart);
  return combinationsOf(cells).filter((cell) => !matchers.some((matches) => matches(cell)));
}

export function cellName(parameters: Parameters, ifNone = "default"): string {
  const pairs = Object.entries(parameters).map(([key, value]) => `${key}=${value}`);
  return pairs.join(",") || ifNone;
}

export function pick(parameters: Parameters, isWanted: (name: string) => boolean): Parameters {
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => isWanted(name)));
}

/** The same for the same parameters in any order. It is for comparing, and is never stored. */
export function keyOf(parameters: Parameters, isWanted: (name: string) => boolean = () => true): string {
  const names = Object.keys(parameters).filter(isWanted).sort();
  return JSON.stringify(names.map((name) => [name, parameters[name]]));
}

/** A leading `+` or `++` tells Hydra to add the key, and means nothing elsewhere. */
export function withoutPlus(parameter: string): string {
  return parameter.replace(/^\++/, "");
}

export function variableOf(parameter: string): string {
  return `EPM_CELL_${withoutPlus(parameter).toUpperCase().replace(/[-.]/g, "_")}`;
}
