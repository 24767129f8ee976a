import { asCsv, cellRows } from "../../messages/results/csv.ts";
import { tableOf, tableOrWhyNot } from "../model/cells.ts";
import { comparedOf } from "../model/compared.ts";
import { type IssueView, perTask } from "../model/issue-view.ts";
import type { Site } from "../site.ts";
import { cellsData } from "./cells-data.ts";
import { curveLines, curveList, linesOfStages } from "./curves-data.ts";
import { curveFile } from "./formats.ts";

const cellsScript = perTask((task) => asScript(cellsData(task)));

/** The files that go with a task's page, by name. Each is made only when it is asked for. */
export function dataFile(site: Site, task: IssueView, name: string): string | null {
  const table = name === "cells.csv" && tableOf(task);
  if (table) return `${asCsv(cellRows(table))}\n`;
  if (name === "cells.js") return cellsScript(task);
  if (name === "compared.js") return asScript(comparedOf(site, task));
  if (name === "curves.js") return asScript(curveList(task));
  const [, metric, file] = /^curves-(\d{1,6})-(\d{1,6})\.js$/.exec(name) ?? [];
  return metric ? asScript(curveLines(task, Number(metric), Number(file))) : null;
}

export function dataNames(task: IssueView): string[] {
  const lines = linesOfStages(task).flatMap(({ sources }) => [...sources.keys()]);
  const curves = curveList(task).metrics.flatMap((_, metric) => [
    ...new Set(lines.map((line) => curveFile(metric, line))),
  ]);
  return tableOrWhyNot(task) ? ["cells.js", "cells.csv", "curves.js", ...curves] : [];
}

/** A page that is opened from a file cannot fetch, but it can load a script. */
function asScript(data: unknown): string {
  // JSON is parsed faster than script. Only its strings can hold what would end the template.
  const json = JSON.stringify(data).replace(/[`$]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  return `document.currentScript.data=JSON.parse(String.raw\`${json}\`);\n`;
}
