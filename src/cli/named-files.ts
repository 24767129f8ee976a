import { parseConfig } from "../config/parse-config.ts";
import type { Config } from "../config/schema.ts";
import { type InputKind, readInput } from "./input.ts";
import { problemLine } from "./output.ts";

/** For a file that an option names: an error says which file it is about. */
export function readNamed(path: string, kind?: InputKind): Promise<string> {
  return readInput(path, kind).catch((error: Error) => {
    throw new Error(`${path}: ${error.message}`);
  });
}

export async function readValidConfig(path: string): Promise<Config> {
  const config = parseConfig(await readNamed(path));
  if (config.ok) return config.value;
  throw new Error(config.problems.map((problem) => problemLine(path, problem)).join(" "));
}
