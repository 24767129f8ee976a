import type { ColumnData, StageData, Value } from "../../src/dashboard/results/formats.ts";

export interface Order {
  /** An index of the stage's columns, or -1 for the state. */
  readonly column: number;
  readonly isDescending: boolean;
}

const CONDITION = /^(.+?)(<=|>=|!=|<|>|=)(.*)$/;
const WORDS = new Intl.Collator("en", { numeric: true });

function numberIn(value: Value | undefined): number {
  return value === null || value === undefined || value === "" ? Number.NaN : Number(value);
}

function holds(value: Value | undefined, sign: string, wanted: string): boolean {
  const [a, b] = [numberIn(value), numberIn(wanted)];
  const isSame = a === b || String(value ?? "").toLowerCase() === wanted.toLowerCase();
  return { "=": isSame, "!=": !isSame, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[sign] ?? false;
}

/** The indexes of the rows that meet every term: a word of the name or state, or a condition such as `lr<0.01`. */
export function filtered({ rows, columns }: StageData, text: string): { indexes: number[]; problem: string } {
  const problems: string[] = [];
  const terms = text.replace(/\s*(<=|>=|!=|<|>|=)\s*/g, "$1").match(/(?:"[^"]*"|[^\s,"])+/g) ?? [];
  const tests = terms.flatMap((term): ((index: number) => boolean)[] => {
    const plain = term.replaceAll('"', "");
    const [, name, sign = "", wanted = ""] = CONDITION.exec(plain) ?? [];
    if (name === undefined)
      return [(at) => `${rows[at]?.name} ${rows[at]?.state}`.toLowerCase().includes(plain.toLowerCase())];
    if (wanted === "") return [];
    const column =
      columns.find((one) => one.name === name) ??
      columns.find((one) => one.name.toLowerCase() === name.toLowerCase());
    const values = column?.values ?? (name === "state" ? rows.map(({ state }) => state) : null);
    if (!values) problems.push(`There is no column “${name}”, so “${plain}” is ignored.`);
    else if (/[<>]/.test(sign) && Number.isNaN(Number(wanted)))
      problems.push(`“${wanted}” is not a number, so “${plain}” is ignored.`);
    else return [(at) => holds(values[at], sign, wanted)];
    return [];
  });
  return {
    indexes: [...rows.keys()].filter((at) => tests.every((test) => test(at))),
    problem: problems.join(" "),
  };
}

/** What has no value comes last, either way. With no order, the best arm's cells come first. */
export function sorted(
  { rows, columns }: StageData,
  indexes: readonly number[],
  order: Order | null,
): number[] {
  const { values, isNumeric }: Pick<ColumnData, "values" | "isNumeric"> = !order
    ? { values: rows.map(({ arm }) => arm), isNumeric: true }
    : (columns[order.column] ?? { values: rows.map(({ state }) => state), isNumeric: false });
  const numbers = isNumeric ? values.map(numberIn) : [];
  const isMissing = (at: number): boolean => (isNumeric ? Number.isNaN(numbers[at]) : values[at] === null);
  const sign = order?.isDescending ? -1 : 1;
  const compare = (a: number, b: number): number =>
    isNumeric
      ? (numbers[a] ?? 0) - (numbers[b] ?? 0) || 0
      : WORDS.compare(String(values[a]), String(values[b]));
  return [
    ...indexes.filter((at) => !isMissing(at)).sort((a, b) => sign * compare(a, b)),
    ...indexes.filter(isMissing),
  ];
}
