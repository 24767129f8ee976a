import type { MarkerEvent } from "../../pipeline/events.ts";
import type { Folded } from "../../pipeline/history/fold.ts";
import { commentsOf, editedByAnother, isEngine } from "../../pipeline/history/timeline.ts";
import { markerAt } from "../../pipeline/history/whole-markers.ts";
import { jobResults } from "../../pipeline/results/job-results.ts";
import { tableSoFar } from "../../pipeline/results/results-so-far.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { type NoTable, pathBeside } from "../../protocol/results/read-results.ts";
import { CURVES_FILE, hashOfTable, type ResultsTable } from "../../protocol/results/table.ts";

// What jobs have reported, as both the dashboard and the command line read it.

const IN_THE_STORE = "Each cell's are in the store, in .epm-curves.json.";
export const CURVE_PROBLEMS = {
  gone: `The results branch does not have the curves that the job wrote. ${IN_THE_STORE}`,
  tooMany: `The run has too many curves to gather them all. ${IN_THE_STORE}`,
};

/** What a job last said of itself. */
export function progressOf({ issue, policy }: Folded, job: Job): MarkerEvent | null {
  return (
    commentsOf(issue)
      .filter((one) => isEngine(one.actor, policy.app) && !editedByAnother(one) && one.body.includes(job.id))
      .map((comment) => markerAt(issue, comment, "progress"))
      .findLast((event) => event?.marker.attributes.job === job.id) ?? null
  );
}

/** The run's table, or until it has one, that of its jobs' last reports. */
export function tableOfRun({ issue, state, policy }: Folded): ResultsTable | NoTable | null {
  return jobResults(issue, state, policy.facts)?.table() ?? tableSoFar(issue, state);
}

/** The run's file of curves, if the results branch has the one that `table` pins. */
export function curvesFileOf({ issue, state, policy }: Folded, table: ResultsTable): Buffer | null {
  const published = jobResults(issue, state)?.published;
  const file = published && policy.facts.file(published.commit, pathBeside(published, CURVES_FILE));
  return file && hashOfTable(file) === table.curves?.sha256 ? file : null;
}
