import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

/** Reads a file, or standard input for `-`. */
export function readBytes(path: string): Promise<Buffer> {
  return (path === "-" ? buffer(process.stdin) : readFile(path)).catch((error: NodeJS.ErrnoException) => {
    const causes: Record<string, string> = {
      ENOENT: "There is no such file.",
      EISDIR: "This is a folder. Name the files in it.",
    };
    throw new Error(causes[error.code ?? ""] ?? error.message);
  });
}

/** PowerShell's `>` writes UTF-16, so a BOM is obeyed. */
export function decodeInput(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

export async function readInput(path: string): Promise<string> {
  return decodeInput(await readBytes(path));
}

/** Goes on to the other files after a bad one, and fails at the end. */
export async function eachInput(
  paths: readonly string[],
  use: (text: string, path: string) => void,
): Promise<void> {
  for (const path of paths) {
    try {
      use(await readInput(path), path);
    } catch (error) {
      console.error(`epm: ${path}: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
}

/** Someone else's text, without anything that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}
