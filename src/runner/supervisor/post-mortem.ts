import { stripVTControlCharacters } from "node:util";
import type { FailureClass } from "../../protocol/names.ts";
import { readEnd } from "../process/growing-file.ts";
import type { Exit } from "../process/process-tree.ts";

const MACHINE_FAULT =
  /out of memory|OutOfMemoryError|\bMemoryError|cannot allocate memory|can't allocate memory|no space left on device|disk quota exceeded|uncorrectable ECC|fallen off the bus|\bNCCL\b.{0,60}(?:error|time ?out|timed out)|\bnccl\w+Error|DistBackendError|collective operation timeout/i;
/** What a shell reports for a child that got SIGKILL, which is how the kernel's OOM killer ends one. */
const KILLED = 137;
/** EX_DATAERR, by which a step says that its input is at fault. */
const BAD_DATA = 65;

const SEARCHED_BYTES = 512_000;
const LAST_LINES = 40;
const TRACEBACK_LINES = 60;
const OPENING = "Traceback (most recent call last):";
const CHAINED = /^(?:During handling of the above|The above exception was the direct)/;
/** A launcher's own traceback only says that a worker died. */
const LAUNCHER = /ChildFailedError|CalledProcessError|ProcessExitedException/;

interface Traceback {
  readonly lines: readonly string[];
  /** The exception and the start of its message, and those that it was raised from. */
  readonly errors: string;
  readonly rank: string;
  readonly start: number;
}

export interface LogEnd {
  /** Empty if there is none, or the last lines hold it. */
  readonly traceback: string;
  readonly log: string;
  /** The words that say why the step died. */
  readonly evidence: string;
}

/** `hide` masks secrets. It comes before any line is cut, so that no part of one is left. */
export function readLogEnd(logFile: string, from: number, hide: (text: string) => string): LogEnd {
  const { start, bytes } = readEnd(logFile, from, SEARCHED_BYTES);
  const text = hide(stripVTControlCharacters(bytes.toString())).trimEnd();
  // A progress bar redraws its line after a carriage return, and only the last drawing is of use.
  const all = text.split(/\r?\n/).map((line) => line.slice(line.lastIndexOf("\r") + 1));
  const lines = (start > from && all.length > 1 ? all.slice(1) : all).map(clip);
  const cause = rootCause(tracebacksIn(lines));
  const last = lastWithin(lines.slice(-LAST_LINES), 8_000);
  const isShown = !cause || cause.start >= lines.length - last.length;
  return {
    traceback: isShown ? "" : lastWithin(cause.lines.slice(-TRACEBACK_LINES), 6_000).join("\n"),
    log: last.join("\n"),
    evidence: cause?.errors ?? last.join("\n"),
  };
}

export function classify({ exitCode, signal }: Exit, { evidence }: LogEnd): FailureClass {
  if (signal === "SIGKILL" || exitCode === KILLED || MACHINE_FAULT.test(evidence)) return "infra";
  return exitCode === BAD_DATA ? "data" : "code";
}

function clip(line: string): string {
  return line.length > 600 ? `${line.slice(0, 400)} … ${line.slice(-200)}` : line;
}

function lastWithin(lines: readonly string[], bytes: number): string[] {
  let used = 0;
  const tooMany = lines.findLastIndex((line) => {
    used += Buffer.byteLength(line) + 1;
    return used > bytes;
  });
  return lines.slice(tooMany + 1);
}

function tracebacksIn(lines: readonly string[]): Traceback[] {
  const found: Traceback[] = [];
  for (const [start, line] of lines.entries()) {
    if (!line.endsWith(OPENING)) continue;
    // PyTorch starts each line of a worker's traceback with its rank.
    const rank = /^\[rank\d+\]: /.exec(line)?.[0] ?? "";
    const own = lines.slice(start, start + 1_000).filter((later) => later.startsWith(rank));
    const error = own.findIndex((later, index) => index > 0 && /^\S/.test(later.slice(rank.length)));
    const body = own.slice(0, error < 0 ? undefined : error + 1);
    const raisedFrom = CHAINED.test(lines[start - 2]?.slice(rank.length) ?? "") ? found.at(-1)?.errors : "";
    found.push({ lines: body, errors: `${raisedFrom ?? ""}\n${body.at(-1)}`, rank, start });
  }
  return found;
}

/** When one worker has a bug, the others die of NCCL errors after it. */
function rootCause(tracebacks: readonly Traceback[]): Traceback | undefined {
  const own = tracebacks.filter(({ errors }) => !LAUNCHER.test(errors));
  const lastOfEachRank = [...new Map(own.map((one) => [one.rank, one])).values()];
  const workers = lastOfEachRank.filter(({ rank }) => rank !== "");
  return (
    workers.find(({ errors }) => !/nccl|DistBackendError|collective operation/i.test(errors)) ?? own.at(-1)
  );
}
