import { exactly, numbered, stem, wordsOf } from "./names.ts";
import type { Selection } from "./selection.ts";
import type { Token } from "./tokens.ts";

/** Tells which of a text's words the results know. */
export class Vocabulary {
  private readonly metrics = new Set<string>();
  private readonly totals = new Set<number>();

  constructor(private readonly all: Selection) {
    const seen = new Set<string>();
    for (const { series, kind, value } of all.values) {
      if (kind === "total") this.totals.add(value);
      if (kind === "setting" || kind === "total" || seen.has(series)) continue;
      seen.add(series);
      for (const word of wordsOf(series)) this.metrics.add(word);
    }
  }

  isMetric(word: string): boolean {
    return this.metrics.has(word);
  }

  isTotal(value: number): boolean {
    return this.totals.has(value);
  }

  /** A number is a name where the results pair it with a word beside it, as in `seed 2` or `16 shots`. */
  namesAt(tokens: readonly Token[], index: number, header: readonly Token[] = []): string[] {
    const token = tokens[index];
    if (!token || token.kind === "sign" || token.kind === "issue") return [];
    if (!token.amount) return wordsOf(token.text).filter((word) => this.all.has(word));
    const { value, whole } = token.amount;
    const before = tokens[index - (/^(?:=|:|of)$/.test(tokens[index - 1]?.text ?? "") ? 2 : 1)];
    const after = tokens[index + (tokens[index + 1]?.text === "-" ? 2 : 1)];
    const beside = [before, after, ...header].flatMap((near) => (near && !near.amount ? [near.text] : []));
    return beside
      .flatMap((text) => {
        const word = stem(
          text
            .slice(-40)
            .replace(/learning.rate/i, "lr")
            .split(/[-_ ]/)
            .at(-1) ?? "",
        );
        const short = whole && /^(?:level|layer|rank|seed)$/.test(word);
        return short ? [word, word.charAt(0)] : word ? [word] : [];
      })
      .map((word) => numbered(word, value))
      .filter((name) => this.all.has(name))
      .slice(0, 1);
  }

  /** For a number that is known to be a setting, where the results call that setting something else. */
  bareName(value: number): string[] {
    return [numbered("", value)].filter((name) => this.all.has(name));
  }

  exactNames(tokens: readonly Token[]): string[] {
    return tokens.flatMap(({ kind, text }) =>
      kind === "code" && this.all.has(exactly(text)) ? [exactly(text)] : [],
    );
  }
}
