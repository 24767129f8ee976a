import { fileIssue } from "./memory-issue.ts";

export const RENTED = {
  runners: { cloud: { rent: { provider: "runpod", shape: "one" } } },
  shapes: { one: { gpu: "H100", count: 1, max_usd_per_hour: 3 } },
  stores: { hub: { huggingface: "lab/outputs" } },
};
const NO_WRITE_UP = { roles: { interpretation: "off" } };
const PROPOSALS = "### 1. More seeds\nWhy.\n\n### 2. A larger model\nWhy.";

export function running({ spec, ...options } = {}) {
  return fileIssue({ ...options, spec: { cells: { seed: [1, 2] }, ...spec } }).comment("approve");
}

export function implementing({ spec, ...options } = {}) {
  return running({ ...options, spec: { ref: "work", ...spec } }).push("work");
}

export function inCodeReview(options) {
  return implementing(options).comment("/ready");
}

export function onRentedMachine() {
  return running({ config: RENTED }).report("pod-provisioned", { machine: "epm-1-a", usd_per_hour: 2 });
}

/** The newest agent job ends with this marker. */
export function agentReports(issue, kind, attributes = {}, body = "") {
  return issue.report(kind, attributes, body, issue.state.agents.jobs.at(-1));
}

const stoppedFor = (stopped, more) =>
  running().failJob({ failure_class: "data", stopped, cells: 0, ...more });

/** Each brings a new issue to one of the places where it can wait. */
export const SITUATIONS = {
  "the gate said SKIP": () =>
    fileIssue({ config: { roles: { gate: "manual" } } }).post("gate", "Verdict: SKIP"),
  "a plan waits": () => fileIssue(),
  "a large plan waits": () => fileIssue({ spec: { gpu_hours: 100 } }),
  "code is awaited": () => implementing(),
  "code is in review": () => inCodeReview(),
  "a second reviewer is absent": () =>
    inCodeReview({ config: { roles: { "code-review-second": "manual" } } }).comment("/review pass"),
  "a review is at its cap": () =>
    inCodeReview({ config: { caps: { "code-review": 1 } } }).comment("/review fail it leaks"),
  "a job is running": () => running().report("launch"),
  "a bug ended the run": () => running().failJob({ failure_class: "code", cells: 0 }),
  "bad data ended the run": () => running().failJob({ failure_class: "data", cells: 0 }),
  "the budget stopped the run": () => stoppedFor("budget", { gpu_hours: 1.25 }),
  "the budget stopped a nearly large run": () =>
    running({ spec: { gpu_hours: 19 } }).failJob({ failure_class: "data", stopped: "budget", gpu_hours: 24 }),
  "a stage missed what it requires": () => stoppedFor("require", { stage: "main" }),
  "the provider has no machine": () => stoppedFor("no-capacity"),
  "the provider has no funds": () => stoppedFor("no-balance"),
  "the uploads failed their check": () => running().finishJob("FAIL"),
  "a rented machine is stopped": () =>
    onRentedMachine().failJob({ failure_class: "data" }).report("pod-stopped", { hours: 1, usd: 2 }),
  "a writer aborted": () => fileIssue().comment("abort"),
  "a blocker was posted": () => implementing().post("blocker", "The corpus is missing."),
  "an agent failed": () =>
    agentReports(fileIssue({ config: { roles: { gate: "claude" } } }), "agent-failure", { cause: "crashed" }),
  "agents wait for a writer": () => fileIssue({ config: { roles: { gate: "claude" } }, by: "stranger" }),
  "a record was deleted": () => fileIssue().deleteLastComment(),
  "results wait for promotion": () => running({ config: NO_WRITE_UP }).finishJob(),
  "follow-ups are proposed": () =>
    running({ config: NO_WRITE_UP }).finishJob().comment("promote").post("follow-ups", PROPOSALS),
};
