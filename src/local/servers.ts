import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { isAlive } from "./data-lock.ts";
import { outputOf } from "./output-of.ts";

const serverSchema = z.object({
  url: z.string().regex(/^http:\/\/127\.0\.0\.1:\d+$/),
  repo: z.string(),
  token: z.string(),
  pid: z.number(),
  startedAt: z.number(),
});

export type Server = z.output<typeof serverSchema>;

/** Inside `.git`, which every worktree finds, no commit holds and no job's checkout has. */
async function notesFolder(cwd: string): Promise<string | null> {
  const gitFolder = await outputOf("git", "-C", cwd, "rev-parse", "--git-common-dir");
  return gitFolder && resolve(cwd, gitFolder, "epm-local");
}

/** Lets `--local` find this server from its repository, until the process ends. */
export async function announce(repoFolder: string, server: Omit<Server, "pid" | "startedAt">): Promise<void> {
  const folder = await notesFolder(repoFolder);
  if (!folder) return;
  const file = join(folder, `${process.pid}.json`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify({ ...server, pid: process.pid, startedAt: Date.now() }), {
    mode: 0o600,
  });
  process.once("exit", () => rmSync(file, { force: true }));
}

/** The newest `epm local` that serves the repository of this folder, and is still running. */
export async function findServer(): Promise<Server | null> {
  const folder = await notesFolder(process.cwd());
  const servers = (folder ? orNone(() => readdirSync(folder).map((name) => join(folder, name))) : []).flatMap(
    (file) => orNone(() => [serverSchema.parse(JSON.parse(readFileSync(file, "utf8")))]),
  );
  return servers.sort((a, b) => b.startedAt - a.startedAt).find(({ pid }) => isAlive(pid)) ?? null;
}

function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}
