import { stripVTControlCharacters } from "node:util";
import type { FailureClass } from "../../protocol/names.ts";
import { readEnd } from "../process/growing-file.ts";
import type { Exit } from "../process/process-tree.ts";
import { CROWDING, FAULTS, type Fault } from "./faults.ts";

/** What a shell reports for a child that got SIGKILL, which is how the kernel's OOM killer ends one. */
const KILLED = 137;
/** EX_DATAERR, by which a step says that its input is at fault. */
const BAD_DATA = 65;

const SEARCHED_BYTES = 512_000;
const LAST_LINES = 40;
const TRACEBACK_LINES = 60;
const CAUSE_LINES = 200;
const EXCEPTION = /^[\w.]+(?:Error|Exception)(?::|$)/;
const OPENING = "Traceback (most recent call last):";
const CHAINED = /^(?:During handling of the above|The above exception was the direct)/;
/** A launcher's own traceback only says that a worker died. */
const LAUNCHER =
  /ChildFailedError|CalledProcessError|ProcessExitedException|Engine core initialization failed|EngineDeadError/;
/** When one worker dies, the others fail with these. */
const FOLLOWS_A_PEER = /nccl|DistBackendError|collective operation|gloo|Connection (?:closed|reset) by peer/i;
/** Where torchrun or DeepSpeed begins to clear up. */
const CLEARING_UP = /^[WE]\d{4} .*torch\/distributed\/elastic|launch\.py:\d+:sigkill_handler/;
/** How the launcher says that its worker ended. torchrun names the first to fail. */
const WORKER_END = /failed \(exitcode: -?\d+\)|exits with return code = -?\d+/;
/** PyTorch starts each line of a worker with its rank, and vLLM with its process and then its logger's words. */
const PROCESS = /^(?:\[rank\d+\]: |\(\w+ pid=\d+\) )?/;
const LOGGER = /^((?:\(\w+ pid=\d+\) )?)ERROR [\d-]+ [\d:]+ \[[^\]]*\] ?/;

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
  /** The one line of them that says most. */
  readonly error: string;
}

/** `hide` masks secrets. It comes before any line is cut, so that no part of one is left. */
export function readLogEnd(logFile: string, from: number, hide: (text: string) => string): LogEnd {
  const { start, bytes } = readEnd(logFile, from, SEARCHED_BYTES);
  const text = hide(stripVTControlCharacters(bytes.toString())).trimEnd();
  // A progress bar redraws its line after a carriage return, and only the last drawing is of use.
  const all = text.split(/\r?\n/).map((line) => line.slice(line.lastIndexOf("\r") + 1));
  const whole = (start > from && all.length > 1 ? all.slice(1) : all).map((line) =>
    clip(line.replace(LOGGER, "$1")),
  );
  const tracebacks = tracebacksIn(whole);
  const cause = rootCause(tracebacks);
  const { lines, workerEnd } = beforeLauncher(whole, tracebacks);
  const last = lastWithin(lines.slice(-LAST_LINES), 8_000);
  const isShown = !cause || (cause.start >= lines.length - last.length && cause.start < lines.length);
  const isOwnWord = cause && !(workerEnd && FOLLOWS_A_PEER.test(cause.errors));
  const said = isOwnWord ? cause.errors.split("\n") : [...last, workerEnd].filter(Boolean);
  const error =
    said.findLast((line) => faultIn(line)) ?? (isOwnWord ? said.at(-1) : workerEnd || last.at(-1)) ?? "";
  return {
    traceback: isShown ? "" : lastWithin(cause.lines.slice(-TRACEBACK_LINES), 6_000).join("\n"),
    log: [...last, workerEnd].join("\n").trimEnd(),
    evidence: said.join("\n"),
    error: error.replace(PROCESS, "").trim(),
  };
}

/** The log without what a launcher adds once a worker has died, and the one line of that which says how. */
function beforeLauncher(
  lines: readonly string[],
  tracebacks: readonly Traceback[],
): { lines: readonly string[]; workerEnd: string } {
  const own = tracebacks.findLast(({ lines }) => LAUNCHER.test(lines.at(-1) ?? ""));
  // A step may have gone on after a launcher failed, and then the end is its own.
  const endsLog = own && tracebacks.at(-1) === own;
  const workerEnd = lines.findLastIndex((line) => WORKER_END.test(line));
  if (!endsLog && (workerEnd < 0 || workerEnd < lines.length - 3)) return { lines, workerEnd: "" };
  let end = workerEnd >= 0 ? workerEnd : (own?.start ?? lines.length);
  while (CLEARING_UP.test(lines[end - 1] ?? "")) end--;
  return { lines: lines.slice(0, end), workerEnd: lines[workerEnd] ?? own?.lines.at(-1) ?? "" };
}

export function followsAPeer(evidence: string): boolean {
  return FOLLOWS_A_PEER.test(evidence);
}

export function faultIn(evidence: string): Fault | undefined {
  return FAULTS.find(({ pattern }) => pattern.test(evidence));
}

export function lacksMemory({ exitCode, signal }: Exit, { evidence }: LogEnd): boolean {
  return signal === "SIGKILL" || exitCode === KILLED || CROWDING.includes(faultIn(evidence)?.what ?? "");
}

export function classify({ exitCode, signal }: Exit, { evidence }: LogEnd): FailureClass {
  if (signal === "SIGKILL" || exitCode === KILLED || faultIn(evidence)) return "infra";
  const workersCode = /(?:exitcode: |return code = |exit status )(\d+)/.exec(evidence)?.[1];
  return exitCode === BAD_DATA || Number(workersCode) === BAD_DATA ? "data" : "code";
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
    const rank = PROCESS.exec(line)?.[0] ?? "";
    const own = lines.slice(start, start + 1_000).filter((later) => later.startsWith(rank));
    const error = own.findIndex((later, index) => index > 0 && /^\S/.test(later.slice(rank.length)));
    const body = own.slice(0, error < 0 ? undefined : error + 1);
    const before = lines.slice(Math.max(0, start - CAUSE_LINES), start).filter((one) => one.startsWith(rank));
    const earlier = found.findLast((one) => one.rank === rank);
    found.push({
      lines: body,
      errors: [...causesIn(before, rank, earlier), body.at(-1)].join("\n"),
      rank,
      start,
    });
  }
  return found;
}

/** The exceptions that `lines` end by naming as causes. One that was never raised has no traceback. */
function causesIn(lines: readonly string[], rank: string, earlier: Traceback | undefined): string[] {
  const bare = lines.map((line) => line.slice(rank.length));
  const link = bare.findLastIndex((line) => line.trim() !== "");
  if (!CHAINED.test(bare[link] ?? "")) return [];
  const at = bare
    .slice(0, link)
    .findLastIndex((line, index) => EXCEPTION.test(line) || lines[index] === earlier?.lines.at(-1));
  if (at < 0 || lines[at] === earlier?.lines.at(-1)) return earlier ? [earlier.errors] : [];
  return [...causesIn(lines.slice(0, at), rank, earlier), lines[at] ?? ""];
}

/** When one worker has a bug, the others die of NCCL errors after it. */
function rootCause(tracebacks: readonly Traceback[]): Traceback | undefined {
  const own = tracebacks.filter(({ lines }) => !LAUNCHER.test(lines.at(-1) ?? ""));
  const lastOfEachRank = [...new Map(own.map((one) => [one.rank, one])).values()];
  const workers = lastOfEachRank.filter(({ rank }) => rank !== "");
  return workers.find(({ errors }) => !FOLLOWS_A_PEER.test(errors)) ?? own.at(-1);
}
