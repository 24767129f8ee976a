import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import type { Config } from "../../config/schema.ts";
import { checkResult } from "../../write-up/check.ts";
import { evidenceOfFile } from "../../write-up/evidence.ts";
import { printable } from "../input.ts";
import { readNamed, readValidConfig } from "../named-files.ts";

interface Options {
  readonly json?: boolean;
  readonly results: string;
  readonly config?: string;
}

export async function checkResultFile(file: string, options: Options): Promise<void> {
  const inputs = await readAll(file, options).catch((error: Error) => {
    console.error(`epm: ${printable(error.message)}`);
    process.exitCode = 2;
  });
  if (!inputs) return;
  const { text, results, config } = inputs;
  const check = checkResult(text, evidenceOfFile(results, text), {
    bannedPhrases: config.result_check.banned_phrases,
  });
  const readable = [
    ...check.findings.map(({ line, code, message }) => `${file}:${line}: ${code}: ${message}`),
    ...check.waived.map(({ line, code, reason }) => `${file}:${line}: ${code} is waived: ${reason}`),
    check.verdict,
  ];
  console.log(options.json ? JSON.stringify(check) : readable.map(printable).join("\n"));
  if (check.verdict === "FAIL") process.exitCode = 1;
}

async function readAll(
  file: string,
  options: Options,
): Promise<{ text: string; results: unknown; config: Config }> {
  return {
    text: await readNamed(file),
    results: parseResults(await readNamed(options.results, "json"), options.results),
    config: options.config ? await readValidConfig(options.config) : DEFAULT_CONFIG,
  };
}

/** Python's `json.dump` writes NaN and Infinity, which JSON lacks. */
function parseResults(text: string, path: string): unknown {
  const strict = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g, (match) =>
    match.startsWith('"') ? match : "null",
  );
  try {
    return JSON.parse(strict);
  } catch (error) {
    throw new Error(`${path}: This is not JSON. ${(error as Error).message}`);
  }
}
