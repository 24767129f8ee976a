import { closeSync, openSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { bytes } from "../../messages/text/format.ts";
import { fileSize } from "../process/growing-file.ts";

/** The bytes that are kept of a longer log. */
export const LOG_CAP = { start: 2_000_000, end: 8_000_000 };
/** Masking misses half a secret, so this many characters go from each side of a cut. */
const MARGIN = 8_192;

export interface LogCopy {
  readonly text: string;
  /** The bytes that the steps wrote. */
  readonly written: number;
  readonly isCut: boolean;
}

/** A log from `from` on, as the store gets it. Of one that may still grow, only whole lines. */
export function copyOfLog(
  file: string,
  from: number,
  hide: (text: string) => string,
  isGrowing: boolean,
): LogCopy {
  const written = Math.max(0, fileSize(file) - from);
  const read = (start: number, length: number): string =>
    hide(stripVTControlCharacters(readPart(file, from + start, length)));
  const isCut = written > LOG_CAP.start + LOG_CAP.end;
  const text = isCut
    ? joined(read(0, LOG_CAP.start), read(written - LOG_CAP.end, LOG_CAP.end), written)
    : read(0, written);
  return { text: isGrowing ? text.slice(0, endOfLastLine(text)) : text, written, isCut };
}

function joined(start: string, end: string, written: number): string {
  const [before, after] = [start.slice(0, -MARGIN), end.slice(MARGIN)];
  const notice = `[epm: the steps wrote ${bytes(written)}. Only the first ${bytes(LOG_CAP.start)} and the last ${bytes(LOG_CAP.end)} are kept, and the rest is cut out here.]`;
  const firstBreak = after.slice(0, MARGIN).indexOf("\n");
  return `${before.replace(/\n[^\n]{0,8192}$/, "")}\n${notice}\n${after.slice(firstBreak + 1)}`;
}

function endOfLastLine(text: string): number {
  return Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
}

function readPart(file: string, position: number, length: number): string {
  if (length === 0) return "";
  const descriptor = openSync(file, "r");
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

const ANCHOR = 4_096;

/** What a follower has yet to print of `now`, having printed the earlier copy `before`. */
export function newPartOf(now: string, before: string): string {
  if (now.startsWith(before)) return now.slice(before.length);
  // Past the cap, each copy is cut in another place.
  const anchor = before.slice(-ANCHOR);
  const at = now.lastIndexOf(anchor);
  if (at >= 0) return now.slice(at + anchor.length);
  return now.slice(Math.max(0, now.indexOf("[epm: the steps wrote ")));
}
