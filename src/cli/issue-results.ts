import { present } from "../dashboard/model/present.ts";
import { CURVE_PROBLEMS, curvesFileOf, tableOfRun } from "../dashboard/model/reports.ts";
import { NO_TABLE } from "../messages/results/result-lines.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { runCurvesSchema } from "../protocol/metrics/curves.ts";
import type { ResultsTable } from "../protocol/results/table.ts";
import { type PlannedQuestion, questionOf } from "../protocol/spec/question.ts";
import { withIssue } from "./open-issue.ts";
import type { RemoteOptions } from "./remote.ts";

export interface IssueResults {
  readonly issue: number;
  readonly table: ResultsTable;
  /** False while the run has not ended, or its files have not passed their check. */
  readonly complete: boolean;
  readonly question: PlannedQuestion | null;
  readonly curves: ReturnType<typeof runCurvesSchema.parse>["cells"];
}

/** An issue's whole table, and its curves if they are asked for. It throws rather than give a part. */
export function readIssueResults(
  target: string,
  options: RemoteOptions & { readonly curves?: boolean },
): Promise<IssueResults> {
  return withIssue(target, options, (opened) =>
    opened.facts.resolve(() => {
      const folded = present(opened);
      const { issue, state } = folded;
      const table = tableOfRun(folded);
      if (table === null)
        throw new Error(
          `Issue ${issue.number} has no table of results from a job. Its status is ${state.status}.`,
        );
      if (typeof table === "string") throw new Error(`${NO_TABLE[table]} ${IN_THE_STORE}`);
      const spec = state.plan?.spec;
      const complete = jobResults(issue, state) !== null && state.attempt.verification?.passed === true;
      const found = { issue: issue.number, table, complete, question: spec ? questionOf(spec) : null };
      if (options.curves && !complete)
        throw new Error("The curves are gathered once the run's files are verified.");
      if (!options.curves || !table.curves) return { ...found, curves: [] };
      const file = curvesFileOf(folded, table);
      if (!file) throw new Error(CURVE_PROBLEMS.gone);
      return { ...found, curves: runCurvesSchema.parse(JSON.parse(file.toString())).cells };
    }),
  );
}

const IN_THE_STORE =
  "The store has it, as table-JOB.json in the issue's folder, which `epm compare` can read.";
