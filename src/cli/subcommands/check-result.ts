import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import type { Config } from "../../config/schema.ts";
import { readData } from "../../protocol/statistics/rows.ts";
import { checkResult, countsOf } from "../../write-up/check.ts";
import { Evidence } from "../../write-up/evidence.ts";
import { fill } from "../../write-up/fill.ts";
import { checkReferences } from "../../write-up/references.ts";
import type { ResultFinding } from "../../write-up/types.ts";
import { printable } from "../input.ts";
import { readNamed, readValidConfig, validIn } from "../named-files.ts";
import type { RemoteOptions } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly json?: boolean;
  readonly fill?: boolean;
  readonly strict?: boolean;
  readonly results?: readonly string[];
  readonly issue?: string;
  readonly config?: string;
}

export async function checkResultFile(file: string, options: Options): Promise<void> {
  const inputs = await readAll(file, options).catch((error: Error) => {
    console.error(`epm: ${printable(error.message)}`);
    process.exitCode = 2;
  });
  if (!inputs) return;
  const { text, evidence, config } = inputs;
  const lineOf = ({ line, code, message }: ResultFinding): string =>
    printable(`${file}:${line}: ${code}: ${message}`);
  if (options.fill) {
    const filled = evidence.table ? fill(text, evidence.table).text : text;
    const { findings } = checkReferences(filled, evidence.table);
    process.stdout.write(filled);
    for (const finding of findings) console.error(lineOf(finding));
    if (findings.length > 0) process.exitCode = 1;
    return;
  }
  const strict = config.result_check.strict || options.strict;
  const check = checkResult(text, evidence, { bannedPhrases: config.result_check.banned_phrases, strict });
  const doubtful = check.numbers.filter(({ status }) => status === "unconfirmed" && !strict);
  const readable = [
    ...check.findings.map(lineOf),
    ...check.waived.map(({ line, code, reason }) => `${file}:${line}: ${code} is waived: ${reason}`),
    ...doubtful.map(
      ({ line, text, source }) =>
        `${file}:${line}: ${text} is unconfirmed${source ? `; it may be ${source}` : ""}`,
    ),
    `Numbers: ${countsOf(check.numbers)}.`,
    check.verdict,
  ];
  console.log(options.json ? JSON.stringify(check) : readable.map(printable).join("\n"));
  if (check.verdict === "FAIL") process.exitCode = 1;
}

async function readAll(
  file: string,
  options: Options,
): Promise<{ text: string; evidence: Evidence; config: Config }> {
  const { issue, results = [] } = options;
  if (!issue && results.length === 0)
    throw new Error("Give --results FILE, or --issue N for a run's results.");
  const text = await readNamed(file);
  const named = options.config ? await readValidConfig(options.config) : null;
  if (issue) {
    const { evidence, config } = await (await import("../issue-evidence.ts")).readEvidence(issue, options);
    return { text, evidence, config: named ?? config };
  }
  const files: [string, unknown][] = [];
  for (const path of results) {
    const read = readData(/\.[ct]sv$/i.test(path) ? path : "results.json", await readNamed(path, "json"));

    files.push([path.split("/").slice(-2).join("/"), validIn(path, read)]);
  }
  return { text, evidence: Evidence.ofFiles(files), config: named ?? DEFAULT_CONFIG };
}
