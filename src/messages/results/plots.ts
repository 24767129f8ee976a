import { distinctLabels } from "../../protocol/results/labels.ts";
import type { Overlay } from "../../protocol/results/table.ts";
import type { Answer } from "../../protocol/statistics/answer.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
import { code, fence, logFence } from "../text/escape.ts";
import { bullets, paragraphs, sentences, share } from "../text/format.ts";

const WIDTH = 41;
const MOST_INTERVALS = 20;
const COLOURS = [
  ["🟦", "#3b88c3"],
  ["🟧", "#f4900c"],
  ["🟩", "#78b159"],
  ["🟥", "#dd2e44"],
  ["🟪", "#aa8ed6"],
  ["🟫", "#c1694f"],
] as const;

/** Drawn in text, since Mermaid has no error bars, and an image needs a push that a long job cannot make. */
export function intervalPlot({ arms, verdicts }: Answer): string | null {
  const rows = arms
    .flatMap(({ label, difference, interval, verdict }) =>
      interval && difference !== null ? [{ label, difference, interval, verdict }] : [],
    )
    .slice(0, MOST_INTERVALS);
  const ends = rows.flatMap(({ interval }) => interval);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  if (!Number.isFinite(high - low) || low === high) return null;
  const column = (value: number): number => Math.round(((value - low) / (high - low)) * (WIDTH - 1));
  const short = distinctLabels(
    rows.map(({ label }) => label),
    32,
  );
  const margin = Math.max(...rows.map(({ label }) => short(label).length)) + 2;
  const lines = rows.map(({ label, difference, interval: [from, to], verdict }) => {
    const marks = Array.from({ length: WIDTH }, (_, at) => {
      const isInside = at >= column(from) && at <= column(to);
      if (at === column(difference)) return "●";
      if (at === column(0)) return isInside ? "┼" : "│";
      return isInside ? "─" : " ";
    });
    return `${short(label).padEnd(margin)}${marks.join("")}  ${verdict}`;
  });
  const [left, right] = [low, high].map((end) => rounded(end, high - low)) as [string, string];
  const scale = " ".repeat(margin) + left + right.padStart(Math.max(right.length + 1, WIDTH - left.length));
  const zero = verdicts.baseline > 0 ? "the baseline" : "no difference";
  return logFence([...lines, scale, `● the difference, ─ its 95% interval, │ ${zero}`].join("\n"));
}

/** Mermaid reads no exponents, so very large or small values are drawn in units of a power of ten. */
export function scaled(values: readonly number[]): { scale: (value: number) => number; unit: string } {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const power = largest >= 1e6 || (largest > 1e-300 && largest < 0.01) ? Math.floor(Math.log10(largest)) : 0;
  return {
    scale: (value) => Number((value / 10 ** power).toFixed(5)),
    unit: power === 0 ? "" : ` (x 1e${power})`,
  };
}

/** Names stay outside the chart, where they would be Mermaid source. */
export function curvePlot({ metric, axis, from, to, isCut, arms, armCount }: Overlay): string {
  const all = arms.flatMap(({ values }) => values);
  const { scale, unit } = scaled(all);
  const [low, high] = [scale(Math.min(...all)), scale(Math.max(...all))];
  const palette = COLOURS.slice(0, arms.length).map(([, colour]) => colour);
  const x =
    to - from >= 0.01 && Math.max(-from, to) < 1e15
      ? [from, to].map((end) => Number(end.toFixed(4)))
      : [0, 1];
  const source = [
    `%%{init: {"themeVariables": {"xyChart": {"plotColorPalette": "${palette.join(", ")}"}}}}%%`,
    "xychart-beta",
    `  x-axis "${axis.replace(/[^\w ]/g, " ").slice(-30)}" ${x.join(" --> ")}`,
    `  y-axis "mean${unit}" ${low} --> ${high === low ? low + 1 : high}`,
    ...arms.map(({ values }) => `  line [${values.map(scale).join(", ")}]`),
  ];
  const caption = sentences(
    `The curves of ${code(metric)}, each the mean over an arm's seeds.`,
    arms.length < armCount && `This shows ${share(arms.length, armCount, "arms")}.`,
    isCut && "It covers only the range that every curve has.",
  );
  return paragraphs(
    fence(source.join("\n"), "mermaid"),
    caption,
    bullets(arms.map(({ label }, index) => `${COLOURS[index]?.[0]} ${code(label)}`)),
  );
}
