import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { decodeText } from "../protocol/text/decode.ts";

/** In bytes. Text, which is a comment, a config or a write-up, is far slower to read than JSON. */
export const INPUT_LIMITS = { text: 4_000_000, json: 100_000_000 } as const;

export type InputKind = keyof typeof INPUT_LIMITS;

/** Reads a file, or standard input for `-`. */
export function readBytes(path: string, kind: InputKind = "text"): Promise<Buffer> {
  return readWithin(path, INPUT_LIMITS[kind]).catch((error: NodeJS.ErrnoException) => {
    const causes: Record<string, string> = {
      ENOENT: "There is no such file.",
      EISDIR: "This is a folder. Name the files in it.",
    };
    throw new Error(causes[error.code ?? ""] ?? error.message);
  });
}

/** A pipe has no size to ask for, so it is read only as far as the limit. */
async function readWithin(path: string, limit: number): Promise<Buffer> {
  const tooLarge = new Error(
    `This is over ${limit / 1e6} MB, which is the most that this command reads. Check that it is the right file, or shorten it.`,
  );
  if (path !== "-" && (await stat(path)).size > limit) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
    size += chunk.length;
    if (size > limit) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readInput(path: string, kind?: InputKind): Promise<string> {
  return decodeText(await readBytes(path, kind));
}

/** Goes on to the other files after a bad one, and fails at the end. */
export async function eachInput(
  paths: readonly string[],
  use: (text: string, path: string) => void,
  kind?: InputKind,
): Promise<void> {
  for (const path of paths) {
    try {
      use(await readInput(path, kind), path);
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
