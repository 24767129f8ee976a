import { DEFAULT_BANNED_PHRASES } from "../write-up/banned-phrases.ts";
import { checkResult } from "../write-up/check.ts";
import { printable, readInput } from "./input.ts";

interface Options {
  readonly json?: boolean;
  readonly results: string;
}

export async function checkResultFile(file: string, options: Options): Promise<void> {
  const text = await read(file, (content) => content);
  const results = await read(options.results, parseResults);
  if (text === undefined || results === undefined) {
    process.exitCode = 2;
    return;
  }
  const check = checkResult(text, results, { bannedPhrases: DEFAULT_BANNED_PHRASES });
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
