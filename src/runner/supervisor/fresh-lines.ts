const TIME = /\d{2,4}[-/]\d\d(?:[-/]\d\d)?[ T]?(?=\d\d:)|\b\d\d:\d\d:\d\d(?:[.,]\d+)?|\b[12]\d{9}\.\d+/g;
/** In such a line, a number that changes only counts the tries or the seconds. */
const WAITING =
  /\b(?:re-?tr(?:y|ying|ies)|trying again|attempt \d+|no connection|connection refused|reconnect\w*|waiting|backing off)\b/i;
/** Enough for a whole traceback, which a loop may print at each try. */
const REMEMBERED = 200;

/** Tells a log that moves on from one that repeats itself. */
export class FreshLines {
  private readonly recent = new Set<string>();

  /** Whether any of these, apart from its time, is not among the last few different lines. */
  areIn(lines: readonly string[]): boolean {
    let isFresh = false;
    for (const line of lines.slice(-2 * REMEMBERED).map((whole) => whole.slice(0, 1_000))) {
      const key = WAITING.test(line) ? line.replace(/0x[\da-f]+|[\d.]+/gi, "") : line.replace(TIME, "");
      isFresh ||= !this.recent.has(key);
      this.recent.delete(key);
      this.recent.add(key);
      if (this.recent.size > REMEMBERED) this.recent.delete(this.recent.values().next().value ?? "");
    }
    return isFresh;
  }
}
