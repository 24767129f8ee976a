import { parseConfig } from "../config/parse-config.ts";
import type { Config } from "../config/schema.ts";
import type { Parsed } from "../protocol/text/problems.ts";
import { type InputKind, readInput } from "./input.ts";
import { problemLine } from "./output.ts";

/** For a file that an option names: an error says which file it is about. */
export function readNamed(path: string, kind?: InputKind): Promise<string> {
  return readInput(path, kind).catch((error: Error) => {
    throw new Error(`${path}: ${error.message}`);
  });
}

export async function readValidConfig(path: string): Promise<Config> {
  return validIn(path, parseConfig(await readNamed(path)));
}

/** What was read from a file, or an error with all of its problems. */
export function validIn<Value>(path: string, read: Parsed<Value>, separator = " "): Value {
  if (read.ok) return read.value;
  throw new Error(read.problems.map((problem) => problemLine(path, problem)).join(separator));
}
