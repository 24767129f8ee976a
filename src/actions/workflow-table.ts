import {
  AGENT_WORKFLOW_FILE,
  POD_WORKFLOW_FILE,
  REAPER_WORKFLOW_FILE,
  WORKFLOW_FILE,
  type WorkflowFile,
} from "../protocol/names.ts";

export type Phase =
  | "claim"
  | "run"
  | "finish"
  | "publish"
  | "report"
  | "agent-claim"
  | "brief"
  | "consult"
  | "commit"
  | "answer"
  | "rent"
  | "hold"
  | "release"
  | "reap"
  | "wake";

/** Every value but `phase` is an Actions expression, without its `${{ }}`. */
export interface WorkflowStep {
  readonly phase: Phase;
  readonly if?: string;
  readonly with: Readonly<Record<string, string>>;
}

export interface WorkflowJob {
  /** It has `id-token: write`. */
  readonly hasIdentity?: true;
  readonly if?: string;
  /** The label of the one runner that can take it, if the expression has a value. */
  readonly machine?: string;
  readonly outputs?: Readonly<Record<string, string>>;
  readonly steps: readonly WorkflowStep[];
}

const ON_ISSUE = { token: "github.token", issue: "inputs.issue", job: "inputs.job" };
const WITH_APP = { ...ON_ISSUE, app: "inputs.app" };

type Workflow = Readonly<Record<string, WorkflowJob>>;

const RUN_JOBS: Record<"run" | "report", WorkflowJob> = {
  run: {
    hasIdentity: true,
    outputs: {
      outcome:
        "steps.publish.outputs.outcome || steps.run.outputs.outcome || steps.finish.outputs.outcome || steps.claim.outputs.outcome",
    },
    steps: [
      { phase: "claim", with: WITH_APP },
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

const MACHINE = "needs.rent.outputs.machine";
const EITHER_OUTCOME = "needs.run.outputs.outcome || needs.rent.outputs.outcome";

const POD_JOBS: Workflow = {
  rent: {
    outputs: {
      machine: "steps.rent.outputs.machine",
      ready: "steps.rent.outputs.ready",
      outcome: "steps.rent.outputs.outcome",
    },
    steps: [{ phase: "rent", with: WITH_APP }],
  },
  run: {
    ...RUN_JOBS.run,
    if: "needs.rent.outputs.ready",
    machine: MACHINE,
    steps: [...RUN_JOBS.run.steps, { phase: "hold", if: `always() && ${MACHINE}`, with: WITH_APP }],
  },
  report: {
    if: "always() && needs.run.outputs.outcome || always() && needs.rent.outputs.outcome",
    steps: [{ phase: "report", with: { ...ON_ISSUE, outcome: EITHER_OUTCOME } }],
  },
  release: {
    if: `always() && ${MACHINE}`,
    steps: [
      {
        phase: "release",
        with: { ...WITH_APP, machine: MACHINE, ready: "needs.rent.outputs.ready", outcome: EITHER_OUTCOME },
      },
    ],
  },
};

const REAP: WorkflowJob = { steps: [{ phase: "reap", with: { ...WITH_APP, machine: "inputs.discard" } }] };

const WITH_TICKET = { token: "github.token", ticket: "needs.claim.outputs.ticket" };

const AGENT_JOBS: Workflow = {
  claim: {
    outputs: { ticket: "steps.agent-claim.outputs.ticket" },
    steps: [{ phase: "agent-claim", with: WITH_APP }],
  },
  agent: {
    if: "needs.claim.outputs.ticket",
    outputs: {
      outcome: "steps.consult.outputs.outcome || steps.brief.outputs.outcome",
      changes: "steps.consult.outputs.changes",
    },
    steps: [
      { phase: "brief", with: WITH_TICKET },
      {
        phase: "consult",
        if: "steps.brief.outputs.sitting",
        with: { sitting: "steps.brief.outputs.sitting" },
      },
    ],
  },
  report: {
    if: "always() && needs.agent.outputs.outcome",
    steps: [
      {
        phase: "commit",
        if: "needs.agent.outputs.changes",
        with: {
          ...WITH_TICKET,
          outcome: "needs.agent.outputs.outcome",
          changes: "needs.agent.outputs.changes",
        },
      },
      {
        phase: "answer",
        with: {
          ...WITH_TICKET,
          outcome: "steps.commit.outputs.outcome || needs.agent.outputs.outcome",
          commit: "steps.commit.outputs.commit",
        },
      },
    ],
  },
};

const WAKE: WorkflowJob = {
  if: "always() && inputs.wake",
  steps: [{ phase: "wake", with: { token: "github.token", issue: "inputs.issue" } }],
};

/** Drives the embedded runner. A test holds the files in `.github/workflows` to it. */
export const WORKFLOWS: Readonly<Record<WorkflowFile, Workflow>> = {
  [WORKFLOW_FILE]: { ...RUN_JOBS, wake: WAKE },
  [AGENT_WORKFLOW_FILE]: { ...AGENT_JOBS, wake: WAKE },
  [POD_WORKFLOW_FILE]: { ...POD_JOBS, wake: WAKE },
  [REAPER_WORKFLOW_FILE]: { reap: REAP, wake: WAKE },
};
