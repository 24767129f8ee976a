import { DEFAULT_CONFIG, parseConfig } from "../config/parse-config.ts";
import type { Config } from "../config/schema.ts";
import { checkResult } from "../write-up/check.ts";
import { printable, readInput } from "./input.ts";

interface Options {
  readonly json?: boolean;
  readonly results: string;
  readonly config?: string;
}

export async function checkResultFile(file: string, options: Options): Promise<void> {
  const text = await read(file, (content) => content);
  const results = await read(options.results, parseResults);
  const config = options.config ? await read(options.config, validConfig) : DEFAULT_CONFIG;
  if (text === undefined || results === undefined || !config) {
    process.exitCode = 2;
    return;
  }
  const check = checkResult(text, results, { bannedPhrases: config.result_check.banned_phrases });
  const readable = [
    ...check.findings.map(({ line, code, message }) => `${file}:${line}: ${code}: ${message}`),
    ...check.waived.map(({ line, code, reason }) => `${file}:${line}: ${code} is waived: ${reason}`),
    check.verdict,
  ];
  console.log(options.json ? JSON.stringify(check) : readable.map(printable).join("\n"));
  if (check.verdict === "FAIL") process.exitCode = 1;
}

async function read<Value>(path: string, parse: (text: string) => Value): Promise<Value | undefined> {
  try {
    return parse(await readInput(path));
  } catch (error) {
    console.error(`epm: ${path}: ${printable((error as Error).message)}`);
    return undefined;
  }
}

function validConfig(text: string): Config {
  const config = parseConfig(text);
  if (config.ok) return config.value;
  throw new Error(
    config.problems.map(({ line, message, fix }) => `Line ${line}: ${message} ${fix}`).join(" "),
  );
}

/** Python's `json.dump` writes NaN and Infinity, which JSON lacks. */
function parseResults(text: string): unknown {
  const strict = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g, (match) =>
    match.startsWith('"') ? match : "null",
  );
  try {
    return JSON.parse(strict);
  } catch (error) {
    throw new Error(`This is not JSON. ${(error as Error).message}`);
  }
}
