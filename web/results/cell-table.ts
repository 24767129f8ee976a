import type { ColumnData, RowData, StageData, Value } from "../../src/dashboard/results/formats.ts";
import { rounded } from "../../src/protocol/statistics/rounding.ts";
import { make, withCode } from "../dom.ts";
import type { Order } from "./rows.ts";

export function shown(value: Value | undefined): string {
  return typeof value === "number" ? rounded(value) : (value ?? "—");
}

export interface TableOptions {
  readonly stage: StageData;
  readonly indexes: readonly number[];
  readonly order: Order | null;
  readonly hasConstants: boolean;
  hrefOf(row: RowData): string;
  onSort(order: Order): void;
}

export function cellTable({
  stage,
  indexes,
  order,
  hasConstants,
  hrefOf,
  onSort,
}: TableOptions): HTMLTableElement {
  const { rows, best, lead } = stage;
  const isLead = ({ kind, name }: ColumnData): boolean => kind === "metric" && name === lead?.metric;
  // On a phone only the first few columns are in view.
  const columns = stage.columns
    .filter(({ isConstant }) => hasConstants || !isConstant)
    .sort((a, b) => Number(isLead(b)) - Number(isLead(a)));
  const hasStates = hasConstants || rows.some(({ state, note }) => state !== "finished" || note);
  const heading = (name: string, column: number, className: string, startsHigh: boolean): HTMLElement => {
    const isOwn = order?.column === column;
    const onclick = (): void => onSort({ column, isDescending: isOwn ? !order.isDescending : startsHigh });
    const ariaSort = isOwn ? (order.isDescending ? "descending" : "ascending") : null;
    return make(
      "th",
      { scope: "col", className, ariaSort },
      make("button", { type: "button", id: `sort-${column}`, onclick }, name),
    );
  };
  const classOf = ({ kind, isNumeric }: ColumnData): string => `${kind} ${isNumeric ? "amount" : ""}`;
  const head = make(
    "tr",
    {},
    make("th", { scope: "col" }, "Cell"),
    ...columns.map((column) =>
      heading(
        column.name,
        stage.columns.indexOf(column),
        classOf(column),
        column.kind === "metric" && !(isLead(column) && lead?.goal === "min"),
      ),
    ),
    hasStates && heading("State", -1, "", false),
  );
  const body = indexes.map((at) => {
    const row = rows[at] as RowData;
    const isBest = best?.arms.includes(row.arm ?? -1) === true;
    const valueCell = (column: ColumnData): HTMLElement => {
      const last = column.kind === "metric" && row.last?.metric === column.name && row.last;
      const text = last ? `${shown(last.value)} at step ${last.step}` : shown(column.values[at]);
      return make(
        "td",
        { className: `${classOf(column)} ${last ? "last" : ""}`, title: String(column.values[at] ?? "") },
        text,
      );
    };
    const link = make(
      "a",
      { href: hrefOf(row), title: row.name, ariaLabel: `Cell ${at + 1}, ${row.name}` },
      `Cell ${at + 1}`,
    );
    return make(
      "tr",
      { className: isBest ? "best" : "" },
      make(
        "th",
        { scope: "row" },
        link,
        isBest && make("span", { className: "badge good", title: best?.why }, best?.word),
      ),
      ...columns.map(valueCell),
      hasStates &&
        make(
          "td",
          { className: "state" },
          make("span", { className: `badge ${row.state === "failed" ? "bad" : ""}` }, row.state),
          ...withCode(row.note && ` ${row.note}`),
        ),
    );
  });
  return make("table", { className: "list cells" }, make("thead", {}, head), make("tbody", {}, ...body));
}
