import { execa } from "execa";

/** Null if the program fails, is not there, or prints nothing. */
export async function outputOf(program: string, ...args: string[]): Promise<string | null> {
  const { exitCode, stdout } = await execa(program, args, { reject: false, stdin: "ignore" });
  return exitCode === 0 && stdout.trim() ? stdout.trim() : null;
}

export async function repositoryRoot(): Promise<string> {
  const root = await outputOf("git", "rev-parse", "--show-toplevel");
  if (!root)
    throw new Error('This folder is not in a git repository. Go to yours, or run "git init -b main".');
  return root;
}
