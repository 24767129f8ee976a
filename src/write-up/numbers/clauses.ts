import type { Token } from "./tokens.ts";

// In the order in which they are believed to divide the words between two numbers.
const DIVIDERS = [
  /^(?:;|while|whereas|but|vs|versus|against|compared|than|>|<)$/i,
  /^[,—]$/,
  /^and$/i,
  /^(?:to|from|→|->)$/i,
  /^\($/,
];

/** Which end of an interval the number is, as in `[a, b]` or "CI a to b". */
export function endAt(tokens: readonly Token[], index: number): "low" | "high" | null {
  const text = (at: number): string => tokens[at]?.text.toLowerCase() ?? "";
  const opens = (at: number): boolean => {
    if (!tokens[at]?.amount || !tokens[at + 2]?.amount) return false;
    const isNamed = [1, 2, 3].some((back) => /^(?:ci|interval)$/.test(text(at - back)));
    return (text(at - 1) === "[" && text(at + 3) === "]") || (isNamed && /^(?:,|to|-|–)$/.test(text(at + 1)));
  };
  return opens(index) ? "low" : opens(index - 2) ? "high" : null;
}

/** Where the words about one number end and those about the next begin; null if they share them. */
export function divide(
  tokens: readonly Token[],
  first: number | undefined,
  second: number | undefined,
): number | null {
  if (first === undefined || second === undefined) return null;
  const between = tokens.slice(first + 1, second);
  // The ends of an interval share the words of what it is around.
  if (endAt(tokens, second) !== null) return null;
  for (const divider of DIVIDERS) {
    const at = between.findIndex(({ kind, text }) => kind !== "code" && divider.test(text));
    // A bracket that holds only a number restates the one before it.
    if (at >= 0 && between[at]?.text !== "(") return first + 1 + at;
    if (at >= 0 && between.length - at > 2) return first + 1 + at;
  }
  return null;
}

/** The names of "a, b and c", item by item, if the sentence has such a list of `length` items. */
export function listOf(tokens: readonly Token[], names: readonly string[][], length: number): string[][] {
  let items: string[][] = [];
  let joined = false;
  for (const [index, { text }] of tokens.entries()) {
    const own = names[index] ?? [];
    if (/^(?:,|and|the)$/i.test(text)) joined = true;
    else if (own.length > 0) [items, joined] = [joined ? [...items.slice(-11), own] : [own], false];
    else [items, joined] = [[], false];
    if (
      items.length === length &&
      tokens.slice(Math.max(0, index - 2), index).some((near) => near.text === "and")
    )
      return items;
    if (items.length >= length && length > 1) items = items.slice(1);
  }
  return [];
}
