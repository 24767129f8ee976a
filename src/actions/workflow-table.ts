export type Phase = "claim" | "run" | "finish" | "publish" | "report";

/** Every value but `phase` is an Actions expression, without its `${{ }}`. */
export interface WorkflowStep {
  readonly phase: Phase;
  readonly if?: string;
  readonly with: Readonly<Record<string, string>>;
}

export interface WorkflowJob {
  readonly if?: string;
  readonly outputs?: Readonly<Record<string, string>>;
  readonly steps: readonly WorkflowStep[];
}

const ON_ISSUE = { token: "github.token", issue: "inputs.issue", job: "inputs.job" };

/** Drives the embedded runner. A test holds `.github/workflows/epm-run.yml` to it. */
export const WORKFLOW_JOBS: Readonly<Record<string, WorkflowJob>> = {
  run: {
    outputs: {
      outcome:
        "steps.publish.outputs.outcome || steps.run.outputs.outcome || steps.finish.outputs.outcome || steps.claim.outputs.outcome",
    },
    steps: [
      { phase: "claim", with: { ...ON_ISSUE, app: "inputs.app" } },
      {
        phase: "run",
        if: "steps.claim.outputs.assignment",
        with: { assignment: "steps.claim.outputs.assignment" },
      },
      {
        phase: "finish",
        if: "always() && steps.claim.outputs.assignment && !steps.run.outputs.outcome",
        with: { assignment: "steps.claim.outputs.assignment" },
      },
      {
        phase: "publish",
        if: "steps.run.outputs.outcome",
        with: {
          token: "github.token",
          assignment: "steps.claim.outputs.assignment",
          outcome: "steps.run.outputs.outcome",
        },
      },
    ],
  },
  report: {
    if: "always() && needs.run.outputs.outcome",
    steps: [{ phase: "report", with: { ...ON_ISSUE, outcome: "needs.run.outputs.outcome" } }],
  },
};
