import { type FailureClass, isInterruption } from "../protocol/names.ts";
import type { JobFailure } from "../protocol/runs/job-outcome.ts";
import { shorten } from "../protocol/text/problems.ts";
import { disksOf } from "./gpus/disks.ts";
import type { ProcessEnd } from "./supervisor/cell-process.ts";
import { classify, faultIn } from "./supervisor/post-mortem.ts";

/** With less than this left, a step could not even have written why it died. */
const FULL_BYTES = 1_000_000;

export function failureOf(summary: string, rest: Partial<JobFailure> = {}): JobFailure {
  const blank = {
    stopped: null,
    class: null,
    problems: [],
    traceback: "",
    log: "",
    stage: null,
    cells: [],
    indexes: [],
  };
  return { ...blank, summary, ...rest };
}

/** Thrown by what gives a stage its GPUs, when it knows why there will be no more. */
export class StageStopped extends Error {
  constructor(readonly failure: JobFailure) {
    super(failure.summary);
  }
}

/** For an error that was thrown in epm, and not by a step. Another try may cure it. */
export function failureOfError(summary: string, error: unknown): JobFailure {
  if (error instanceof StageStopped) return error.failure;
  return failureOf(summary, { class: "infra", log: String(error).slice(-4_000) });
}

/** Null for a task that finished, or that was stopped for a reason that is the whole job's. */
export function failureOfProcess(
  end: ProcessEnd,
  subject: string,
  stallMinutes: number,
  folders: readonly string[],
): JobFailure | null {
  if (end.how === "done") return null;
  const { traceback, log } = end.logEnd;
  const what = end.step === subject ? subject : `step ${end.step} of ${subject}`;
  if (end.how === "stopped") {
    const summary = `${what} stalled: no new output, no progress and no real work on its GPUs for ${stallMinutes} minutes`;
    return end.why === "stall" ? failureOf(summary, { stopped: "stall", traceback, log }) : null;
  }
  const { exitCode, signal } = end.exit;
  const full = disksOf(folders).find(({ freeBytes }) => freeBytes < FULL_BYTES);
  const failureClass: FailureClass = full ? "infra" : classify(end.exit, end.logEnd);
  const ending = signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;
  return failureOf(`${what} ${ending}${full ? `, and the disk of ${full.path} is full` : ""}`, {
    class: failureClass,
    errors: [
      {
        text: shorten(end.logEnd.error || `It ${ending}.`, 300),
        cell: subject.replace(/^cell /, ""),
        count: 1,
      },
    ],
    waitMinutes: failureClass === "infra" ? faultIn(end.logEnd.evidence)?.waitMinutes : undefined,
    traceback,
    log,
  });
}

/** The first failure is the one reported, unless a later one is graver. The cells of both are named. */
export function graverOf(earlier: JobFailure | null, later: JobFailure): JobFailure {
  if (!earlier) return later;
  const [first, second] = gravity(later) > gravity(earlier) ? [later, earlier] : [earlier, later];
  const isAboutCells = first.indexes.length > 0 && second.indexes.length > 0;
  return {
    ...first,
    errors: distinct([...(first.errors ?? []), ...(second.errors ?? [])]),
    waitMinutes: Math.max(first.waitMinutes ?? 0, second.waitMinutes ?? 0) || undefined,
    cells: [...new Set([...first.cells, ...second.cells])],
    indexes: isAboutCells ? [...new Set([...first.indexes, ...second.indexes])] : [],
  };
}

type Errors = NonNullable<JobFailure["errors"]>;

/** Errors that differ only in their numbers are one. */
export function kindOfError(text: string): string {
  return text.replace(/\d+/g, "0");
}

function distinct(errors: Errors): Errors {
  const byKind = new Map<string, Errors[number]>();
  for (const error of errors) {
    const kind = kindOfError(error.text);
    const first = byKind.get(kind);
    byKind.set(kind, first ? { ...first, count: first.count + error.count } : error);
  }
  return [...byKind.values()];
}

/** A bug outranks a fault that another try may cure, and that outranks a stop that the next job carries on from. */
function gravity({ stopped, class: failureClass }: JobFailure): number {
  if (isInterruption(stopped)) return 0;
  if (failureClass === "infra") return 1;
  return stopped === "upload" ? 2 : failureClass === "code" ? 3 : 4;
}
