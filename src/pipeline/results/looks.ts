import { lookOf, postHocOf, questionOf } from "../../protocol/spec/question.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import type { PostHoc } from "../../protocol/statistics/comparison.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { State } from "../state/state.ts";
import { specToRun } from "../state/state-queries.ts";

/** Values are on the issue. With `stage`, only up to that one: what a pilot shows may still shape the question. */
export function noteLook(state: State, stage?: string): void {
  const spec = specToRun(state);
  if (!spec || state.run.firstLook) return;
  const names = stagesOf(spec).map(({ name }) => name);
  const compared = questionOf(spec)?.stage ?? names.at(-1) ?? "";
  if (stage === undefined || names.indexOf(stage) >= names.indexOf(compared))
    state.run.firstLook = lookOf(spec, state.run, state.cleared?.commit ?? null);
}

/** How the comparison will be labelled if this spec is approved. */
export function plannedPostHoc(
  { run, completedSpec }: State,
  spec: RunSpec,
  commit: string | null,
): PostHoc[] {
  const series = run.series + Number(completedSpec === digest(spec));
  return postHocOf(run.firstLook, lookOf(spec, { ...run, series }, commit));
}
