import type { CellsData, CurveList, StageData } from "../../src/dashboard/results/formats.ts";
import { byId, load, make, withCode } from "../dom.ts";
import { cellTable, shown } from "./cell-table.ts";
import { curvesPanel } from "./curves.ts";
import { filtered, type Order, sorted } from "./rows.ts";
import { sweepPanel } from "./sweep-plots.ts";

const PAGE = 25;
const CONSTANTS_NAMED = 8;

/** The table of cells, and the charts that follow it. */
export async function explore(place: HTMLElement): Promise<void> {
  const pathOf = (name: string): string => place.dataset.files?.replace("NAME", name) ?? "";
  const loaded = new Map<string, Promise<unknown>>();
  const data = <Data>(name: string): Promise<Data> => {
    if (!loaded.has(name)) loaded.set(name, load(pathOf(name)));
    return loaded.get(name) as Promise<Data>;
  };
  const { stages, hasCurves, problem } = await data<CellsData>("cells.js");
  if (stages.length === 0)
    return place.replaceChildren(make("p", { className: "empty" }, ...withCode(problem ?? "No cell ran.")));
  const choice = make(
    "select",
    { ariaLabel: "Stage" },
    ...stages.map(({ name }) => make("option", { selected: name === recalled("stage") }, name ?? "")),
  );
  const download = make(
    "a",
    {
      className: "button",
      href: pathOf("cells.csv"),
      download: "",
      title: "Every cell and value, whatever the filter",
    },
    "Download CSV",
  );
  const show = (): void => {
    const stage = stages[choice.selectedIndex] as StageData;
    const panel = (name: string): HTMLElement =>
      make("div", { id: `results-${name}`, className: "panel text" });
    const [table, curves, sweep] = [panel("cells"), panel("curves"), panel("sweep")];
    curves.hidden = true;
    place.replaceChildren(table, curves, sweep);
    const showSweep = sweepPanel(sweep, stage);
    const showCurves = hasCurves
      ? data<CurveList>("curves.js").then((list) => curvesPanel(curves, stage, list, data))
      : null;
    const tools = stages.length > 1 ? [choice, download] : [download];
    tablePanel(table, stage, tools, place.dataset.cells ?? "", (indexes) => {
      showSweep(indexes);
      void showCurves?.then(
        (draw) => draw(indexes),
        (error: Error) => Object.assign(curves, { hidden: false, textContent: error.message }),
      );
    });
  };
  choice.onchange = () => {
    remember({ stage: choice.value, cells: "", sort: "" });
    show();
    choice.focus();
  };
  show();
}

/** In the URL, so that a view can be shared, and is still there on the way back from a cell's page. */
function remember(values: Readonly<Record<string, string>>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values))
    value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

function recalled(name: string): string {
  return new URLSearchParams(location.search).get(name) ?? "";
}

function tablePanel(
  place: HTMLElement,
  stage: StageData,
  tools: readonly HTMLElement[],
  cellPath: string,
  onChange: (indexes: readonly number[]) => void,
): void {
  const { columns, rows, lead, best } = stage;
  const nameOf = (column: number): string => columns[column]?.name ?? "state";
  const [, sign, name] = /^(-?)(.+)/.exec(recalled("sort")) ?? [];
  const recalledColumn = columns.findIndex((column) => column.name === name);
  let order: Order | null =
    recalledColumn >= 0 || name === "state" ? { column: recalledColumn, isDescending: sign === "-" } : null;
  let [indexes, start] = [[] as number[], 0];
  const example = lead ? `, such as ${lead.metric}${lead.goal === "max" ? ">" : "<"}0.5` : "";
  const filter = make("input", {
    type: "search",
    value: recalled("cells"),
    ariaLabel: "Filter the cells",
    placeholder: `Filter${example}`,
  });
  const constants = columns.filter(({ isConstant }) => isConstant);
  const unfolded = make("input", { type: "checkbox" });
  const complaint = make("p", { className: "problem", role: "status" });
  const box = make("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "The cells" });
  const range = make("span", { className: "aside range", role: "status" });
  const turn = (label: string, by: number): HTMLButtonElement =>
    make("button", { type: "button", onclick: () => drawFrom(start + by) }, label);
  const [previous, next] = [turn("Previous", -PAGE), turn("Next", PAGE)];

  function drawFrom(first: number): void {
    start = first;
    const page = indexes.slice(start, start + PAGE);
    const hrefOf = ({ key }: { key: string }): string => cellPath.replace("CELL", key);
    box.replaceChildren(
      cellTable({ stage, indexes: page, order, hasConstants: unfolded.checked, hrefOf, onSort }),
    );
    const [found, whole] = [indexes.length, rows.length].map((amount) => amount.toLocaleString("en-US"));
    const part = indexes.length > PAGE ? `${start + 1} to ${start + page.length} of ` : "";
    range.textContent = `${part}${found} ${indexes.length === 1 ? "cell" : "cells"}${found === whole ? "" : `, filtered from ${whole}`}`;
    previous.hidden = next.hidden = indexes.length <= PAGE;
    [previous.disabled, next.disabled] = [start === 0, start + PAGE >= indexes.length];
  }
  function select(): void {
    const found = filtered(stage, filter.value);
    complaint.textContent = found.problem;
    indexes = sorted(stage, found.indexes, order);
    drawFrom(0);
    onChange(indexes);
  }
  function onSort(wanted: Order): void {
    order = wanted;
    remember({ sort: (wanted.isDescending ? "-" : "") + nameOf(wanted.column) });
    select();
    byId(`sort-${wanted.column}`)?.focus({ preventScroll: true });
  }
  filter.oninput = () => {
    remember({ cells: filter.value });
    select();
  };
  unfolded.onchange = () => drawFrom(start);

  const named = constants
    .slice(0, CONSTANTS_NAMED)
    .map(({ name, values }) => `${name} = ${shown(values.find((value) => value !== null)).slice(0, 60)}`);
  const more = constants.length > named.length ? `, and ${constants.length - named.length} more` : "";
  place.replaceChildren(
    make("header", {}, make("h3", {}, "Cells"), filter, ...tools),
    complaint,
    box,
    make("div", { className: "buttons" }, range, previous, next),
    make(
      "p",
      { className: "aside" },
      best && make("span", { className: "badge good" }, best.word),
      best &&
        ` marks the cells of ${best.arms.length === 1 ? stage.arms[best.arms[0] ?? 0] : `${best.arms.length} arms`}. ${best.why}`,
    ),
    make(
      "p",
      { className: "aside constants", hidden: constants.length === 0 },
      `The same in every cell: ${named.join(", ")}${more}. `,
      make("label", { className: "switch" }, unfolded, "Show as columns"),
    ),
  );
  select();
}
