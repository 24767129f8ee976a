import type { Claim } from "./claims.ts";
import type { Selection } from "./selection.ts";
import type { Label, Value } from "./values.ts";

const FAR = Number.POSITIVE_INFINITY;
/** The first tier of names that may be about another number of the sentence. */
const OTHER_CLAUSES = 2;
const MOST_WORDS = 40;

/** Which of the results' labels the words around a number name, and how near to it. */
export class Naming {
  private readonly tierOf = new Map<string, number>();
  /** Labels that are named beyond doubt: whole, or by a word that no rival has. */
  private readonly clear = new Map<Label, { tier: number; word: string }>();

  constructor(
    private readonly claim: Pick<Claim, "names" | "isTight" | "isCrowded">,
    private readonly all: Selection,
  ) {
    for (const [tier, words] of claim.names.entries())
      for (const word of words)
        if (!this.tierOf.has(word) && this.tierOf.size < MOST_WORDS) this.tierOf.set(word, tier);
    for (const [word, tier] of this.tierOf) {
      const labels = all.labelsWith(word);
      const perField = new Map<string, number>();
      for (const { field } of labels) perField.set(field, (perField.get(field) ?? 0) + 1);
      all.meter.spent += labels.length / 8;
      for (const label of labels.filter(({ field }) => perField.get(field) === 1)) {
        const own = label.words.filter((part) => !/^[~=#]/.test(part));
        const isMostlySaid = 2 * own.filter((part) => this.tierOf.has(part)).length >= own.length;
        if (!this.clear.has(label) && (word.startsWith("~") || isMostlySaid))
          this.clear.set(label, { tier, word });
      }
    }
  }

  isClear(label: Label): boolean {
    return this.clear.has(label);
  }

  isNamed(label: Label): boolean {
    return this.mention(label) < FAR;
  }

  /** The text names another cell or metric in the place of one of this value's labels. */
  rulesOut(value: Value): boolean {
    const agreed = value.labels.filter((label) => this.clear.has(label));
    for (const [rival, { tier, word }] of this.clear) {
      const own = value.labels.find(({ field }) => field === rival.field);
      if (!own || value.labels.includes(rival) || (tier >= OTHER_CLAUSES && this.claim.isCrowded)) continue;
      const mentioned = this.mention(own);
      if (mentioned <= tier || (mentioned < FAR && !this.claim.isTight)) continue;
      if (this.hasTwin(value, own, rival, word, agreed)) return true;
    }
    return this.isBuried(value);
  }

  private mention(label: Label): number {
    const isShared = (word: string): boolean =>
      [...this.clear.keys()].some(
        (other) => other !== label && other.field === label.field && other.words.includes(word),
      );
    return (
      this.clear.get(label)?.tier ??
      Math.min(
        ...label.words.map((word) =>
          this.tierOf.has(word) && !isShared(word) ? (this.tierOf.get(word) ?? FAR) : FAR,
        ),
      )
    );
  }

  /** A rival counts only if the results have the like of this value for it. */
  private hasTwin(value: Value, own: Label, rival: Label, word: string, agreed: readonly Label[]): boolean {
    const others = (own.field === "leaf" ? value.labels : agreed).filter((label) => label !== own);
    const candidates = this.all.with(word);
    this.all.meter.spent += candidates.length / 8;
    return candidates.some(
      (twin) =>
        (own.field === "leaf" || twin.series === value.series) &&
        twin.labels.includes(rival) &&
        others.every((label) => twin.labels.includes(label)),
    );
  }

  /** A cell is named, and this is one of its details, under keys that the text never says. */
  private isBuried({ labels }: Value): boolean {
    const last = labels.findLastIndex((label) => this.isNamed(label));
    const below = labels
      .slice(last + 1)
      .filter(({ field, words }) => /^\d+$/.test(field) && words.length > 2);
    return labels.some((label) => this.clear.has(label)) && below.length >= 2;
  }
}
