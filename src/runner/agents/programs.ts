import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { execa } from "execa";
import type { Program } from "../../config/agents.ts";
import type { Environment } from "./adapter.ts";

/** The versions that `npm run test:agents` runs. */
export const PACKAGES: Readonly<Record<Program, { readonly name: string; readonly version: string }>> = {
  claude: { name: "@anthropic-ai/claude-code", version: "2.1.358" },
  codex: { name: "@openai/codex", version: "0.177.3" },
};

const INSTALL_LIMIT = 8 * 60_000;

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The program on the PATH, or else the pinned version, installed under `folder`. */
export async function ensureProgram(
  program: Program,
  folder: string,
  env: Environment,
  stop: AbortSignal,
): Promise<string> {
  // A relative entry would find a program in the checkout.
  const folders = (env.PATH ?? "").split(delimiter).filter((entry) => isAbsolute(entry));
  const found = folders.map((entry) => join(entry, program)).find(isExecutable);
  if (found) return found;
  const { name, version } = PACKAGES[program];
  const args = ["install", "--prefix", folder, "--no-audit", "--no-fund", `${name}@${version}`];
  try {
    await execa("npm", args, { env, extendEnv: false, timeout: INSTALL_LIMIT, cancelSignal: stop });
  } catch (error) {
    throw new Error(
      `\`${program}\` is not on the runner's PATH, and npm could not install it. Install \`${name}\` there.`,
      { cause: error },
    );
  }
  return join(folder, "node_modules", ".bin", program);
}
