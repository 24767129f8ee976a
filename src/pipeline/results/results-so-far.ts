import { readResults } from "../../protocol/results/read-results.ts";
import { hiddenResults } from "../../protocol/results/run-results.ts";
import type { ResultsTable, Row } from "../../protocol/results/table.ts";
import { commentsByActions, type Issue } from "../history/timeline.ts";
import { markerAt } from "../history/whole-markers.ts";
import type { State } from "../state/state.ts";

const PROGRESS: readonly Row["state"][] = ["skipped", "failed", "dropped", "pruned", "finished"];

/** The table of a run that has not ended, from its machines' last reports. Null if they hold none, or only a part. */
export function tableSoFar(issue: Issue, { jobs, run }: State): ResultsTable | null {
  const reported = jobs.slice(run.firstJob).filter((job) => job.reported);
  const last = reported.at(-1);
  const ofLeg = reported.filter(({ leg, course }) => leg === last?.leg && course === last.course);
  const tables = [...new Map(ofLeg.map((job) => [job.machine, job.id])).values()].map((id) =>
    tableOfJob(issue, id),
  );
  if (!tables.every((table) => table !== null)) return null;
  return tables.reduce<ResultsTable | null>((all, table) => {
    const further = (cell: Row, index: number): Row => {
      const other = all?.cells[index] ?? cell;
      return PROGRESS.indexOf(other.state) > PROGRESS.indexOf(cell.state) ? other : cell;
    };
    return { ...table, cells: table.cells.map(further) };
  }, null);
}

function tableOfJob(issue: Issue, job: string): ResultsTable | null {
  for (const comment of commentsByActions(issue)) {
    const event = markerAt(issue, comment, "failure", "step-completed", "results");
    const hidden =
      event?.marker.attributes.job === job &&
      event.origin.edited === "no" &&
      hiddenResults(event.marker.body);
    const table = hidden && readResults(hidden).table();
    if (typeof table === "object" && table) return table;
  }
  return null;
}
