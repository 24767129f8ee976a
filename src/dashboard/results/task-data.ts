import { asCsv, cellRows } from "../../messages/results/csv.ts";
import { tableOf } from "../model/cells.ts";
import { comparedOf } from "../model/compared.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Site } from "../site.ts";
import { cellsData } from "./cells-data.ts";
import { curveLines, curveList } from "./curves-data.ts";

/** The files that go with a task's page, by name. Each is made only when it is asked for. */
export function dataFile(site: Site, task: IssueView, name: string): string | null {
  const table = name === "cells.csv" && tableOf(task);
  if (table && typeof table === "object") return `${asCsv(cellRows(table))}\n`;
  if (name === "cells.js") return asScript(cellsData(task));
  if (name === "compared.js") return asScript(comparedOf(site, task));
  if (name === "curves.js") return asScript(curveList(task));
  const curve = /^curves-(\d{1,6})\.js$/.exec(name)?.[1];
  return curve ? asScript(curveLines(task, Number(curve))) : null;
}

export function dataNames(task: IssueView): string[] {
  const curves = curveList(task).metrics.map((_, index) => `curves-${index}.js`);
  return tableOf(task) ? ["cells.js", "cells.csv", "curves.js", ...curves] : [];
}

/** A page that is opened from a file cannot fetch, but it can load a script. */
function asScript(data: unknown): string {
  return `document.currentScript.data=JSON.parse(${JSON.stringify(JSON.stringify(data))});\n`;
}
