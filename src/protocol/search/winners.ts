import { withoutSeeds } from "../results/arms.ts";
import {
  type CellGrid,
  combinationsOf,
  type Grid,
  gridsOf,
  keyOf,
  type Parameters,
  pick,
} from "../spec/cells.ts";

/** A stage's `from`. */
export interface From {
  readonly stage: string;
  readonly best: number;
  readonly metric: string;
  readonly goal: "max" | "min";
  readonly also?: readonly Parameters[] | undefined;
}

/** For each stage with `from`, the index of one cell of each arm that won, the best first. */
export type Picks = Readonly<Record<string, readonly number[]>>;

/** Stands in a cell for the parameters of a winner that is not known yet. No spec can use a name with a space. */
export const RANK = "best no.";

/** `1e-3` and `0.001` are one setting. `3.1` and `3.10` may be versions. */
function keyOfSetting(parameters: Parameters): string {
  const meaning = (text: string): string =>
    /^-?(?:0\.\d+|[\d.]+e[-+]?\d+)$/i.test(text) && Number(text) ? String(Number(text)) : text;
  return keyOf(Object.fromEntries(Object.entries(parameters).map(([name, text]) => [name, meaning(text)])));
}

export function distinctArms(cells: readonly Parameters[]): Parameters[] {
  return [...new Map(cells.map(withoutSeeds).map((arm) => [keyOf(arm), arm])).values()];
}

/**
 * The cells of a stage with `from`, before the winners are known. A grid that itself sets all that tells the
 * arms apart would be the same cells for each winner, so it is listed once.
 */
export function crossWithRanks({ best, also = [] }: From, source: CellGrid, own: CellGrid): Parameters[] {
  const arms = distinctArms(combinationsOf(source));
  const [first = {}] = arms;
  const names = [...new Set(arms.flatMap(Object.keys))];
  const varied = names.filter((name) => name === RANK || arms.some((arm) => arm[name] !== first[name]));
  const constant = pick(first, (name) => !varied.includes(name));
  const ranks = arms.slice(0, best).map((_, at) => ({ [RANK]: String(at + 1) }));
  const standsAlone = (grid: Grid): boolean => varied.length > 0 && varied.every((name) => name in grid);
  const cells = gridsOf(own).flatMap((grid) => {
    const leads = standsAlone(grid) ? [first] : [...ranks, ...also.map((arm) => ({ ...constant, ...arm }))];
    return leads.flatMap((lead) => combinationsOf(grid).map((cell) => ({ ...lead, ...cell })));
  });
  return [...new Map(cells.map((cell) => [keyOf(cell), cell])).values()];
}

/** Puts each winner in the place of its rank. Null for a rank that none took, and for a cell that is there already. */
export function withWinners(
  cells: readonly Parameters[],
  winners: readonly Parameters[],
): (Parameters | null)[] {
  const seen = new Set(cells.map(keyOfSetting));
  return cells.map(({ [RANK]: rank, ...own }) => {
    if (rank === undefined) return own;
    const winner = winners[Number(rank) - 1];
    const cell = winner && { ...withoutSeeds(winner), ...own };
    if (!cell || seen.has(keyOfSetting(cell))) return null;
    seen.add(keyOfSetting(cell));
    return cell;
  });
}

/** As a marker's attribute, such as `confirm/12.40.3`. */
export function formatPicks(picks: Picks): string {
  return Object.entries(picks)
    .map(([stage, indexes]) => `${stage}/${indexes.join(".")}`)
    .join("/");
}

export function parsePicks(text: string): Record<string, number[]> {
  const found = [...text.matchAll(/([A-Za-z][\w-]{0,39})\/(\d{1,5}(?:\.\d{1,5}){0,99})/g)].slice(0, 20);
  return Object.fromEntries(found.map(([, stage, indexes = ""]) => [stage, indexes.split(".").map(Number)]));
}
