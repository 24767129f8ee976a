import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseConfig } from "../../config/parse-config.ts";
import type { Config } from "../../config/schema.ts";
import { CONFIG_PATH } from "../../protocol/names.ts";
import { decodeText } from "../../protocol/text/decode.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import type { Parsed, Problem } from "../../protocol/text/problems.ts";
import { printable, readBytes } from "../input.ts";
import { readNamed } from "../named-files.ts";
import { paint, problemLine } from "../output.ts";
import { checkSpecFile, isMarkdown } from "../spec-file.ts";

interface Options {
  readonly config?: string;
  readonly json?: boolean;
}

const SPEC_KEY = /^[ \t{]*["']?(?:gpu.?hours|steps|stages|cells|delivers|campaign)["']? ?:/im;

/** The config of the repository that this folder is in. */
function nearestConfig(): string | null {
  for (let folder = "."; ; folder = join(folder, "..")) {
    if (existsSync(join(folder, CONFIG_PATH))) return join(folder, CONFIG_PATH);
    if (
      existsSync(join(folder, ".git")) ||
      dirname(join(process.cwd(), folder)) === join(process.cwd(), folder)
    )
      return null;
  }
}

export async function validate(given: readonly string[], { config, json }: Options): Promise<void> {
  const configFile = config ?? nearestConfig();
  if (given.length === 0 && !configFile)
    throw new Error(`There is no ${CONFIG_PATH} here. Name a config or a spec, or run "epm init".`);
  const known = configFile ? parseConfig(await readNamed(configFile)) : null;
  for (const file of given.length > 0 ? given : [configFile ?? ""]) {
    const { kind, problems } = await check(file, known?.ok ? known.value : undefined).catch(
      (error: Error) => ({
        kind: null,
        problems: [{ line: 1, message: error.message, fix: "" }],
      }),
    );
    if (problems.length > 0) process.exitCode = 1;
    if (json)
      console.log(
        JSON.stringify({
          file,
          kind,
          valid: problems.length === 0,
          problems: problems.map((found) => ({ key: null, ...found })),
        }),
      );
    else if (problems.length === 0) console.log(`${printable(file)}: ${paint("green", `a valid ${kind}`)}`);
    else for (const problem of problems) console.log(problemLine(file, problem).trimEnd());
  }
}

async function check(
  file: string,
  known: Config | undefined,
): Promise<{ kind: "config" | "spec"; problems: readonly Problem[] }> {
  const bytes = await readBytes(file);
  const problemsOf = (parsed: Parsed<unknown>): readonly Problem[] => (parsed.ok ? [] : parsed.problems);
  const text = normalizeText(decodeText(bytes));
  const isConfigFile = /(?:^|[\\/])epm\.ya?ml$/.test(file);
  if (!isConfigFile && text.trim() === "") throw new Error("The file is empty.");
  if (isMarkdown(file, text) || (!isConfigFile && SPEC_KEY.test(text)))
    return { kind: "spec", problems: problemsOf(checkSpecFile(file, text, known)) };
  // GitHub reads the config as UTF-8, whatever its first bytes say.
  return { kind: "config", problems: problemsOf(parseConfig(bytes.toString())) };
}
