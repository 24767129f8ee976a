import type { PlannedCell } from "./stages.ts";

export interface Drop {
  readonly cells: string;
  readonly reason: string;
}

/**
 * The cells that a person named: by title, or by parts of one, such as `seed=42`, `sweep/source=chef`
 * or a stage. `unknown` is the first name that matches none.
 */
export function selectCells(
  text: string,
  cells: readonly PlannedCell[],
): { cells: PlannedCell[]; unknown: string | null } {
  const plain = text.replaceAll("`", "").trim();
  const exact = cells.filter(({ title }) => title === plain);
  if (exact.length > 0) return { cells: exact, unknown: null };
  const tests = selectorsIn(plain).map((selector) => ({ selector, matches: matcherOf(selector) }));
  return {
    cells: cells.filter((cell) => tests.some(({ matches }) => matches(cell))),
    unknown: tests.find(({ matches }) => !cells.some(matches))?.selector ?? null,
  };
}

/** The reason for each dropped cell, by its index. */
export function droppedCells(drops: readonly Drop[], cells: readonly PlannedCell[]): Map<number, string> {
  return new Map(
    drops.flatMap((drop) =>
      selectCells(drop.cells, cells).cells.map(({ index }) => [index, drop.reason] as const),
    ),
  );
}

function pairsIn(selector: string): string[][] {
  return selector
    .replace(/^[\w-]+\/(?=.)/, "")
    .split(",")
    .filter(Boolean)
    .map((term) => term.split(/=(.*)/s, 2));
}

/** In `source=chef, seed=42` the comma joins, and in `seed=1, seed=2` it lists. */
function selectorsIn(text: string): string[] {
  const keysIn = (selector: string): string[] =>
    pairsIn(selector).flatMap(([key = "", value]) => (value === undefined ? [] : key));
  const selectors: string[] = [];
  for (const word of text.split(/[;\s]+/).filter(Boolean)) {
    const last = selectors.at(-1) ?? "";
    const [before, now] = [keysIn(last), keysIn(word)];
    const isNarrower = before.length > 0 && now.length > 0 && !now.some((key) => before.includes(key));
    if (last.endsWith(",") && isNarrower && !/^[\w-]+\//.test(word)) selectors.splice(-1, 1, last + word);
    else selectors.push(word);
  }
  return selectors.map((selector) => selector.replace(/,$/, ""));
}

function matcherOf(selector: string): (cell: PlannedCell) => boolean {
  const stage = /^([\w-]+)\/./.exec(selector)?.[1];
  const wanted = new Map<string | null, string[]>();
  let key: string | null = null;
  // A value without a key is one more value of the key before it, as in `seed=1,2`.
  for (const [first = "", value] of pairsIn(selector)) {
    if (value !== undefined) key = first;
    wanted.set(key, [...(wanted.get(key) ?? []), value ?? first]);
  }
  return (cell) =>
    wanted.size > 0 &&
    (stage === undefined || stage === cell.stage) &&
    [...wanted].every(([name, values]) => {
      const own =
        name === null ? [cell.stage, cell.name, ...Object.values(cell.parameters)] : [cell.parameters[name]];
      return values.some((value) => own.includes(value));
    });
}
