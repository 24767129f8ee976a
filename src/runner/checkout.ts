import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { type Assignment, checkoutFolder } from "./assignment.ts";

/** Gives the job its own checkout of exactly its commit. The token is in git's environment only, never on disk. */
export async function checkOut(assignment: Assignment, serverUrl: string, token: string): Promise<void> {
  const cwd = checkoutFolder(assignment);
  await mkdir(cwd, { recursive: true });
  const git = execa({
    cwd,
    env: {
      GIT_CONFIG_GLOBAL: devNull,
      GIT_TERMINAL_PROMPT: "0",
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: `http.${serverUrl}/.extraheader`,
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
    },
  });
  const { commit } = assignment.job;
  await git`git init --quiet -b main`;
  await git`git config remote.origin.url ${`${serverUrl}/${assignment.repository}.git`}`;
  await git`git fetch --quiet --depth 1 origin ${commit}`;
  await git`git checkout --quiet --detach ${commit}`;
  if (existsSync(join(cwd, ".gitmodules")))
    await git`git submodule --quiet update --init --recursive --depth 1`;
}
