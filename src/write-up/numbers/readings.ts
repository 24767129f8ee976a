import type { Claim } from "./claims.ts";
import type { Selection } from "./selection.ts";
import type { Vocabulary } from "./vocabulary.ts";

export const MAX_NAMES = 16;

/** Each way to take the names: nearer ones bind first, and rivals that are equally near each get a turn. */
export function readingsOf(tiers: Claim["names"], all: Selection): Selection[] {
  const order = [...new Set(tiers.flat())].slice(0, MAX_NAMES);
  const readings = new Set([all.narrow(order)]);
  let nearer: string[] = [];
  for (const tier of tiers) {
    const words = order.filter((word) => tier.includes(word) && !nearer.includes(word));
    for (const word of words) readings.add(all.narrow([...nearer, word, ...order]));
    nearer = [...nearer, ...words];
  }
  return distinct([...readings]);
}

/** The names again, without those that may belong to another number of the sentence. */
export function looserNames({ names, later }: Claim, known: Vocabulary): Claim["names"][] {
  const own = names.slice(0, 2).flat().slice(0, MAX_NAMES);
  const hasRival = (word: string): boolean => own.some((near) => known.areRivals(near, word));
  const without = (from: number, drops: (word: string) => boolean): Claim["names"] =>
    names.map((tier, at) => (at < from ? tier : tier.filter((word) => !drops(word))));
  const looser = [without(3, (word) => later.includes(word)), without(2, hasRival)];
  const shorter = looser.filter((tiers) => tiers.flat().length < names.flat().length);
  // Of two rivals side by side, one may be short for a longer name in another field.
  return own.some(hasRival)
    ? [
        ...shorter,
        ...own
          .filter(hasRival)
          .slice(0, 4)
          .map((rival) =>
            names.slice(0, 2).map((tier) => tier.map((word) => (word === rival ? word.slice(1) : word))),
          ),
      ]
    : shorter;
}

/** Words taken in another order often select the same values. */
export function distinct(selections: readonly Selection[]): Selection[] {
  const same = (a: Selection, b: Selection): boolean =>
    a.values.length === b.values.length &&
    [0, a.values.length >> 1, -1].every((at) => a.values.at(at) === b.values.at(at));
  return selections.filter((one, at) => selections.findIndex((other) => same(one, other)) === at);
}
