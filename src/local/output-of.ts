import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Null if the program fails, is not there, or prints nothing. Every command calls it, and execa is slow to load. */
export async function outputOf(program: string, ...args: string[]): Promise<string | null> {
  const { stdout } = await promisify(execFile)(program, args).catch(() => ({ stdout: "" }));
  return stdout.trim() || null;
}

export async function repositoryRoot(): Promise<string> {
  const root = await outputOf("git", "rev-parse", "--show-toplevel");
  if (!root)
    throw new Error('This folder is not in a git repository. Go to yours, or run "git init -b main".');
  return root;
}
