import { dot, type Markish, pointer, ruleX, ruleY, tip } from "@observablehq/plot";
import type { ColumnData, StageData } from "../../src/dashboard/results/formats.ts";
import { momentsOf } from "../../src/protocol/statistics/moments.ts";
import { withSpread } from "../../src/protocol/statistics/rounding.ts";
import { make } from "../dom.ts";
import { shown } from "./cell-table.ts";
import { chart, tickOf } from "./plot.ts";

const MOST_CATEGORIES = 40;
/** Values that span this factor were surely meant on a log scale. */
const LOG_SPAN = 30;

interface Spot {
  /** One of the rows that it stands for, which has its parameters. */
  readonly row: number;
  readonly mean: number;
  readonly sd: number | null;
  readonly kind: "best" | "whole" | "partial" | "pruned";
  readonly text: string;
}

/** Gives the function that plots a metric against each parameter, for the arms of some rows. */
export function sweepPanel(place: HTMLElement, stage: StageData): (indexes: readonly number[]) => void {
  const parameters = stage.columns.filter(({ kind, isConstant }) => kind === "parameter" && !isConstant);
  const metrics = stage.columns.filter(
    ({ kind, isNumeric, isConstant }) => kind === "metric" && isNumeric && !isConstant,
  );
  const choice = make(
    "select",
    { ariaLabel: "Metric to plot" },
    ...metrics.map(({ name }) => make("option", { selected: name === stage.lead?.metric }, name)),
  );
  const plots = make("div", { className: "figures" });
  const caption =
    "A dot is an arm's mean, with one standard deviation over its seeds. A ring is an arm that lost seeds, and a cross is a pruned cell's last value.";
  let rows: readonly number[] = [];
  const draw = (): void => {
    const metric = metrics[choice.selectedIndex];
    const spots = metric ? spotsOf(stage, rows, metric) : [];
    plots.replaceChildren(
      ...(metric && spots.length > 0
        ? parameters.map((parameter) => plotOf(parameter, metric.name, spots))
        : []),
    );
  };
  choice.onchange = draw;
  place.hidden = parameters.length === 0 || metrics.length === 0;
  place.replaceChildren(
    make("header", {}, make("h3", {}, "By parameter"), choice),
    plots,
    make("p", { className: "aside" }, caption),
  );
  return (indexes) => {
    rows = indexes;
    draw();
  };
}

/** A filter picks arms, and never seeds of one, so a mean is always the one that the results state. */
function spotsOf(
  { rows, arms, best }: StageData,
  indexes: readonly number[],
  { name, values }: ColumnData,
): Spot[] {
  const members = arms.map((): number[] => []);
  for (const [at, { arm }] of rows.entries()) members[arm ?? -1]?.push(at);
  const means = [...new Set(indexes.flatMap((at) => rows[at]?.arm ?? []))].flatMap((arm): Spot[] => {
    const own = members[arm] ?? [];
    const finite = own.map((at) => values[at]).filter((value) => typeof value === "number");
    if (finite.length === 0) return [];
    const moments = momentsOf(finite);
    const kind = finite.length < own.length ? "partial" : best?.arms.includes(arm) ? "best" : "whole";
    return [
      {
        row: own[0] ?? 0,
        ...moments,
        kind,
        text: `${arms[arm]}\n${withSpread(moments)}, ${finite.length} of ${own.length} seeds`,
      },
    ];
  });
  const pruned = indexes.flatMap((row): Spot[] => {
    const { last, name: cell } = rows[row] ?? {};
    if (last?.metric !== name || typeof last.value !== "number") return [];
    return [
      {
        row,
        mean: last.value,
        sd: null,
        kind: "pruned",
        text: `${cell}\npruned at step ${last.step}, with ${shown(last.value)}`,
      },
    ];
  });
  return [...means, ...pruned];
}

function plotOf(
  { name, values, isNumeric, labels = [] }: ColumnData,
  metric: string,
  all: readonly Spot[],
): HTMLElement {
  const spots = all.filter(({ row }) => values[row] !== null);
  const setting = ({ row }: Spot): string | number => (isNumeric ? Number(values[row]) : String(values[row]));
  const settings = [...new Set(spots.map(setting))];
  const caption = make("figcaption", {}, `${metric} by ${name}`);
  if (!isNumeric && settings.length > MOST_CATEGORIES)
    return make(
      "figure",
      {},
      caption,
      make(
        "p",
        { className: "empty" },
        `It has ${settings.length} values. Filter the table down to ${MOST_CATEGORIES} to plot them.`,
      ),
    );
  const [low, high] = [({ mean, sd }: Spot) => mean - (sd ?? 0), ({ mean, sd }: Spot) => mean + (sd ?? 0)];
  // Names are read best one below the other.
  const place = isNumeric ? { x: setting, y: "mean" } : { y: setting, x: "mean" };
  const those = (kind: Spot["kind"]): Spot[] => spots.filter((spot) => spot.kind === kind);
  const spread = spots.filter(({ sd }) => sd);
  const r = spots.length > 300 ? 1.75 : 3.5;
  const marks = (): Markish[] => [
    isNumeric
      ? ruleX(spread, { x: setting, y1: low, y2: high, className: "faint" })
      : ruleY(spread, { y: setting, x1: low, x2: high, className: "faint" }),
    dot(those("pruned"), { ...place, r, symbol: "times" }),
    dot(those("partial"), { ...place, r }),
    dot(those("whole"), { ...place, r, fill: "currentColor", fillOpacity: 0.75, className: "strong" }),
    dot(those("best"), { ...place, r: 5, fill: "currentColor", className: "winner" }),
    tip(spots, pointer({ ...place, title: "text", lineWidth: 24, className: "tip" })),
  ];
  const scale = { label: null, grid: true, nice: true, ticks: 4, inset: 8, tickFormat: tickOf };
  const label = new Map(labels);
  const numbers = settings.map(Number).sort((a, b) => a - b);
  const [least = 0, most = 0] = [numbers[0], numbers.at(-1)];
  const isLog = least > 0 && most / least >= LOG_SPAN;
  const powers = isLog
    ? Array.from({ length: 61 }, (_, at) => Number(`1e${at - 30}`)).filter(
        (power) => power >= least && power <= most,
      )
    : [];
  const ticks = numbers.length <= 5 ? numbers : powers.length > 1 ? powers : 5;
  const longest = Math.max(...settings.map((value) => label.get(String(value))?.length ?? 0));
  const axes = isNumeric
    ? {
        x: {
          type: isLog ? ("log" as const) : ("linear" as const),
          label: isLog ? `${name} (log scale)` : name,
          labelArrow: false,
          inset: 12,
          ticks,
          tickFormat: tickOf,
        },
        y: scale,
      }
    : {
        ...{ x: scale, height: 48 + 24 * settings.length, marginLeft: 14 + 6.5 * longest, marginBottom: 24 },
        y: {
          type: "point" as const,
          label: null,
          domain: settings,
          tickSize: 0,
          tickFormat: (value: string) => label.get(value) ?? value,
        },
      };
  return make(
    "figure",
    {},
    caption,
    chart(`${metric} by ${name}; the values are in the table`, () => ({
      ...axes,
      marginTop: 8,
      marks: marks(),
    })),
  );
}
