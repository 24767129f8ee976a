import type { Passage } from "./passages.ts";
import { isSetting, said } from "./settings.ts";
import type { Amount, Token } from "./tokens.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** A reported number and what its surroundings say that it is. */
export interface Claim {
  readonly token: Token;
  readonly amount: Amount;
  /** Known words, in tiers from the number's own clause outwards. */
  readonly names: readonly (readonly string[])[];
  /** Whole names in code font. */
  readonly exact: readonly string[];
  readonly before: string;
  readonly clause: string;
  readonly sentence: string;
  /** The other numbers of the sentence or row. */
  readonly others: readonly number[];
}

const REACH = 60;
// In the order in which they are believed to divide the words between two numbers.
const DIVIDERS = [
  /^(?:;|while|whereas|but|vs|versus|against|compared|than)$/i,
  /^[,—]$/,
  /^and$/i,
  /^(?:to|from|→|->)$/i,
  /^\($/,
];
const CLAUSE_END = /^(?:[,;:—]|while|whereas|but)$/i;
const UNTRACED = new Set([
  "### Next steps",
  "## Sample outputs",
  "## Source issues",
  "## Artifacts",
  "deviations",
]);
const DESCRIBING = new Set(["### Background", "### Methodology", "## Setup"]);
const CITES = /#\d|\b(?:prior|previous(?:ly)?|earlier|paper|published|literature|expected|predicted)\b/;

export function claimsIn({ tokens, table, outer, section }: Passage, known: Vocabulary): Claim[] {
  if (UNTRACED.has(section ?? "") || !tokens.some(({ amount }) => amount)) return [];
  const header = table?.header ?? [];
  const namesOf = (list: readonly Token[], above: readonly Token[] = []): string[][] =>
    list.map(({ amount }, index) => {
      const names = known.namesAt(list, index, above);
      const bare =
        amount && names.length === 0 && amount.unit === "" && /=/.test(list[index - 1]?.text ?? "");
      return bare && isSetting(list, index, above, known) ? known.bareName(amount.value) : names;
    });
  const names = namesOf(tokens, header);
  const places = tokens.flatMap(({ amount, kind }, index) => {
    if (!amount || !Number.isFinite(amount.value) || names[index]?.length) return [];
    if (kind === "code" && known.exactNames(tokens.slice(index, index + 1)).length > 0) return [];
    return (table?.first && amount.unit === "") || isSetting(tokens, index, header, known) ? [] : [index];
  });
  const row = (table?.row ?? []).filter((cell) => cell.tokens !== tokens);
  const rowTokens = row.flatMap((cell) => cell.tokens.slice(0, 12));
  const rowNames = row.flatMap((cell, column) => {
    const [first] = cell.tokens;
    const found = namesOf(cell.tokens.slice(0, 12), cell.header).flat();
    return column === 0 && found.length === 0 && first?.amount ? known.bareName(first.amount.value) : found;
  });
  const [headerNames, outerNames] = [namesOf(header).flat(), namesOf(outer).flat()];

  return places.flatMap((index, place): Claim[] => {
    const token = tokens[index];
    if (!token?.amount) return [];
    const { amount } = token;
    const [from, to] = [Math.max(0, index - REACH), Math.min(tokens.length, index + REACH)];
    const start = Math.max(from, divide(tokens, places[place - 1], index) ?? 0);
    const end = Math.min(to, divide(tokens, index, places[place + 1]) ?? to);
    const ends = ({ kind, text }: Token): boolean => kind !== "code" && CLAUSE_END.test(text);
    const left = start + tokens.slice(start, index).findLastIndex(ends) + 1;
    const gap = tokens.slice(index, end).findIndex(ends);
    const right = gap < 0 ? end : index + gap;
    const back = (a: number, b: number): string[] => names.slice(a, b).toReversed().flat();
    const on = (a: number, b: number): string[] => names.slice(a, b).flat();
    const own = [...back(left, index), ...on(index, right)];
    const sentence = said([...tokens.slice(from, to), ...header]);
    const clause = said([...tokens.slice(left, right), ...header]);
    const measured = [...own, ...headerNames].some((word) => known.isMetric(word));
    const bare = amount.whole && amount.unit === "" && amount.outOf === null;
    if (bare && (!measured || /^(?:19|20)\d\d$/.test(token.text))) return [];
    if (DESCRIBING.has(section ?? "") && (bare || !measured || CITES.test(sentence))) return [];
    if (/(?:\b(?:in|from|of|by) |\( )#\d|#\d+ (?:s|found|reported|had)\b/.test(clause)) return [];
    const listed = sentence.includes("respectively");
    const inner = listed ? [on(from, to)] : [own, back(start, left), back(from, start), on(right, to)];
    const near = places.slice(Math.max(0, place - 4), place + 5).filter((other) => other !== index);
    return [
      {
        token,
        amount,
        names: [...(table ? [own, headerNames, rowNames] : []), ...inner, outerNames],
        exact: known.exactNames([
          ...tokens.slice(start, end),
          ...header,
          ...(row[0]?.tokens.slice(0, 12) ?? []),
        ]),
        before: said(tokens.slice(Math.max(0, index - 3), index)),
        clause,
        sentence,
        others: [...near.map((other) => tokens[other]), ...rowTokens]
          .flatMap((other) => other?.amount?.value ?? [])
          .slice(0, 12),
      },
    ];
  });
}

/** Where the words about one number end and those about the next begin; null if they share them. */
function divide(
  tokens: readonly Token[],
  first: number | undefined,
  second: number | undefined,
): number | null {
  if (first === undefined || second === undefined) return null;
  const between = tokens.slice(first + 1, second);
  for (const divider of DIVIDERS) {
    const at = between.findIndex(({ kind, text }) => kind !== "code" && divider.test(text));
    // A bracket that holds only a number restates the one before it.
    if (at >= 0 && between[at]?.text !== "(") return first + 1 + at;
    if (at >= 0 && between.length - at > 2) return first + 1 + at;
  }
  return null;
}
