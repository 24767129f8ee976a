export const STATUSES = [
  "proposed",
  "gate-pending",
  "planning",
  "plan-pending",
  "approved",
  "implementing",
  "code-reviewing",
  "testing",
  "running",
  "uploading",
  "interpreting",
  "reviewing",
  "awaiting-promotion",
  "blocked",
  "done-experiment",
  "done-impl",
  "archived",
] as const;
export type Status = (typeof STATUSES)[number];

export const ISSUE_TYPES = ["experiment", "infra", "analysis", "survey", "campaign"] as const;
export type IssueType = (typeof ISSUE_TYPES)[number];

export const LOOP_NAMES = ["plan", "code-review", "tests", "interpretation", "final-review"] as const;
export type LoopName = (typeof LOOP_NAMES)[number];

export const FAILURE_CLASSES = ["infra", "code", "data"] as const;
export type FailureClass = (typeof FAILURE_CLASSES)[number];

/** The provider clearly said no, so no machine exists. */
export const RENTAL_REFUSALS = ["no-capacity", "no-balance", "rental-refused"] as const;

/** Why a job ends short of its results, other than a step that failed. */
export const STOP_CAUSES = [
  "preflight",
  "budget",
  "time-limit",
  "runner-stopped",
  "stall",
  "require",
  "upload",
  "cells-lost",
  "not-restarted",
  "allocation-refused",
  "allocation-cancelled",
  ...RENTAL_REFUSALS,
] as const;
export type StopCause = (typeof STOP_CAUSES)[number];

/** Nothing went wrong with the work, so a next job can carry on from such a stop. */
export function isInterruption(cause: string | null | undefined): boolean {
  return ["budget", "time-limit", "runner-stopped", "not-restarted"].includes(cause ?? "");
}

/** Not `launch` and `failure`, which tell every reader of the issue about a GPU run. */
export const AGENT_KINDS = { launch: "agent-launch", failure: "agent-failure" } as const;
export const AGENT_FAILURES = [
  "setup",
  "crashed",
  "time",
  "dollars",
  "invalid",
  "commit",
  "cancelled",
] as const;

export const POD_KINDS = {
  requested: "pod-requested",
  pending: "pod-pending",
  provisioned: "pod-provisioned",
  stopped: "pod-stopped",
  terminated: "pod-terminated",
} as const;
/** The role that proposes a campaign's experiments, and its marker. */
export const NEXT_EXPERIMENTS = "next-experiments";
export const KEEP_LABEL = "keep-running";

export function oneOf<Name extends string>(
  names: readonly Name[],
  text: string | null | undefined,
): Name | null {
  return names.find((name) => name === text) ?? null;
}

export function isFinal(status: Status | null): boolean {
  return status === "done-experiment" || status === "done-impl" || status === "archived";
}

/** The lower-case value of a label such as `Status: Running`, or null if it is of another family. */
export function labelValue(label: string, family: string): string | null {
  const lower = label.toLowerCase();
  return lower.startsWith(`${family}:`) ? lower.slice(family.length + 1).trim() : null;
}

export function isKeepLabel(label: string): boolean {
  return label.toLowerCase() === KEEP_LABEL;
}

export function labelValues(labels: readonly string[], family: string): string[] {
  return labels.flatMap((label) => labelValue(label, family) ?? []);
}

/** Where several status labels are on an issue, the one furthest along. */
export function labelledStatus(labels: readonly string[]): Status | null {
  const values = labelValues(labels, "status");
  return STATUSES.findLast((status) => values.includes(status)) ?? null;
}

export function defaultBranchOf(issue: number): string {
  return `issue-${issue}`;
}

export const CLEAN_RESULT_LABELS = {
  draft: "clean-results:draft",
  published: "clean-results",
  superseded: "clean-results:superseded",
} as const;
export const RESULTS_BRANCH = "epm-results";
/** epm's own checks, and its workflow's jobs, have names that start with this. */
export const CHECK_PREFIX = "epm: ";

export const WORKFLOW_FILE = "epm-run.yml";
export const AGENT_WORKFLOW_FILE = "epm-agent.yml";
export const POD_WORKFLOW_FILE = "epm-pod.yml";
export const REAPER_WORKFLOW_FILE = "epm-reaper.yml";
export const WORKFLOW_FILES = [
  WORKFLOW_FILE,
  AGENT_WORKFLOW_FILE,
  POD_WORKFLOW_FILE,
  REAPER_WORKFLOW_FILE,
] as const;
export type WorkflowFile = (typeof WORKFLOW_FILES)[number];
export const ENGINE_WORKFLOW_FILE = "epm-engine.yml";
const SCHEDULE_WORKFLOW_FILE = "epm-schedule.yml";
export const TIMER_WORKFLOW_FILE = "epm-timer.yml";
/** These are installed only where the host is Actions. */
export const HOST_WORKFLOW_FILES: readonly string[] = [
  ENGINE_WORKFLOW_FILE,
  SCHEDULE_WORKFLOW_FILE,
  TIMER_WORKFLOW_FILE,
];
export const OWN_WORKFLOW_FILES: readonly string[] = [
  ...WORKFLOW_FILES,
  ...HOST_WORKFLOW_FILES,
  "epm-config.yml",
];

/** GitHub may add `@ref` to a run's path. */
export function isOwnWorkflow(path: string): boolean {
  return OWN_WORKFLOW_FILES.some((file) => path.split("@")[0]?.endsWith(`/${file}`));
}

export const CONFIG_PATH = ".github/epm.yml";

export function runName(jobId: string): string {
  return `epm job ${jobId}`;
}

/** A job's id begins with its issue's number. */
export function issueOfRunName(name: string): number | null {
  const match = /^epm job (\d+)-/.exec(name);
  return match ? Number(match[1]) : null;
}
