import type { RunResults, Spread } from "../../protocol/results/run-results.ts";
import { code, sentence, text } from "../text/escape.ts";
import { count, hours, type Links, paragraphs, table } from "../text/format.ts";

const MOST_COLUMNS = 12;

function figure(value: number): string {
  return Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(6)));
}

function columnsOf(rows: readonly { readonly metrics: object }[]): string[] {
  return [...new Set(rows.flatMap(({ metrics }) => Object.keys(metrics)))];
}

/** A missing value is a dash, and never a zero. */
function metricTable<Value>(
  corner: string,
  rows: readonly { readonly label: string; readonly metrics: Readonly<Record<string, Value>> }[],
  show: (value: Value, row: number) => string,
): string {
  const names = columnsOf(rows).slice(0, MOST_COLUMNS);
  const cells = rows.map(({ label, metrics }, row) => [
    label,
    ...names.map((name) => (Object.hasOwn(metrics, name) ? show(metrics[name] as Value, row) : "—")),
  ]);
  return table([corner, ...names.map((name) => text(name, 100))], cells);
}

export function cellTable({ cells, cellCount }: RunResults, links: Links): string {
  const rows = cells.map((cell) => ({
    ...cell,
    label: code(cell.name, 100) + (!cell.kept ? "" : ` (kept from ${links.commit(cell.commit)})`),
  }));
  const columns = columnsOf(cells).length;
  return paragraphs(
    metricTable("Cell", rows, (value) => (typeof value === "number" ? figure(value) : text(value, 100))),
    columns === 0 && "No cell wrote metrics to `$EPM_OUTPUT_DIR/results.json`.",
    (cells.length < cellCount || columns > MOST_COLUMNS) &&
      `This shows ${count(cells.length, "cell")} and ${count(Math.min(columns, MOST_COLUMNS), "metric")}. The rest are in \`results.json\`.`,
  );
}

/** Null unless some cells differ only in their seed. */
export function seedTable({ groups, groupCount }: RunResults, most = groups.length): string | null {
  if (!groups.some(({ seeds }) => seeds > 1) || columnsOf(groups).length === 0) return null;
  const rows = groups
    .slice(0, most)
    .map((group) => ({ ...group, label: `${code(group.name, 100)}, ${count(group.seeds, "seed")}` }));
  const show = ({ mean, sd, n }: Spread, row: number): string =>
    `${figure(mean)}${sd === null ? "" : ` ± ${Number(sd.toPrecision(2))}`}${n === rows[row]?.seeds ? "" : ` (n = ${n})`}`;
  return paragraphs(
    metricTable("Mean ± standard deviation", rows, show),
    rows.length < groupCount && `This shows ${rows.length} of ${groupCount}.`,
  );
}

/** Stages measure different things, so each has tables of its own. */
export function stageTables(results: RunResults, links: Links): string[] {
  const stages = [...new Set(results.cells.map(({ stage }) => stage))];
  if (stages.every((stage) => stage === undefined))
    return [seedTable(results) ?? "", cellTable(results, links)];
  const tables = stages.flatMap((name) => {
    const cells = results.cells.filter(({ stage }) => stage === name);
    const groups = results.groups.filter(({ stage }) => stage === name);
    const own = { ...results, cells, groups, cellCount: cells.length, groupCount: groups.length };
    return [`### ${code(name ?? "")}`, seedTable(own) ?? "", cellTable(own, links)];
  });
  const isCut = results.cells.length < results.cellCount || results.groups.length < results.groupCount;
  return [...tables, isCut ? "Not every row fits here. The rest are in `results.json`." : ""];
}

export function notRunTable({ notRun, notRunCount }: RunResults): string | null {
  if (notRunCount === 0) return null;
  return paragraphs(
    table(
      ["Cell or stage", "Outcome", "Why"],
      notRun.map(({ name, reason }) => [code(name, 100), "**NOT RUN**", sentence(reason)]),
    ),
    notRun.length < notRunCount && `And ${notRunCount - notRun.length} more, in \`results.json\`.`,
  );
}

export function criteriaTable({ criteria }: RunResults): string | null {
  const rows = criteria.map(({ metric, rule, met, missing, of }) => [
    code(`${metric} ${rule}`),
    met === of && of > 0 ? "met" : "**not met**",
    `${met} of ${count(of, "cell")}${missing > 0 ? `; ${missing} without a value` : ""}`,
  ]);
  return rows.length > 0 ? table(["Criterion", "Outcome", "Met in"], rows) : null;
}

export function hoursLine({ gpuHours: { job, used, approved } }: RunResults): string {
  const share = used > job ? `, ${hours(job)} of them by this job` : "";
  return `**GPU-hours:** ${hours(used)} used of ${hours(approved)} approved${share}.`;
}

export function figureList({ published }: RunResults, links: Links): string[] {
  return (published?.figures ?? []).map(
    (path) =>
      `![${text(path.split("/").slice(2).join("/"), 120)}](${links.rawFile(published?.commit ?? "", path)})`,
  );
}
