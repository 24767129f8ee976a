import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { RunIdentity } from "../messages/runs/job-reports.ts";
import type { Actor } from "../pipeline/history/timeline.ts";
import type { JobOutcome } from "../protocol/runs/job-outcome.ts";
import type { Assignment } from "../runner/assignment.ts";
import { failureOf } from "../runner/failures.ts";
import { readJobFile, writeJobFile } from "../runner/job-files.ts";
import { noWork, summarize } from "../runner/outcome.ts";
import { processRow, signalGroup, signalProcess } from "../runner/process/process-table.ts";
import { ProcessTree } from "../runner/process/process-tree.ts";
import { machineEnvironment } from "../runner/process/step-environment.ts";
import type { IdentityRequest } from "../runner/progress/app-relay.ts";
import { isRelayed } from "../runner/results/relayed-figures.ts";
import { cancelAllocations } from "../runner/slurm/allocation.ts";

// A job has two processes that outlive the step that starts them. GitHub kills a cancelled step after
// ten seconds, which is too soon for a checkpoint, so the supervisor is one. The reporter is the
// other: it gets its tokens through a pipe, so that no environment holds one while steps run.
// Neither has the runner's tracking id, by which a runner that is shut down would kill them and the cells.

export interface ReporterRequest {
  readonly assignment: Assignment;
  readonly identity: RunIdentity;
  readonly app: Actor;
  readonly apiUrl: string;
  readonly token: string;
  readonly identityRequest?: IdentityRequest;
}

const ENTRY = fileURLToPath(new URL("main.mjs", import.meta.url));
/** Longer where it has figures to send to the App. */
const REPORTER_TIMEOUT = { usual: 15_000, relayed: 300_000 };
const POLL = 25;

/** The runner sends a stopped step SIGKILL after ten seconds. */
const TIME_TO_TELL = 6_000;

function untrackedEnvironment(): Record<string, string> {
  const { RUNNER_TRACKING_ID: _, ...rest } = machineEnvironment();
  return rest;
}

export function startReporter(request: ReporterRequest): void {
  const child = spawn(process.execPath, [ENTRY, "reporter"], {
    env: untrackedEnvironment(),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {}).unref();
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = process.env;
  const identityRequest = url && token ? { url, token } : undefined;
  child.stdin.on("error", () => {}).end(JSON.stringify({ ...request, identityRequest }));
  if (child.pid) writeJobFile(request.assignment, "reporter", { pid: child.pid });
}

/** Null if `stop` came first. The supervisor is then stopping the steps, and `awaitOutcome` waits for it. */
export async function runSupervisor(
  assignment: Assignment,
  file: string,
  stop: AbortSignal,
): Promise<JobOutcome | null> {
  const child = spawn(process.execPath, [ENTRY, "supervisor", file], {
    env: untrackedEnvironment(),
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  if (child.pid) writeJobFile(assignment, "processes", { supervisor: child.pid, trees: [] });
  let sent: JobOutcome | null = null;
  child.on("message", (outcome: JobOutcome) => {
    sent = outcome;
  });
  for (const stream of [child.stdout, child.stderr]) stream?.pipe(process.stdout, { end: false });
  try {
    await once(child, "close", { signal: stop });
  } catch (error) {
    if (!stop.aborted) throw error;
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    if (child.connected) child.disconnect();
    child.unref();
    await awaitStopTold(assignment);
    return null;
  }
  return finishJob(assignment, sent);
}

/** If the runner is being shut down, no later step gets to its end, and the progress comment is the job's last word. */
async function awaitStopTold(assignment: Assignment): Promise<void> {
  for (const deadline = performance.now() + TIME_TO_TELL; performance.now() < deadline; await sleep(POLL)) {
    const reporter = readJobFile(assignment, "reporter");
    if (reporter?.hasToldOfStop || !isAlive(reporter?.pid)) return;
  }
}

/** Null if `stop` came first, as when the runner is shut down. The cells keep their time to checkpoint. */
export async function awaitOutcome(assignment: Assignment, stop: AbortSignal): Promise<JobOutcome | null> {
  const pid = readJobFile(assignment, "processes")?.supervisor;
  while (isAlive(pid) && !readJobFile(assignment, "outcome")) {
    if (stop.aborted) return null;
    await sleep(POLL);
  }
  return finishJob(assignment, null, true);
}

async function finishJob(
  assignment: Assignment,
  sent: JobOutcome | null,
  cancelled = false,
): Promise<JobOutcome> {
  const outcome =
    sent ?? readJobFile(assignment, "outcome") ?? (await recoverFromDeadSupervisor(assignment, cancelled));
  const reporter = readJobFile(assignment, "reporter")?.pid;
  // Its last edit needs the token, which ends with the job.
  const timeout = (): number =>
    REPORTER_TIMEOUT[outcome.staged && isRelayed(assignment) ? "relayed" : "usual"];
  for (let waited = 0; waited < timeout() && isAlive(reporter); waited += POLL) await sleep(POLL);
  if (isAlive(reporter)) signalGroup(reporter, "SIGKILL");
  return outcome;
}

/** Steps without a supervisor would train unwatched. */
async function recoverFromDeadSupervisor(assignment: Assignment, cancelled: boolean): Promise<JobOutcome> {
  const trees = readJobFile(assignment, "processes")?.trees ?? [];
  await Promise.all(trees.map((id) => new ProcessTree(id).kill()));
  // If Slurm does not answer, they end when they miss the supervisor.
  if (assignment.slurm) await cancelAllocations(assignment).catch(() => {});
  const progress = readJobFile(assignment, "progress");
  if (progress) writeJobFile(assignment, "progress", { ...progress, phase: "ended" });
  else signalGroup(readJobFile(assignment, "reporter")?.pid, "SIGKILL");
  const failure = cancelled ? null : failureOf("the supervisor was killed", { class: "infra" });
  return summarize(assignment, { ...noWork(), gpuHours: progress?.jobHours ?? 0, failure, cancelled });
}

function isAlive(pid: number | undefined): boolean {
  return signalProcess(pid, 0) && !processRow(pid ?? 0)?.hasEnded;
}
