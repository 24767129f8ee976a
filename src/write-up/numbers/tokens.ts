import { CODE, type PageLine, REFERENCE } from "../document.ts";

export interface Amount {
  readonly value: number;
  /** Half a unit of the last digit shown. */
  readonly slack: number;
  readonly unit: "" | "%" | "points" | "times";
  readonly whole: boolean;
  readonly signed: boolean;
  /** The 200 of `48/200` or `48 of 200`. */
  readonly outOf: number | null;
}

export interface Token {
  readonly kind: "word" | "code" | "number" | "sign" | "issue";
  readonly text: string;
  readonly line: number;
  readonly amount?: Amount;
  /** It is the value of a reference, which is checked exactly. */
  readonly isReference?: boolean;
}

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?";
const SKIPPED = [
  /\]\([^\s)]{0,4000}|https?:\/\/[^\s)|\uE000]+|<\/?[a-z][^<>\uE000]{0,1000}>|&#?\w{1,8};|\[\^?\d{1,3}\](?!\()/,
  /\b\d{4}[-/]\d\d[-/]\d\d?(?:T[\d:.]{1,16}Z?)?|\b\d\d?\/\d\d?\/(?:19|20)\d\d\b|\b\d\d?:\d\d(?::\d\d)?\b/,
  new RegExp(`\\b\\d\\d? ${MONTH} \\d{4}\\b|\\b${MONTH} \\d\\d?(?:, \\d{4})?\\b(?![.%]\\d?)`),
  /\b\d{1,4}(?:\.\d{1,4}){2,4}\b|§ ?[\w.]{1,12}|\b(?:e\.g|i\.e|et al|cf)\./,
  /(?<![\w.])(?=\d{0,63}[a-f])(?=[a-f]{0,63}\d)[0-9a-f]{7,64}\b/,
];
const DIGITS = "(?:\\d{1,3}(?:,\\d{3}){1,6}(?!\\d)|\\d{1,30})";
const TOKEN = new RegExp(
  [
    `(?<skipped>${SKIPPED.map(({ source }) => source).join("|")})`,
    "(?<issue>#\\d+)",
    `(?<number>(?:(?<![\\p{L}\\d%)]\\uE001?)[-+−])?(?:${DIGITS}(?:\\.\\d{1,30})?|(?<!\\w)\\.\\d{1,30})(?:[eE][-+−]?\\d{1,3})?)` +
      `(?:(?: ?/ ?| (?:out )?of (?:the )?)(?<outOf>${DIGITS})(?![\\d%/]|\\.\\d))?` +
      "(?<unit> ?(?:(?:percentage[ -])?points?\\b|pp\\b|pts?\\b|%|per ?cent\\b|×|times\\b)|x\\b|-fold\\b|-point\\b|m?s\\b)?(?![\\p{L}\\d_]|\\.\\d)",
    "(?<word>[\\p{L}\\d](?:[\\p{L}\\d_]|[-@](?=[\\p{L}\\d])|\\.(?=\\d)){0,200})",
    `(?<sign>vs\\.|\\+/-|->|[<>]=|\\\\\\||[^\\s*_\\\\"'“”’])`,
  ].join("|"),
  "gu",
);

/** Words keep their digits, so that `Qwen2.5-7B` and `H100` are never numbers. */
export function tokenize({ prose, spans, number: line }: PageLine): Token[] {
  if (prose === "") return [];
  const text = prose
    .replace(/^[\s>#]*(?:[-*+]\s|\d{1,3}(?:\.\d{1,2})*[.)]\s)?/, (start) =>
      /#\d/.test(prose.slice(0, start.length + 1)) ? start : "",
    )
    .replace(/\bvs\./g, "vs")
    .replace(/learning.rate/gi, "lr")
    .replace(/(\d) ?[×x] ?10\^\(?([-−]?\d{1,3})\)?/g, "$1e$2")
    .replaceAll("*", "");
  let [span, isReference] = [0, false];
  return [...text.matchAll(TOKEN)].flatMap(({ 0: match, groups = {} }): Token[] => {
    if (groups.skipped) return [];
    if (match === REFERENCE) {
      isReference = !isReference;
      return [];
    }
    if (groups.number) return [{ kind: "number", text: match, line, amount: amountOf(groups), isReference }];
    if (match !== CODE)
      return [{ kind: groups.issue ? "issue" : groups.word ? "word" : "sign", text: match, line }];
    const content = spans[span++] ?? "";
    const [only] = content.length < 40 ? content.matchAll(TOKEN) : [];
    const amount = only?.[0] === content && only.groups?.number ? amountOf(only.groups) : undefined;
    return [{ kind: "code", text: content, line, amount }];
  });
}

function amountOf({ number = "", outOf, unit = "" }: Record<string, string | undefined>): Amount {
  const plain = number.replaceAll(",", "").replaceAll("−", "-");
  const [mantissa = "", exponent = "0"] = plain.split(/e/i);
  const decimals = mantissa.split(".")[1]?.length ?? 0;
  const relative = /×|x|times|fold/.test(unit) ? "times" : /%|cent\b/.test(unit) ? "%" : null;
  return {
    value: Number(plain),
    slack: 0.5 * 10 ** (Number(exponent) - decimals),
    unit: relative ?? (unit.includes("p") ? "points" : ""),
    whole: /^\d+$/.test(plain),
    signed: /^[-+]/.test(plain),
    outOf: outOf ? Number(outOf.replaceAll(",", "")) : null,
  };
}
