import { hiddenResults, type RunResults } from "../protocol/run-results.ts";
import type { State } from "./state.ts";
import { ACTIONS_BOT, type Issue, sameActor } from "./timeline.ts";
import { markerIn } from "./whole-markers.ts";

/** The numbers of the newest results, if a job posted them and nobody has touched them since. */
export function jobResults(issue: Issue, state: State): RunResults | null {
  const event = markerIn(issue, state.attempt.results, "results");
  const isTheJobs = event?.origin.edited === "no" && sameActor(event.origin.actor, ACTIONS_BOT);
  return isTheJobs ? hiddenResults(event.marker.body) : null;
}
