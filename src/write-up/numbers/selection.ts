import { COUNT, type Label, type Value } from "./values.ts";

/** Work is counted, so that a hostile text costs a bounded time and always gets the same verdict. */
export interface Meter {
  spent: number;
}

/** Values of one series that a sentence may summarize together. */
export interface Pool {
  readonly series: string;
  readonly values: readonly number[];
  readonly mean: number;
  readonly isFraction: boolean;
}

/** The values that have all of `words` among their names. */
export class Selection {
  private index: Map<string, Value[]> | undefined;
  private pooled: Pool[] | undefined;
  private readonly labels = new Map<string, Label[]>();
  private readonly narrower = new Map<string, Selection>();

  constructor(
    readonly values: readonly Value[],
    readonly meter: Meter,
    readonly words: readonly string[] = [],
  ) {}

  has(word: string): boolean {
    return this.byWord().has(word);
  }

  with(word: string): readonly Value[] {
    return this.byWord().get(word) ?? [];
  }

  labelsWith(word: string): readonly Label[] {
    const labels = this.labels.get(word) ?? [
      ...new Set(
        this.with(word).flatMap((value) => value.labels.filter(({ words }) => words.includes(word))),
      ),
    ];
    this.labels.set(word, labels);
    return labels;
  }

  /** Takes the words in order, passing over any that would leave nothing: those name something else. */
  narrow(words: readonly string[]): Selection {
    this.meter.spent += words.length ** 2;
    let selection: Selection = this;
    for (const [at, word] of words.entries()) {
      selection = selection.having(word);
      // A name with two roles, as a source and as a target, may pick one out only once the other is fixed.
      for (const earlier of words.slice(0, at))
        if (earlier.startsWith("~")) selection = selection.having(earlier);
    }
    return selection;
  }

  /** Each series whole, and split by the labels that were named, so that `lora` is not mixed with `lora_big`. */
  pools(): Pool[] {
    this.pooled ??= this.poolsBy((words) => words.some((word) => this.words.includes(word)));
    return this.pooled;
  }

  poolsBy(splits: (words: readonly string[]) => boolean): Pool[] {
    const pools = new Map<string, { series: string; values: number[]; isFraction: boolean }>();
    for (const { value, labels, series, kind, isFraction = false } of this.values) {
      if (kind !== "plain" && kind !== "mean") continue;
      this.meter.spent += labels.length * 8;
      const parts = labels.filter(({ words }) => splits(words)).map(({ id }) => id);
      for (const key of [kind, ...["", ...parts].map((part) => `${series}\n${part}`)]) {
        if (key === kind && series.endsWith(COUNT)) continue;
        const pool = pools.get(key) ?? {
          series: key === kind ? "" : series,
          values: [],
          isFraction,
        };
        pool.values.push(value);
        pool.isFraction &&= isFraction;
        pools.set(key, pool);
      }
    }
    return [...pools.values()].map((pool) => ({
      ...pool,
      mean: pool.values.reduce((sum, value) => sum + value, 0) / pool.values.length,
    }));
  }

  private having(word: string): Selection {
    const values = this.byWord().get(word);
    if (!values || values.length === this.values.length) return this;
    // A parameter's name, as in "more layers", selects no measurement.
    if (values.every(({ kind }) => kind === "setting")) return this;
    const found = this.narrower.get(word) ?? new Selection(values, this.meter, [...this.words, word]);
    this.narrower.set(word, found);
    return found;
  }

  private byWord(): Map<string, Value[]> {
    if (this.index) return this.index;
    this.index = new Map();
    const uses = new Map<string, number>();
    for (const { labels } of this.values) for (const { id } of labels) uses.set(id, (uses.get(id) ?? 0) + 1);
    for (const value of this.values) {
      for (const { id, words } of value.labels) {
        this.meter.spent += words.length;
        const shared = this.words.length > 0 && uses.get(id) === this.values.length;
        for (const word of words) {
          if (shared && word.startsWith("~")) continue;
          const list = this.index.get(word);
          if (!list) this.index.set(word, [value]);
          else if (list.at(-1) !== value) list.push(value);
        }
      }
    }
    return this.index;
  }
}
