import { groupBy } from "../text/group-by.ts";
import type { Row } from "./rows.ts";

interface Known {
  /** Columns that are sure to tell arms apart. */
  readonly settings: readonly string[];
  /** Columns that tell one arm's rows apart: the seed and the unit. */
  readonly repeats: readonly string[];
}

/**
 * Finds which of a flat table's columns tell arms apart, or null where that is in doubt. A setting repeats
 * over seeds, and a measurement does so only by chance, so the columns must give arms of equal size, or
 * else each be needed.
 */
export function inferArmColumns(
  rows: readonly Row[],
  others: readonly string[],
  known: Known,
): string[] | null {
  const groupsBy = (names: readonly string[]): Row[][] => [
    ...groupBy(rows, ({ fields }) => JSON.stringify(names.map((name) => fields.get(name)))).values(),
  ];
  const isUnique = (names: readonly string[]): boolean =>
    groupsBy([...names, ...known.repeats]).length === rows.length;
  const counts = new Map(
    others.map((name) => [name, new Set(rows.map(({ fields }) => fields.get(name))).size]),
  );
  const varying = others.filter((name) => (counts.get(name) ?? 0) > 1);
  const hasRepeats = known.repeats.length > 0;
  if (hasRepeats && known.settings.length > 0 && isUnique(known.settings)) return [...known.settings];

  const repeating = varying.filter((name) => (counts.get(name) ?? 0) < rows.length);
  // A column whose values mostly stand alone is a measurement with a few ties.
  const settings = repeating.filter((name) => 2 * (counts.get(name) ?? 0) <= rows.length + 1);
  const isOnlyChoice = varying.length === 1 && known.settings.length === 0;
  const columns = [...known.settings, ...(isOnlyChoice ? varying : settings)];
  if (columns.length === 0 || (hasRepeats && !isUnique(columns))) return null;
  if (columns.length === 1) return hasRepeats || settings.length + known.settings.length > 0 ? columns : null;

  const sizes = new Set(groupsBy(columns).map(({ length }) => length));
  const isNeeded = (name: string): boolean => !isUnique(columns.filter((other) => other !== name));
  const isBalanced = sizes.size === 1 && !sizes.has(1);
  return isBalanced || (hasRepeats && columns.length <= 20 && columns.every(isNeeded)) ? columns : null;
}
