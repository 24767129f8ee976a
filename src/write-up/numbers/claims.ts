import { divide, endAt, listOf } from "./clauses.ts";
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
  /** Those that come after the number's part of the sentence, and may be about something else. */
  readonly later: readonly string[];
  /** "Up from 0.7" and "0.8 against 0.7" leave out whose number it is. */
  readonly unnamed: boolean;
  readonly rough: boolean;
  /** It follows a `±`. */
  readonly isSpread: boolean;
  readonly before: string;
  readonly after: string;
  readonly clause: string;
  readonly sentence: string;
  /** Its own words are set apart from those of the sentence's other numbers. */
  readonly isTight: boolean;
  /** Its sentence has several other numbers, and is no table row or list. */
  readonly isCrowded: boolean;
  /** In "5.6 points here and 2.6 there", the unit is said once. */
  readonly impliedUnit: Amount["unit"] | undefined;
  /** "An earlier pilot found" gives a number that the results cannot hold. */
  readonly isCited: boolean;
  /** `n` is the 200 of "N=200", and `p` the 0.05 of "p < 0.05". The others are the ends of an interval. */
  readonly role: "n" | "p" | "low" | "high" | null;
  /** The other numbers of the sentence or row. */
  readonly others: readonly number[];
}

const REACH = 60;
const CLAUSE_END = /^(?:[,;:—]|while|whereas|but)$/i;
export const UNTRACED = new Set([
  "### Next steps",
  "## Sample outputs",
  "## Source issues",
  "## Artifacts",
  "deviations",
]);
export const DESCRIBING = new Set(["### Background", "### Methodology", "## Setup"]);
const UNNAMED = /\b(?:from|vs|versus|against|compared (?:with|to))$/;
const CITES = /#\d|\b(?:prior|previous(?:ly)?|earlier|paper|published|literature|expected|predicted)\b/;

export const EARLIER_WORK =
  /\b(?:earlier|previous|prior|original|last|past|preliminary) (?:[\w-]+ )?(?:pilot|run|sweep|stud(?:y|ies)|work|experiment|report|paper|issue|version|attempt|week|month)s?\b|\b(?:paper|literature|et al|previously|published|authors)\b/;

function roleAt(tokens: readonly Token[], index: number): Claim["role"] {
  const before = said(tokens.slice(Math.max(0, index - 2), Math.max(0, index)));
  if (/^n =$/.test(before) && tokens[index]?.amount?.whole) return "n";
  return /^p(?:-value)? [<>≤≥]=?$/.test(before) ? "p" : endAt(tokens, index);
}

export function* claimsIn({ tokens, table, outer, section }: Passage, known: Vocabulary): Generator<Claim> {
  if (UNTRACED.has(section ?? "") || !tokens.some(({ amount }) => amount)) return;
  const header = table?.header ?? [];
  const namesOf = (list: readonly Token[], above: readonly Token[] = []): string[][] =>
    list.map(({ amount }, index) => {
      // The "p" of "p < 0.05" names no other number of its sentence.
      if (list[index + 2]?.amount && roleAt(list, index + 2) === "p") return [];
      const names = known.namesAt(list, index, above, list === header);
      const bare =
        amount &&
        names.length === 0 &&
        amount.unit === "" &&
        /=/.test(list[index - 1]?.text ?? "") &&
        roleAt(list, index) === null;
      return bare && isSetting(list, index, above, known) ? known.bareName(amount.value) : names;
    });
  const names = namesOf(tokens, header);
  const places = tokens.flatMap(({ amount, kind }, index) => {
    if (amount && roleAt(tokens, index) !== null) return [index];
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

  // "N=200" and "p < 0.05" belong to the number before them.
  const isAside = (index: number | undefined): boolean => /^[np]$/.test(roleAt(tokens, index ?? -1) ?? "");
  const cuts = places.map((index, place) =>
    isAside(places[place + 1]) ? null : divide(tokens, index, places[place + 1]),
  );
  // In "a (1) and b (2) on c", what follows the last bracket is about every number.
  const last = places.at(-1) ?? 0;
  const shared = tokens[last + 1]?.text === ")" && tokens[last - 1]?.text === "(" ? last : tokens.length;
  const lists = tokens.some(({ text }) => text === "respectively")
    ? listOf(tokens, names, places.filter((index) => !isAside(index)).length)
    : [];
  const listed = lists.length > 0;

  for (const [place, index] of places.entries()) {
    const token = tokens[index];
    if (!token?.amount || token.isReference) continue;
    const role = roleAt(tokens, index);
    const { amount } = token;
    const [from, to] = [Math.max(0, index - REACH), Math.min(tokens.length, index + REACH)];
    const start = Math.max(
      from,
      cuts.slice(Math.max(0, place - 8), place).findLast((cut) => cut !== null) ?? 0,
    );
    const end = Math.min(to, cuts.slice(place, place + 8).find((cut) => cut !== null) ?? to);
    const ends = ({ kind, text }: Token): boolean =>
      kind !== "code" && CLAUSE_END.test(text) && (role === null || text !== ",");
    const left = start + tokens.slice(start, index).findLastIndex(ends) + 1;
    const gap = tokens.slice(index, end).findIndex(ends);
    // In "(a 1, b 2) also beat c", the number has its name inside the bracket.
    const closes =
      tokens[index + 1]?.text === ")" &&
      Boolean(names[index - 1]?.length) &&
      !known.isMetric(names[index - 1]?.[0] ?? "");
    const right = closes ? index + 1 : gap < 0 ? end : index + gap;
    const back = (a: number, b: number): string[] => names.slice(a, b).toReversed().flat();
    const on = (a: number, b: number): string[] => names.slice(a, b).flat();
    const own = [...back(left, index), ...on(index, right)];
    const sentence = said([...tokens.slice(from, to), ...header]);
    const clause = said([...tokens.slice(left, right), ...header]);
    const measured = [...own, ...headerNames].some((word) => known.isMetric(word));
    const bare = amount.whole && amount.unit === "" && amount.outOf === null;
    if (bare && role !== "n" && (!measured || /^(?:19|20)\d\d$/.test(token.text))) continue;
    if (DESCRIBING.has(section ?? "") && (bare || !measured || CITES.test(sentence))) continue;
    const isCited =
      /(?:\b(?:in|from|of|by) |\( )#\d|#\d+ (?:s|found|reported|had)\b/.test(clause) ||
      EARLIER_WORK.test(said(tokens.slice(start, end)));
    const before = said(tokens.slice(Math.max(0, index - 3), index));

    // In "74.9% down to 71.6%", the words around are about where it ends.
    const startsChange =
      !table && /^(?:(?:down|up) )?(?:to|→|->) [-+−.\d]/.test(said(tokens.slice(index + 1, index + 4)));
    const earlierUnit = places
      .slice(0, place)
      .map((other) => tokens[other]?.amount?.unit)
      .findLast(Boolean);

    const inner = listed
      ? [lists[place] ?? [], on(from, to).filter((word) => !lists.flat().includes(word))]
      : [own, back(start, left), back(from, start), on(right, to)];
    const near = places.slice(Math.max(0, place - 4), place + 5).filter((other) => other !== index);
    yield {
      token,
      amount,
      names: [...(table ? [own, headerNames, rowNames] : []), ...inner, outerNames],
      exact: known.exactNames([
        ...tokens.slice(start, end),
        ...header,
        ...(row[0]?.tokens.slice(0, 12) ?? []),
      ]),
      rough: /(?:~|≈|about|around|roughly|approximately|nearly|almost)$/.test(before),
      isSpread: /(?:±|\+\/-)$/.test(before),
      after: said(tokens.slice(index + 1, Math.min(right, index + 3))),
      later: listed ? [] : on(end, Math.min(to, shared)),
      unnamed: UNNAMED.test(before) && on(index, right).every((word) => known.isMetric(word)),
      isTight:
        table !== null ||
        listed ||
        !places.some(
          (other) => other !== index && other >= start && other < end && roleAt(tokens, other) === null,
        ),
      isCrowded:
        startsChange ||
        (table === null && !listed && places.filter((other) => roleAt(tokens, other) === null).length > 2),
      impliedUnit: amount.unit === "" && !table ? earlierUnit : undefined,
      isCited,
      role,
      before,
      clause,
      sentence,
      others: [...near.map((other) => tokens[other]), ...rowTokens]
        .flatMap((other) => other?.amount?.value ?? [])
        .slice(0, 12),
    };
  }
}
