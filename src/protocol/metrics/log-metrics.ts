import { RE2JS } from "re2js";
import { failed, type Parsed } from "../text/problems.ts";
import { type Best, Series } from "./series.ts";
import { listed, type Metrics, type MetricValue, metricValue } from "./values.ts";

/** Takes metrics from what a step prints, by a pattern's named groups, in bounded memory. */
export class LogMetrics {
  readonly #pattern: RE2JS;
  readonly #names: readonly string[];
  readonly #series: Series;

  private constructor(pattern: RE2JS, best: Best) {
    this.#pattern = pattern;
    this.#names = Object.keys(pattern.namedGroups());
    this.#series = new Series(best);
  }

  /** RE2 takes time in proportion to the text, so no pattern can hang a job. */
  static of(source: string, best: Best = new Map()): Parsed<LogMetrics> {
    let pattern: RE2JS;
    try {
      pattern = RE2JS.compile(source);
    } catch (error) {
      const fix = "Use RE2's syntax, which is Python's without lookarounds and backreferences.";
      return failed({ line: 1, message: `This pattern cannot be read (${(error as Error).message}).`, fix });
    }
    const reader = new LogMetrics(pattern, best);
    if (reader.#names.length > 0) return { ok: true, value: reader };
    const fix = String.raw`Name each metric, as in accuracy: (?<accuracy>\S+)`;
    return failed({ line: 1, message: "This pattern has no named group.", fix });
  }

  /** One or more whole lines. Colours are ignored, and each redraw of a progress bar is a line. */
  add(lines: string): void {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's escape sequences
    for (const line of lines.replace(/\u001b\[[\d;?]*[a-z]/gi, "").split(/[\r\n]+/)) {
      if (!this.#pattern.test(line)) continue;
      const matcher = this.#pattern.matcher(line);
      while (matcher.find()) {
        const row = new Map<string, MetricValue>();
        for (const name of this.#names) {
          const value = metricValue(matcher.group(name));
          if (value !== undefined) row.set(name, value);
        }
        if (row.size > 0) this.#series.add(row);
      }
    }
  }

  metrics(): Metrics {
    const metrics = this.#series.metrics();
    const unseen = this.#names.filter((name) => !metrics.values.has(name));
    if (unseen.length > 0) metrics.notes.push(`Nothing that the steps printed matches ${listed(unseen)}.`);
    return metrics;
  }
}
