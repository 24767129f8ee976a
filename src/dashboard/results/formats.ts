// What the server hands to the results script. The browser imports this file, so it imports nothing.

export type Value = number | string | null;

export interface ColumnData {
  readonly name: string;
  readonly kind: "parameter" | "seed" | "metric";
  readonly isNumeric: boolean;
  /** The same in every cell that counts. */
  readonly isConstant: boolean;
  /** One for each row. */
  readonly values: readonly Value[];
  /** For a parameter: a short label for each of its values, no two alike. */
  readonly labels?: readonly (readonly [value: string, label: string])[];
}

export interface RowData {
  readonly name: string;
  /** Stands for `CELL` in the address of its page. */
  readonly key: string;
  /** Only a `finished` cell is in any mean. */
  readonly state: string;
  /** An index of its stage's arms, and null for a cell that is in none. */
  readonly arm: number | null;
  /** Its curves' place in the stage: its arm's, or after those a pruned cell's own. Null if it has none. */
  readonly line: number | null;
  readonly note?: string;
  /** Where a pruned cell had got to. */
  readonly last?: { readonly metric: string; readonly step: number; readonly value: number | string };
}

export interface StageData {
  readonly name: string | null;
  /** The metric that its arms are ranked by. */
  readonly lead: { readonly metric: string; readonly goal: "max" | "min" } | null;
  readonly best: { readonly arms: readonly number[]; readonly word: string; readonly why: string } | null;
  /** Their labels, from the best arm to the worst. */
  readonly arms: readonly string[];
  readonly rows: readonly RowData[];
  readonly columns: readonly ColumnData[];
}

export interface CellsData {
  /** The one to open first leads. */
  readonly stages: readonly StageData[];
  readonly hasCurves: boolean;
  /** Why there are no stages. */
  readonly problem?: string;
}

export interface CurveList {
  /** `curveFile` names the files of each, by its place here. */
  readonly metrics: readonly {
    readonly metric: string;
    readonly axis: string;
    readonly stages: readonly (string | null)[];
  }[];
  readonly problem?: string;
}

export const LINES_OF_A_FILE = 50;

/** A chart shows ten lines, and a sweep can have thousands. */
export function curveFile(metric: number, line: number): string {
  return `curves-${metric}-${Math.floor(line / LINES_OF_A_FILE)}.js`;
}

export type CurvePoint = readonly [x: number, y: number, sd?: number | null];

/** An arm's mean over its finished seeds, or one pruned cell. */
export interface LineData {
  readonly stage: string | null;
  readonly line: number;
  readonly isPruned?: boolean;
  readonly label: string;
  /** What a reader must know of it, such as that it lacks a seed. */
  readonly note: string;
  readonly points: readonly CurvePoint[];
}
