import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { namesCode, stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Job, State } from "../state/state.ts";

/** A cell counts only if a commit that ran under the present approval made it. */
export function keptCommits({ jobs, run }: State): string[] {
  return [...new Set(jobs.slice(run.firstJob).map(({ commit }) => commit))];
}

/** The jobs whose verified cells a job of one of these commits may keep, oldest first. */
export function jobsToKeepFrom({ jobs, keepFrom }: State, commits: readonly string[]): Job[] {
  return jobs.filter(({ id, commit }) => keepFrom.includes(id) && commits.includes(commit));
}

/** Asking for a finished spec again can only mean running it again, unless the steps' `code` can tell what a new commit changes. */
export function isRepeat({ completedSpec, jobs }: State, spec: RunSpec, commit: string | null): boolean {
  return (
    completedSpec === digest(spec) && !(stagesOf(spec).some(namesCode) && jobs.at(-1)?.commit !== commit)
  );
}

/** A follow-up reuses its parent's cells, unless its spec names other issues, or none. */
export function issuesToReuse({ issue, text }: State, spec: RunSpec): number[] {
  return [...new Set(spec.reuse ?? (text.parent === null ? [] : [text.parent]))].filter(
    (other) => other !== issue,
  );
}
