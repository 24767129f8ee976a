import { code } from "../../messages/text/escape.ts";

// Words that are keys in many results files, but in a sentence say nothing about which value is meant.
const FILLER = new Set(
  `a an the of in on at to for by and or with is are was it its as per vs all over from than that this be
  n num count cell group run seed result metric value name data summary overall final best score model
  mean avg average median sd std stdev stddev sem se stderr min max ci`.split(/\s+/),
);

const SYNONYMS = new Map(
  Object.entries({
    acc: "accuracy",
    accurate: "accuracy",
    ppl: "perplexity",
    val: "validation",
    valid: "validation",
    training: "train",
    evaluation: "eval",
    leakage: "leak",
    leaked: "leak",
    α: "alpha",
    ρ: "rho",
    δ: "delta",
    temp: "temperature",
  }),
);

export function stem(word: string): string {
  const lower = word.toLowerCase();
  const single = lower.length > 3 ? lower.replace(/ies$/, "y").replace(/(?<!s)s$/, "") : lower;
  return SYNONYMS.get(single) ?? single;
}

/** A word with the number after it, such as `seed 2`, `seed=2` or `seed2`. */
export function numbered(word: string, value: number): string {
  return `${word}#${value}`;
}

/** The words by which a sentence can refer to `name`. */
export function wordsOf(name: string): string[] {
  const parts = name
    .slice(0, 300)
    .replace(/learning.rate/gi, "lr")
    .replace(/(\p{Ll}{2})(\p{Lu}\p{Ll})/gu, "$1 $2")
    .match(/\p{L}+|\d+(?:\.\d+)?(?:e-?\d+)?/gu);
  let before = "";
  return (parts ?? []).flatMap((part) => {
    if (/^\d/.test(part)) return [numbered(before, Number(part)), numbered("", Number(part))];
    before = stem(part);
    return FILLER.has(before) ? [] : [before];
  });
}

/** The key of a name said whole, whatever its case and punctuation. */
export function wholly(name: string): string {
  return `~${name
    .slice(0, 300)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "")}`;
}

/** The key of a whole name, which is the same after `code()` and `table()` have shown it. */
export function exactly(shown: string): string {
  return `=${shown.replace(/[`\\|\s\uE000]/g, "")}`;
}

export function exactKeyOf(name: string): string {
  return exactly(code(name));
}
