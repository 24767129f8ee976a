import { present } from "../dashboard/model/present.ts";
import { NO_TABLE } from "../messages/results/result-lines.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { tableSoFar } from "../pipeline/results/results-so-far.ts";
import { runCurvesSchema } from "../protocol/metrics/curves.ts";
import { pathBeside } from "../protocol/results/read-results.ts";
import { CURVES_FILE, hashOfTable, type ResultsTable } from "../protocol/results/table.ts";
import { type PlannedQuestion, questionOf } from "../protocol/spec/question.ts";
import { openIssue } from "./open-issue.ts";
import { type RemoteOptions, requireIssue, withRepository } from "./remote.ts";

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
  const { number, repo = options.repo } = requireIssue(target);
  return withRepository({ ...options, repo }, async (repository) => {
    const opened = await openIssue(repository, number);
    const { facts } = opened;
    return facts.resolve(() => {
      const { issue, state } = present(opened);
      const results = jobResults(issue, state, facts);
      const table = results?.table() ?? tableSoFar(issue, state);
      if (table === null)
        throw new Error(`Issue ${number} has no table of results from a job. Its status is ${state.status}.`);
      if (typeof table === "string") throw new Error(`${NO_TABLE[table]} ${IN_THE_STORE}`);
      const spec = state.plan?.spec;
      const complete = results !== null && state.attempt.verification?.passed === true;
      const found = { issue: number, table, complete, question: spec ? questionOf(spec) : null };
      if (options.curves && !complete)
        throw new Error("The curves are gathered once the run's files are verified.");
      if (!options.curves || !table.curves) return { ...found, curves: [] };
      const file =
        results?.published &&
        facts.file(results.published.commit, pathBeside(results.published, CURVES_FILE));
      if (!file || hashOfTable(file) !== table.curves.sha256)
        throw new Error(
          "The results branch does not have the curves that the job wrote. Each cell's are in the store, in .epm-curves.json.",
        );
      return { ...found, curves: runCurvesSchema.parse(JSON.parse(file.toString())).cells };
    });
  });
}

const IN_THE_STORE =
  "The store has it, as table-JOB.json in the issue's folder, which `epm compare` can read.";
