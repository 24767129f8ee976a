import {
  type CurveList,
  curveFile,
  type LineData,
  type StageData,
} from "../../src/dashboard/results/formats.ts";
import { make, withCode } from "../dom.ts";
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
    const wanted = [...new Set(rows.flatMap((at) => stage.rows[at]?.line ?? []))];
    const loading = wanted.slice(0, COLOURS.length).map(async (line) => {
      const lines = await data<LineData[]>(curveFile(Number(choice.value), line));
      return lines.filter((one) => one.stage === stage.name && one.line === line);
    });
    const drawn = (await Promise.all(loading)).flat();
    if (turn !== draws) return;
    log.disabled = drawn.some(({ points }) => points.some(([, y]) => y <= 0));
    const lacking = loading.length - drawn.length;
    const caption = [
      drawn.length > 0
        ? "Each line is an arm's mean over its finished seeds, in a band of one standard deviation."
        : "There is no curve to show.",
      drawn.some(({ isPruned }) => isPruned) && "A dashed one is a pruned cell.",
      loading.length < wanted.length &&
        `This covers the table's first ${loading.length} of ${wanted.length.toLocaleString("en-US")}; sort or filter it to see others.`,
      lacking > 0 && `This curve is missing for ${lacking} of the ${loading.length}.`,
    ];
    drawing.replaceChildren(
      ...(drawn.length > 0 ? [curveChart(metric, axis, drawn, log.checked && !log.disabled)] : []),
      make("p", { className: "aside" }, caption.filter(Boolean).join(" ")),
    );
  };
  const redraw = (): void => void draw().catch((error: Error) => drawing.replaceChildren(error.message));
  choice.onchange = log.onchange = redraw;
  place.hidden = own.length === 0 && !list.problem;
  const controls = own.length > 0 ? [choice, make("label", { className: "switch" }, log, "Log scale")] : [];
  place.replaceChildren(
    make("header", {}, make("h3", {}, "Curves"), ...controls),
    make("p", { className: "problem" }, ...withCode(list.problem)),
    drawing,
  );
  return (indexes) => {
    rows = indexes;
    if (own.length > 0) redraw();
  };
}
