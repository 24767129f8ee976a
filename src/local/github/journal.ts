import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

const FORMAT = 1;

type Line = readonly [table: string, key: string, row: unknown];

/**
 * Tables kept in a file of JSON lines: a header, then one line a write. This is a stored format.
 * A write is on disk before its request is answered, so a kill loses nothing that was acknowledged.
 */
export class Journal {
  private readonly tables = new Map<string, Map<string, unknown>>();

  /** Without a file, it lives in memory. */
  constructor(private readonly file: string | null) {
    if (!file) return;
    if (existsSync(file)) this.load(file);
    const lines = [...this.tables].flatMap(([table, rows]) =>
      [...rows].map(([key, row]) => [table, key, row]),
    );
    const text = [{ format: FORMAT }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");
    writeFileSync(`${file}.new`, text, { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  table<Row>(name: string): Table<Row> {
    const rows = this.rowsOf(name) as Map<string, Row>;
    return {
      get: (key) => rows.get(String(key)),
      all: () => [...rows.values()],
      put: (key, row) => {
        if (this.file) appendFileSync(this.file, `${JSON.stringify([name, String(key), row])}\n`);
        rows.set(String(key), row);
        return row;
      },
    };
  }

  private rowsOf(name: string): Map<string, unknown> {
    const rows = this.tables.get(name) ?? new Map<string, unknown>();
    this.tables.set(name, rows);
    return rows;
  }

  private load(file: string): void {
    // What follows the last line break is a write that was cut short, and so never acknowledged.
    const lines = readFileSync(file, "utf8").split("\n").slice(0, -1);
    const [header, ...rest] = lines.map((line, index) => {
      try {
        return JSON.parse(line);
      } catch {
        throw new Error(
          `Line ${index + 1} of ${file} is damaged. Repair or remove that line, or use another --data folder.`,
        );
      }
    });
    if (header?.format !== FORMAT)
      throw new Error(`${file} is not in a format that this version of epm reads. Upgrade epm.`);
    for (const [table, key, row] of rest as Line[]) this.rowsOf(table).set(key, row);
  }
}

export interface Table<Row> {
  get(key: string | number): Row | undefined;
  all(): Row[];
  put(key: string | number, row: Row): Row;
}
