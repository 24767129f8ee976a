import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";

export function fileSize(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}

/** The end of a file: at most `limit` bytes, and nothing before `from`. */
export function readEnd(path: string, from: number, limit: number): { start: number; bytes: Buffer } {
  let file: number | undefined;
  try {
    // A step may have put anything here, and opening a pipe would never return.
    if (!statSync(path).isFile()) return { start: from, bytes: Buffer.alloc(0) };
    file = openSync(path, "r");
    const { size } = fstatSync(file);
    const start = Math.max(size < from ? 0 : from, size - limit);
    const bytes = Buffer.allocUnsafe(size - start);
    return { start, bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)) };
  } catch {
    return { start: from, bytes: Buffer.alloc(0) };
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Follows a file that another process appends to, in bounded memory: what comes too fast is skipped. */
export class GrowingFile {
  private offset: number;
  private isMidLine = false;

  constructor(
    private readonly path: string,
    private readonly limit: number,
  ) {
    this.offset = fileSize(path);
  }

  /** Whole lines only, since half a line could hold half a secret, which masking would miss. */
  readLines(isLast = false): { lines: string[]; skippedBytes: number } {
    const { start, bytes } = readEnd(this.path, this.offset, this.limit);
    const skippedBytes = Math.max(0, start - this.offset);
    const end = isLast ? bytes.length : Math.max(bytes.lastIndexOf("\n"), bytes.lastIndexOf("\r")) + 1;
    const lines = bytes.toString("utf8", 0, end).split(/\r\n?|\n/);
    const startsMidLine = this.isMidLine || skippedBytes > 0;
    this.isMidLine = startsMidLine && end === 0;
    this.offset = start + end;
    return { lines: lines.slice(startsMidLine ? 1 : 0).filter(Boolean), skippedBytes };
  }
}
