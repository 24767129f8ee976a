import type { PostHoc } from "../statistics/comparison.ts";
import { digest } from "../text/digest.ts";
import type { Parameters } from "./cells.ts";
import { combinationsOf, countCells, gridsOf } from "./cells.ts";
import type { RunSpec } from "./run-spec.ts";
import { stagesOf, subjectOf } from "./stages.ts";

/** A spec's `compare`, with the cells that it is about. */
export interface PlannedQuestion {
  readonly metric: string;
  readonly goal: "max" | "min";
  readonly paired?: boolean;
  readonly margin?: number;
  readonly unit?: string;
  /** The stage whose arms are compared. */
  readonly stage: string;
  /** One from elsewhere has `stage` or `issue` among its parameters. */
  readonly baseline?: Parameters;
  readonly baselineStage: string | null;
  readonly baselineIssue: number | null;
}

/** The choice of stage rests on the spec alone, so that no result can sway it. */
export function questionOf(spec: RunSpec): PlannedQuestion | null {
  if (!spec.compare) return null;
  const { baseline, goal = "max", ...rest } = spec.compare;
  const stages = stagesOf(spec);
  const parameters = new Set(stages.flatMap(({ cells }) => gridsOf(cells).flatMap(Object.keys)));
  const [baselineStage = null, issue] = ["stage", "issue"].map((key) =>
    parameters.has(key) ? undefined : baseline?.[key],
  );
  const named = subjectOf(rest.metric, spec.stages?.map(({ name }) => name) ?? []);
  const others = stages.filter(({ name }) => issue !== undefined || name !== baselineStage);
  // A search's winner flatters itself, so the stage that confirms it has the say.
  const confirming = others.findLast(({ from }) => from !== null);
  const largest = (others.length > 0 ? others : stages).reduce((most, one) =>
    countCells(one.cells) >= countCells(most.cells) ? one : most,
  );
  const stage = named.stage ?? (confirming ?? largest).name;
  const isHere = issue === undefined && baselineStage === stage;
  const { stage: _, ...withoutStage } = baseline ?? {};
  const baselineIssue = issue === undefined ? null : Number(issue.replace(/^#/, ""));
  return {
    ...rest,
    metric: named.metric,
    goal,
    stage,
    ...(baseline && { baseline: isHere ? withoutStage : baseline }),
    ...(baselineIssue !== null && { baseline: { ...baseline, issue: String(baselineIssue) } }),
    baselineStage: isHere ? null : baselineStage,
    baselineIssue,
  };
}

/** The parameters of the cells that are compared, as far as this spec holds them. */
export function plannedCells(spec: RunSpec, question: PlannedQuestion): Parameters[] {
  return stagesOf(spec).flatMap(({ name, cells }) => {
    if (name === question.stage) return combinationsOf(cells);
    if (name !== question.baselineStage || question.baselineIssue !== null) return [];
    return combinationsOf(cells).map((parameters) => ({ stage: name, ...parameters }));
  });
}

/** What was asked, and of which cells, when results came in. This is stored in records. */
export interface Look {
  readonly question: string | null;
  readonly cells: string;
  readonly run: string;
}

export function lookOf(
  spec: RunSpec,
  { series, redone }: { readonly series: number; readonly redone: Readonly<Record<string, number>> },
  commit: string | null,
): Look {
  const cells = stagesOf(spec).flatMap(({ name, cells }) =>
    combinationsOf(cells).map((parameters) => JSON.stringify([name, Object.entries(parameters).sort()])),
  );
  const question = questionOf(spec);
  return {
    question: question && digest(question).slice(0, 12),
    cells: digest(cells.sort()).slice(0, 12),
    run: digest([series, redone, commit, spec.setup ?? null, stagesOf(spec).map(({ steps }) => steps)]).slice(
      0,
      12,
    ),
  };
}

/** A test keeps its error rate only at the first look, and only for the question that was fixed before it. */
export function postHocOf(first: Look | null, now: Look): PostHoc[] {
  if (!first) return [];
  const labels: (PostHoc | false)[] = [
    first.question !== now.question && (first.question === null ? "chosen" : "changed"),
    first.cells !== now.cells ? "extended" : first.run !== now.run && "repeated",
  ];
  return labels.filter((label) => label !== false);
}
