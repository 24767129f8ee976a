import { areaY, dot, line } from "@observablehq/plot";
import type { CurvePoint, LineData } from "../../src/dashboard/results/formats.ts";
import { rounded, withSpread } from "../../src/protocol/statistics/rounding.ts";
import { make } from "../dom.ts";
import { type Chart, chart, tickOf } from "./plot.ts";

export const COLOURS = [
  "#4269d0",
  "#e08a00",
  "#e5533d",
  "#2aa89a",
  "#3ca951",
  "#e3689f",
  "#a463f2",
  "#6ea3e8",
  "#9c6b4e",
  "#8a8f99",
];

type Line = Pick<LineData, "label" | "note" | "points" | "isPruned">;

/** The legend gives each line's value: at its end, or where the pointer is. */
export function curveChart(
  metric: string,
  axis: string,
  lines: readonly Line[],
  isLog: boolean,
): HTMLElement {
  const readouts = lines.map(() => make("span", { className: "readout" }));
  const readAt = (x: number | null): void => {
    for (const [at, { points }] of lines.entries()) {
      const [step = 0, mean = 0, sd = null] = (x === null ? points.at(-1) : nearest(points, x)) ?? [];
      readouts[at]?.replaceChildren(`${withSpread({ mean, sd })} at ${axis} ${rounded(step)}`);
    }
  };
  const follow = (svg: Chart): void => {
    const rule = make("div", { className: "rule", hidden: true });
    svg.after(rule);
    const point = (event: Event): void => {
      const left = (event as PointerEvent).clientX - svg.getBoundingClientRect().left;
      rule.hidden = false;
      rule.style.left = `${left}px`;
      readAt(svg.scale("x")?.invert?.(left) ?? null);
    };
    for (const type of ["pointermove", "pointerdown"]) svg.addEventListener(type, point);
    svg.addEventListener("pointerleave", (event) => {
      // A finger leaves as it is lifted, which is when the values can be read.
      if ((event as PointerEvent).pointerType === "touch") return;
      rule.hidden = true;
      readAt(null);
    });
  };
  const marks = lines.flatMap(({ points, isPruned }, at) => {
    const colour = COLOURS[at];
    const edge =
      (sign: number) =>
      ([, mean, sd]: CurvePoint) =>
        isLog && mean + sign * (sd ?? 0) <= 0 ? mean : mean + sign * (sd ?? 0);
    return [
      points.some(([, , sd]) => sd)
        ? areaY(points, {
            x: "0",
            y1: edge(-1),
            y2: edge(1),
            fill: colour,
            fillOpacity: 0.16,
            className: "band",
          })
        : null,
      points.length > 1
        ? line(points, {
            x: "0",
            y: "1",
            stroke: colour,
            strokeWidth: 1.75,
            strokeDasharray: isPruned ? "4 3" : undefined,
          })
        : dot(points, { x: "0", y: "1", fill: colour }),
    ];
  });
  const options = (width: number) => ({
    x: { label: axis, ticks: width / 110, labelArrow: false, tickFormat: tickOf },
    y: {
      label: metric,
      grid: true,
      ticks: 5,
      labelArrow: false,
      ...(isLog ? { type: "log" as const, tickFormat: "~g" } : { nice: true, tickFormat: tickOf }),
    },
    marks,
  });
  const legend = lines.map(({ label, note }, at) => {
    const swatch = make("span", { className: "swatch" });
    swatch.style.background = COLOURS[at] ?? "";
    return make(
      "li",
      {},
      swatch,
      make("span", {}, make("code", {}, label), note && make("span", { className: "aside" }, ` (${note})`)),
      readouts[at],
    );
  });
  readAt(null);
  return make(
    "figure",
    { className: "curves" },
    chart(`${metric} by ${axis}; the values are in the legend`, options, follow),
    make("ul", {}, ...legend),
  );
}

function nearest(points: readonly CurvePoint[], x: number): CurvePoint {
  return points.reduce((best, point) => (Math.abs(point[0] - x) < Math.abs(best[0] - x) ? point : best));
}
