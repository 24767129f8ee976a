import { hiddenResults, type RunResults } from "../../protocol/results/run-results.ts";
import { ACTIONS_BOT, type Issue, sameActor } from "../history/timeline.ts";
import { markerIn } from "../history/whole-markers.ts";
import type { State } from "../state/state.ts";

/** The numbers of the newest results, if a job posted them and nobody has touched them since. */
export function jobResults(issue: Issue, state: State): RunResults | null {
  const event = markerIn(issue, state.attempt.results, "results");
  const isTheJobs = event?.origin.edited === "no" && sameActor(event.origin.actor, ACTIONS_BOT);
  return isTheJobs ? hiddenResults(event.marker.body) : null;
}
