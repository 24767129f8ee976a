import type { Marker } from "../../protocol/comments/markers.ts";
import { type Results, readResults } from "../../protocol/results/read-results.ts";
import { hiddenResults, type RunResults } from "../../protocol/results/run-results.ts";
import { ACTIONS_BOT, commentsByActions, type Issue, sameActor } from "../history/timeline.ts";
import { markerAt, markerIn } from "../history/whole-markers.ts";
import type { Facts } from "../policy.ts";
import type { State } from "../state/state.ts";

const unpacked = new WeakMap<Marker, RunResults | null>();

/**
 * The newest results, if a job posted them and nobody has touched them since. Without `facts`, they
 * are read from the marker alone.
 */
export function jobResults(issue: Issue, state: State, facts?: Pick<Facts, "file">): Results | null {
  const event = markerIn(issue, state.attempt.results, "results");
  if (event?.origin.edited !== "no" || !sameActor(event.origin.actor, ACTIONS_BOT)) return null;
  const hidden = unpacked.get(event.marker) ?? hiddenResults(event.marker.body);
  unpacked.set(event.marker, hidden);
  return hidden && readResults(hidden, (commit, path) => facts?.file(commit, path) ?? null);
}

/** The indexes of the cells whose steps failed in any of `jobs`, as those jobs reported. */
export function failedCellsOf(issue: Issue, jobs: readonly string[]): number[] {
  return commentsByActions(issue).flatMap((comment) => {
    const { job = "", failed } =
      markerAt(issue, comment, "failure", "step-completed")?.marker.attributes ?? {};
    return failed && jobs.includes(job) ? failed.split(".").map(Number) : [];
  });
}
