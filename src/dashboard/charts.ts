import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { distinctLabels } from "../protocol/results/labels.ts";
import type { Usage } from "./model/usage.ts";

const WIDTH = 560;
const MOST_POINTS = 500;

interface Node {
  readonly outerHTML: string;
  querySelectorAll(selector: string): Iterable<Node>;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
  remove(): void;
}

const { document } = parseHTML("<html></html>") as unknown as { document: never };

/** Colours come from the page's style sheet, through classes, since the CSP allows no other style. */
function draw(description: string, options: Plot.PlotOptions): string {
  const svg = Plot.plot({
    document,
    className: "chart",
    width: WIDTH,
    marginTop: 28,
    ...options,
  }) as unknown as Node;
  for (const style of svg.querySelectorAll("style")) style.remove();
  for (const part of svg.querySelectorAll("[aria-label]")) part.removeAttribute("aria-label");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", description);
  svg.setAttribute("font-size", "12");
  return svg.outerHTML;
}

/** Draws the Mermaid charts that epm writes: curves, and a bar for each arm. Null for any other. */
export function mermaidChart(block: string): string | null {
  const source = block.replace(/^%%\{.*\n/, "");
  const palette = /^%%\{.*/.exec(block)?.[0].match(/#[\da-f]{6}/g) ?? [];
  if (!/^xychart(?:-beta)?\n/.test(source) || source.length > 20_000) return null;
  const series = [...source.matchAll(/^ *(line|bar) \[(.*)\]$/gm)];
  const [, kind, list = ""] = series[0] ?? [];
  const values = list.split(",").map(Number);
  const lines = series.map(([, , numbers = ""]) => numbers.split(",").map(Number));
  const isDrawable = lines.every((line) => line.length === values.length && line.every(Number.isFinite));
  const most = kind === "line" ? Math.max(1, palette.length) : 1;
  if (lines.length === 0 || lines.length > most || values.length > MOST_POINTS || !isDrawable) return null;
  const y = { label: /^ *y-axis "(.{1,60}?)"/m.exec(source)?.[1] ?? null, grid: true, nice: true, ticks: 5 };
  if (kind === "bar") {
    const names = /^ *x-axis \[(.*)\]$/m.exec(source)?.[1]?.split(",") ?? [];
    const whole = values.map(
      (_, index) => names[index]?.trim().replace(/^"(.*)"$/, "$1") ?? String(index + 1),
    );
    const label = distinctLabels(whole, 12);
    const bars = values.map((value, index) => [index, value]);
    return draw("A bar chart", {
      ...{ height: 200, width: Math.min(WIDTH, 120 + 60 * bars.length), y },
      x: {
        type: "band",
        label: null,
        padding: 0.3,
        tickFormat: (index: number) => label(whole[index] ?? ""),
      },
      marks: [Plot.barY(bars, { x: "0", y: "1", className: "strong" }), Plot.ruleY([0])],
    });
  }
  const [, label = null, first = 1, last = values.length] =
    /^ *x-axis "(.{1,60}?)" (-?[\d.]+) --> (-?[\d.]+)$/m.exec(source) ?? [];
  const stride = (Number(last) - Number(first)) / Math.max(1, values.length - 1);
  const marks = lines.map((line, at) =>
    Plot.line(
      line.map((value, index) => [Number(first) + index * stride, value]),
      { strokeWidth: 2, ...(palette[at] ? { stroke: palette[at] } : { className: "strong" }) },
    ),
  );
  const description =
    lines.length > 1 ? "A curve for each arm" : `A curve from ${values[0]} to ${values.at(-1)}`;
  return draw(description, { height: 200, marginLeft: 48, marginBottom: 36, y, x: { label }, marks });
}

export function weekChart(weeks: readonly (readonly [week: number, usage: Usage])[]): string {
  const rows = weeks.map(([week, usage]) => ({ week: new Date(week).toISOString().slice(5, 10), ...usage }));
  const every = Math.ceil(rows.length / 9);
  const domain = rows.map(({ week }) => week);
  const slack = Math.max(0, (WIDTH - 70 * rows.length - 60) / 2);
  return draw("GPU-hours approved and used in each week; the values are in the table", {
    ...{ height: 200, marginLeft: 48 },
    x: {
      type: "band",
      label: null,
      domain,
      padding: 0.25,
      inset: slack,
      ticks: domain.filter((_, at) => at % every === 0),
    },
    y: { label: "GPU-hours", grid: true, nice: true, ticks: 5 },
    marks: [
      Plot.barY(rows, { x: "week", y: "approved", className: "faint" }),
      Plot.barY(rows, { x: "week", y: "used", className: "strong", insetLeft: 3, insetRight: 3 }),
      Plot.ruleY([0]),
    ],
  });
}
