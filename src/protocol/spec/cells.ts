export type Parameters = Readonly<Record<string, string>>;
export type CellGrid = Readonly<Record<string, readonly string[]>> | readonly Parameters[];

export interface Cell {
  readonly name: string;
  readonly parameters: Parameters;
}

export const MAX_CELLS = 10_000;

function isList(grid: CellGrid): grid is readonly Parameters[] {
  return Array.isArray(grid);
}

/** Counts without expanding, so a huge product is refused at once. */
export function countCells(grid: CellGrid): number {
  return isList(grid) ? grid.length : Object.values(grid).reduce((count, values) => count * values.length, 1);
}

export function expandCells(grid: CellGrid): Cell[] {
  const all = isList(grid)
    ? grid
    : Object.entries(grid).reduce<Parameters[]>(
        (partial, [key, values]) =>
          partial.flatMap((cell) => values.map((value) => ({ ...cell, [key]: value }))),
        [{}],
      );
  return all.map((parameters) => ({ name: cellName(parameters), parameters }));
}

function cellName(parameters: Parameters): string {
  const pairs = Object.entries(parameters).map(([key, value]) => `${key}=${value}`);
  return pairs.join(",") || "default";
}

export function variableOf(parameter: string): string {
  return `EPM_CELL_${parameter.toUpperCase().replaceAll("-", "_")}`;
}
