import type { CurveList, LineData, StageData } from "../../src/dashboard/results/formats.ts";
import { make } from "../dom.ts";
import { COLOURS, curveChart } from "./curve-chart.ts";

type Loader = <Data>(name: string) => Promise<Data>;

/** Gives the function that shows the curves of some rows' arms. */
export function curvesPanel(
  place: HTMLElement,
  stage: StageData,
  list: CurveList,
  data: Loader,
): (indexes: readonly number[]) => void {
  const own = [...list.metrics.entries()].filter(([, { stages }]) => stages.includes(stage.name));
  const isTwice = (name: string): boolean => own.filter(([, { metric }]) => metric === name).length > 1;
  const choice = make(
    "select",
    { ariaLabel: "Metric of the curves" },
    ...own.map(([at, { metric, axis }]) =>
      make("option", { value: String(at) }, isTwice(metric) ? `${metric}, by ${axis}` : metric),
    ),
  );
  const first =
    own.find(([, { metric }]) => metric === stage.lead?.metric) ??
    own.find(([, { metric }]) => /loss/i.test(metric));
  if (first) choice.value = String(first[0]);
  const log = make("input", { type: "checkbox" });
  const drawing = make("div");
  let [rows, draws] = [[] as readonly number[], 0];
  const draw = async (): Promise<void> => {
    const turn = ++draws;
    const { metric = "", axis = "" } = list.metrics[Number(choice.value)] ?? {};
    const lines = linesOf(stage, rows, await data<LineData[]>(`curves-${choice.value}.js`));
    if (turn !== draws) return;
    const drawn = lines.slice(0, COLOURS.length);
    log.disabled = drawn.some(({ points }) => points.some(([, y]) => y <= 0));
    const cut =
      drawn.length < lines.length
        ? ` This shows the table's first ${drawn.length} of ${lines.length.toLocaleString("en-US")}; sort or filter it to see others.`
        : "";
    const caption =
      "Each line is an arm's mean over its finished seeds, in a band of one standard deviation.";
    drawing.replaceChildren(
      ...(drawn.length > 0 ? [curveChart(metric, axis, drawn, log.checked && !log.disabled)] : []),
      make(
        "p",
        { className: "aside" },
        drawn.length > 0 ? caption + cut : "None of these cells has this curve.",
      ),
    );
  };
  const redraw = (): void => void draw().catch((error: Error) => drawing.replaceChildren(error.message));
  choice.onchange = log.onchange = redraw;
  place.hidden = own.length === 0 && !list.problem;
  const controls = own.length > 0 ? [choice, make("label", { className: "switch" }, log, "Log scale")] : [];
  place.replaceChildren(
    make("header", {}, make("h3", {}, "Curves"), ...controls),
    make("p", { className: "problem" }, list.problem),
    drawing,
  );
  return (indexes) => {
    rows = indexes;
    if (own.length > 0) redraw();
  };
}

/** In the order of the rows. */
function linesOf(
  { name, rows }: StageData,
  indexes: readonly number[],
  all: readonly LineData[],
): LineData[] {
  const lines = new Map(
    all.filter(({ stage }) => stage === name).map((line) => [line.cell ?? line.arm, line]),
  );
  const wanted = indexes
    .flatMap((at) => rows[at] ?? [])
    .map(({ name, arm, state }) => (state === "pruned" ? name : (arm ?? -1)));
  return [...new Set(wanted)].flatMap((key) => lines.get(key) ?? []);
}
