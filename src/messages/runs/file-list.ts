import { details, table } from "../text/format.ts";

const COLUMNS = ["File", "Size", "SHA-256"];
const LIST = new RegExp(
  String.raw`^<details>\n<summary>.*</summary>\n\n\| ${COLUMNS.join(" \\| ")} \|\n(?:\|.*\n)*\n</details>$`,
  "m",
);

/** The verified files of a report, folded away. `rows` may be only the first of `fileCount`. */
export function fileList(rows: string[][], fileCount: number): string {
  return details(rows.length < fileCount ? `The first ${rows.length} files` : "Files", table(COLUMNS, rows));
}

/** For a terminal, where nothing folds and the list would push a failure's cause off the screen. */
export function withoutFileList(report: string): string {
  return report.replace(LIST, "(The issue lists them, with their hashes.)");
}
