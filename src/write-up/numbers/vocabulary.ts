import { exactly, numbered, stem, wholly, wordsOf } from "./names.ts";
import type { Selection } from "./selection.ts";
import type { Token } from "./tokens.ts";

/** Tells which of a text's words the results know. */
export class Vocabulary {
  private readonly metrics = new Set<string>();
  private readonly fields = new Map<string, Set<string>>();
  private readonly totals = new Set<number>();
  /** Names that begin or are part of another in the same field, as `lora` is of `lora_big`. */
  private readonly ambiguous = new Set<string>();
  /** Short names by their first three letters, to find what an abbreviation stands for. */
  private readonly byStart = new Map<string, string[]>();

  constructor(private readonly all: Selection) {
    const seen = new Set<string>();
    for (const { series, kind, value } of all.values) {
      if (kind === "total") this.totals.add(value);
      if (kind === "setting" || kind === "total" || seen.has(series)) continue;
      seen.add(series);
      for (const word of [...wordsOf(series), ...series.split(/[. ]/).map(wholly)]) this.metrics.add(word);
    }
    const labels = [
      ...new Map(all.values.flatMap(({ labels }) => labels.map((one) => [one.id, one] as const))).values(),
    ].map(({ field, text }) => ({ field, text, words: wordsOf(text) }));
    const uses = new Map<string, number>();
    for (const { field, words } of labels) {
      for (const word of new Set(words))
        uses.set(`${field} ${word}`, (uses.get(`${field} ${word}`) ?? 0) + 1);
    }
    for (const { field, text, words } of labels) {
      this.fields.set(wholly(text), (this.fields.get(wholly(text)) ?? new Set<string>()).add(field));
      const start = text.slice(0, 3).toLowerCase();
      if (text.length < 40) this.byStart.set(start, [...(this.byStart.get(start) ?? []).slice(0, 50), text]);
      const joined = text.split(/[_=,./-]+/).length > 3;
      if (!joined && words.every((word) => uses.get(`${field} ${word}`) !== 1))
        this.ambiguous.add(wholly(text));
    }
  }

  has(word: string): boolean {
    return this.all.has(word);
  }

  /** `L10` is `layer_10`, `Edu-Insec` is `educational-insecure`, and in a column's head `Cos` is `cosines`. */
  private spelledOut(text: string, isHead: boolean): string {
    if (this.all.has(wholly(text))) return text;
    const layer = /^L(\d+)$/.exec(text)?.[1];
    if (layer && this.all.has(`layer#${layer}`)) return `layer_${layer}`;
    const partsOf = (name: string): string[] => name.toLowerCase().split(/[^\p{L}\p{N}]+/u);
    const parts = partsOf(text);
    if (parts.length === 1 && (!isHead || wordsOf(text).every((word) => this.all.has(word)))) return text;
    const meant = (this.byStart.get(text.slice(0, 3).toLowerCase()) ?? []).filter((name) => {
      const own = partsOf(name);
      return (
        (parts.length === 1 || own.length === parts.length) &&
        parts.every((part, at) => part.length > 2 && own[at]?.startsWith(part))
      );
    });
    const [first] = meant;
    if (
      first === undefined ||
      new Set(meant.map((name) => partsOf(name).slice(0, parts.length).join())).size > 1
    )
      return text;
    return parts.length === 1 ? (partsOf(first)[0] ?? text) : first;
  }

  private namesOf(typed: string, isHead: boolean): string[] {
    const text = this.spelledOut(typed, isHead);
    const words = wordsOf(text).filter((word) => this.all.has(word));
    const whole = wholly(text);
    if (words.length === 0 || !this.all.has(whole) || this.ambiguous.has(whole)) return words;
    return [whole];
  }

  /** Two whole names that can fill the same field, such as two methods. */
  areRivals(a: string, b: string): boolean {
    return (
      a !== b && [...(this.fields.get(a) ?? [])].slice(0, 8).some((field) => this.fields.get(b)?.has(field))
    );
  }

  isMetric(word: string): boolean {
    return this.metrics.has(word);
  }

  isTotal(value: number): boolean {
    return this.totals.has(value);
  }

  /** A number is a name where the results pair it with a word beside it, as in `seed 2` or `16 shots`. */
  namesAt(tokens: readonly Token[], index: number, header: readonly Token[] = [], isHead = false): string[] {
    const token = tokens[index];
    if (!token || token.kind === "sign" || token.kind === "issue") return [];
    if (!token.amount) return this.namesOf(token.text, isHead);
    const { value, whole, unit } = token.amount;
    const before = tokens[index - (/^(?:=|:|of)$/.test(tokens[index - 1]?.text ?? "") ? 2 : 1)];
    const after = tokens[index + (tokens[index + 1]?.text === "-" ? 2 : 1)];
    // "2 seeds" counts them, where "16 shots" names a cell.
    const counted = /^(?:seeds|folds)$/i.test(after?.text ?? "");
    // "With dropout 0.1 than with 0.3" names the setting once.
    const elided =
      unit === "" && /^(?:with|for)$/.test(before?.text ?? "")
        ? tokens.slice(Math.max(0, index - 16), index)
        : [];
    const beside = [before, counted ? undefined : after, ...header, ...elided].flatMap((near) =>
      near && !near.amount ? [near.text] : [],
    );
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
