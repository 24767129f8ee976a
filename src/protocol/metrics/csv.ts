import Papa from "papaparse";
import { type MetricValue, metricValue, quoted, Unreadable, uniquelyNamed } from "./values.ts";

export interface CsvRow {
  readonly line: number;
  /** By column, trimmed, with numbers spelled as JSON spells them. Empty fields are absent. */
  readonly fields: ReadonlyMap<string, string>;
}

interface Layout {
  readonly delimiter: string;
  /** The header's place among the rows that are not empty. */
  readonly headerAt: number;
}

const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_ROWS = 30;
const NUMBER_LIKE = /^[-+−]?[.,]?\d[\d.,'’\s]*(?:e[-+]?\d+)?\s?%?$/i;
const COMMA_DECIMAL = /^[-+]?(?:\d*|\d{1,3}(?:[.'’\s]\d{3})+),\d+(?:e[-+]?\d+)?$/i;
const POINT_DECIMAL = /^[-+]?(?:\d*|\d{1,3}(?:[,'’\s]\d{3})+)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
/** 1,234 is a thousand or a little over one, depending on who saved it. */
const EITHER = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
const NO_VALUE = /^(?:#?n\/a|na|null)$/i;

/** Calls `use` with each row of a table, as a script or a spreadsheet saved it. Returns notes. */
export function eachCsvRow(file: string, use: (row: CsvRow) => void): string[] {
  const declared = /^\uFEFF?"?sep=(.)"?[ \t]*(?=[\r\n])/i.exec(file);
  const text = file.slice(declared?.[0].length).replace(/\r\n?/g, "\n");
  const layout = layoutOf(text, declared?.[1] ? [declared[1]] : DELIMITERS);
  const notes = new Set<string>();
  let mark: string | null | undefined;
  const decimalMark = (): string | null => (mark = mark === undefined ? decimalMarkOf(text, layout) : mark);
  let header: readonly string[] = [];
  let names: readonly string[] = [];
  eachRecord(text, layout.delimiter, (cells, index, line) => {
    if (index < layout.headerAt) return void notes.add("The lines above the header are not read.");
    if (index === layout.headerAt) {
      header = cells;
      names = columnNames(cells, line, notes);
      return;
    }
    // A script that appends to its log writes the header again.
    if (cells.every((cell, column) => cell === header[column])) return;
    checkWidth(cells, header, line);
    const fields = new Map<string, string>();
    for (const [column, name] of names.entries()) {
      const cell = cells[column];
      if (!cell || name === "") continue;
      const isPlain = layout.delimiter === "," && !/[,%'’\s−]/.test(cell);
      fields.set(name, isPlain || !NUMBER_LIKE.test(cell) ? cell : respell(cell, decimalMark, line));
      if (cell.endsWith("%") && fields.get(name) !== cell)
        notes.add(`${quoted(name)} has percent signs, and is read as fractions: 91% is 0.91.`);
    }
    use({ line, fields });
  });
  return [...notes];
}

export function csvValue(field: string | undefined): MetricValue | undefined {
  return field === undefined || NO_VALUE.test(field) ? undefined : metricValue(field);
}

function eachRecord(
  text: string,
  delimiter: string,
  use: (cells: string[], index: number, line: number) => void,
): void {
  let [index, line] = [0, 1];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    step: ({ data, errors }) => {
      if (errors.length > 0)
        throw new Unreadable("A quote is not closed, or has text after it.", "Mend this row.", line);
      const cells = data.map((cell) => cell.trim());
      if (cells.some(Boolean)) use(cells, index++, line);
      for (const cell of data) if (cell.includes("\n")) line += cell.split("\n").length - 1;
      line += 1;
    },
  });
}

/**
 * The delimiter is the one that splits most rows alike. The library's own guess is misled by titles and
 * by decimal commas. A title is a row above the header with only one field.
 */
function layoutOf(text: string, delimiters: readonly string[]): Layout {
  const start = text.replace(/^[\s,;]*\n/, "");
  const candidates = delimiters.map((delimiter) => {
    const { data } = Papa.parse<string[]>(start, { delimiter, newline: "\n", preview: SAMPLE_ROWS });
    const rows = data.filter((cells) => cells.some((cell) => cell.trim()));
    const width = commonestWidth(rows);
    const isHeader = (cells: readonly string[]): boolean =>
      cells.length >= width && !cells[0]?.startsWith("# ") && filled(cells) > (width > 2 ? 1 : 0);
    const first = Math.max(0, rows.findIndex(isHeader));
    // In a table of two columns, a spreadsheet pads a title to the full width.
    const isPaddedTitle = (cells: readonly string[]): boolean => width === 2 && !cells[1]?.trim();
    const headerAt =
      first +
      Math.max(
        0,
        rows.slice(first).findIndex((cells) => !isPaddedTitle(cells)),
      );
    const fits = width > 1 && !isData(rows[headerAt] ?? []);
    return { delimiter, headerAt, score: fits ? rows.filter(({ length }) => length === width).length : 0 };
  });
  const [best] = candidates.toSorted((a, b) => b.score - a.score);
  if (best?.score) return best;
  // One column may hold decimal commas. Several, with no header, are refused by `columnNames`.
  return { delimiter: /^[-+.\d]/.test(start) ? "," : (delimiters[0] ?? ","), headerAt: 0 };
}

/** The widest of those that tie, so that a title or a cut row does not decide it. */
function commonestWidth(rows: readonly (readonly string[])[]): number {
  const countOf = (width: number): number => rows.filter(({ length }) => length === width).length;
  const widths = rows.map(({ length }) => length).filter((width) => width > 1);
  return widths.sort((a, b) => countOf(b) - countOf(a) || b - a)[0] ?? 1;
}

function filled(cells: readonly string[]): number {
  return cells.filter((cell) => cell.trim()).length;
}

function isData(cells: readonly string[]): boolean {
  const numbers = cells.map((cell) => cell.trim()).filter((cell) => NUMBER_LIKE.test(cell));
  return numbers.length > 0 && numbers.length === filled(cells);
}

/** A column without a name, such as the index that pandas writes, stays nameless and is not read. */
function columnNames(header: readonly string[], line: number, notes: Set<string>): string[] {
  if (isData(header))
    throw new Unreadable("The table has no header.", "Add a first row that names the columns.", line);
  const unique = uniquelyNamed(
    [...header.entries()].flatMap(([at, name]) => (name ? [[name, at] as const] : [])),
  );
  for (const note of unique.notes) notes.add(note);
  const names = header.map(() => "");
  for (const [name, at] of unique.named) names[at] = name;
  return names;
}

function checkWidth(cells: readonly string[], header: readonly string[], line: number): void {
  const counts = `This row has ${cells.length} fields, and the header has ${header.length}.`;
  if (cells.slice(header.length).some(Boolean))
    throw new Unreadable(counts, "Name every column, and quote any value that holds the separator.", line);
  if (header.slice(cells.length).some(Boolean))
    throw new Unreadable(counts, "If the file was cut short, or this row is not data, remove the row.", line);
}

/** The mark that the file's unambiguous numbers use, or null if they do not tell. */
function decimalMarkOf(text: string, { delimiter, headerAt }: Layout): string | null {
  const marks = new Set<string>();
  eachRecord(text, delimiter, (cells, index) => {
    if (index <= headerAt) return;
    for (const cell of cells.map(bare).filter((one) => !EITHER.test(one))) {
      if (COMMA_DECIMAL.test(cell) && !/^[-+]?[1-9]\d{0,2}(?:,\d{3})+$/.test(cell)) marks.add(",");
      else if (cell.includes(".") && POINT_DECIMAL.test(cell)) marks.add(".");
    }
  });
  if (marks.size === 0 && delimiter !== ";" && !/\d,\d{3}["\t|\n]/.test(`${text}\n`)) return ".";
  return marks.size === 1 ? ([...marks][0] ?? null) : null;
}

function bare(cell: string): string {
  return cell.replace(/\s?%$/, "").replace("−", "-");
}

function respell(cell: string, decimalMark: () => string | null, line: number): string {
  const text = bare(cell);
  let mark: string | null = POINT_DECIMAL.test(text) && !/^[-+]?0,/.test(text) ? "." : ",";
  if (EITHER.test(text)) mark = decimalMark();
  else if (mark === "," && (!COMMA_DECIMAL.test(text) || decimalMark() !== ",")) return cell;
  if (mark === null)
    throw new Unreadable(
      `${cell} could have a decimal mark or a thousands separator.`,
      "Save the file with commas between fields, decimal points and no thousands separators.",
      line,
    );
  const plain = text.replace(mark === "," ? /[.'’\s]/g : /[,'’\s]/g, "").replace(",", ".");
  return cell.endsWith("%") ? String(Number((Number(plain) / 100).toPrecision(15))) : plain;
}
