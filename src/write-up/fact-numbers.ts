import { code, fence } from "../messages/text/escape.ts";
import { bullets, count, paragraphs, table, within } from "../messages/text/format.ts";
import type { Group, RunResults, Spread } from "../protocol/results/run-results.ts";

const MAX_BARS = 12;

function shown(value: number): string {
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e9) return String(value);
  return size >= 1e4 || size < 1e-4 ? value.toExponential(3) : String(Number(value.toPrecision(4)));
}

function withSpread({ mean, sd }: Spread): string {
  return sd === null ? shown(mean) : `${shown(mean)} ± ${shown(sd)}`;
}

function measuredIn(groups: readonly Group[], metric: string): { name: string; spread: Spread }[] {
  return groups.flatMap(({ name, metrics }) => {
    const spread = Object.hasOwn(metrics, metric) ? metrics[metric] : undefined;
    return spread ? [{ name, spread }] : [];
  });
}

export function takeaways(groups: readonly Group[], metrics: readonly string[]): string[] {
  return metrics.flatMap((metric) => {
    const ranked = measuredIn(groups, metric).toSorted((a, b) => b.spread.mean - a.spread.mean);
    const [top, bottom] = [ranked[0], ranked.at(-1)];
    if (!top || !bottom) return [];
    const state = (word: string, { name, spread }: typeof top): string =>
      `${word} ${code(metric)} is ${withSpread(spread)} for ${code(name)}.`;
    if (top === bottom) return [state("The mean", top)];
    if (top.spread.mean === bottom.spread.mean)
      return [`${state("The mean", top)} The other means are equal to it.`];
    return [`${state("The highest mean", top)} ${state("The lowest mean", bottom)}`];
  });
}

export function criterionLine({ metric, rule, met, missing, of }: RunResults["criteria"][number]): string {
  const absent = missing > 0 ? ` It was not reported by ${count(missing, "cell")}.` : "";
  const outcome = met === of ? "met" : "not met";
  return `Criterion ${outcome}: ${code(metric)} ${code(rule)} holds in ${met} of ${of} cells.${absent}`;
}

/** Bars are lettered, because a name inside the chart would be Mermaid source. */
export function chart(groups: readonly Group[], metric: string): string {
  const bars = within(
    4000,
    measuredIn(groups, metric)
      .slice(0, MAX_BARS)
      .map(({ name, spread }, index) => ({
        letter: String.fromCharCode(65 + index),
        name: code(name, 60),
        mean: spread.mean,
      })),
  );
  // Mermaid reads no exponents.
  const largest = Math.max(...bars.map(({ mean }) => Math.abs(mean)));
  const power = largest >= 1e6 || (largest > 1e-300 && largest < 0.01) ? Math.floor(Math.log10(largest)) : 0;
  const heights = bars.map(({ mean }) => Number((mean / 10 ** power).toFixed(5)));
  const [low, high] = [Math.min(0, ...heights), Math.max(0, ...heights)];
  const source = [
    "xychart-beta",
    `  x-axis [${bars.map(({ letter }) => letter).join(", ")}]`,
    `  y-axis "mean${power === 0 ? "" : ` (x 1e${power})`}" ${low} --> ${high === low ? 1 : high}`,
    `  bar [${heights.join(", ")}]`,
  ];
  const cut = bars.length < measuredIn(groups, metric).length ? ", for the first groups only" : "";
  const key = bullets(bars.map(({ letter, name }) => `${letter}: ${name}`));
  return paragraphs(fence(source.join("\n"), "mermaid"), `The mean of ${code(metric)}${cut}.`, key);
}

export function groupTable(
  groups: readonly Group[],
  metrics: readonly string[],
): { text: string; rows: number } {
  const rows = groups.slice(0, 60).map((group) => [
    code(group.name),
    String(group.seeds),
    ...metrics.map((metric) => {
      const [found] = measuredIn([group], metric);
      if (!found) return "none";
      return withSpread(found.spread) + (found.spread.n < group.seeds ? ` (n=${found.spread.n})` : "");
    }),
  ]);
  const kept = within(9000, rows);
  return { text: table(["Group", "Seeds", ...metrics.map((name) => code(name))], kept), rows: kept.length };
}
