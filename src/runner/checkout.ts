import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Assignment, checkoutFolder } from "./assignment.ts";
import { openRemote } from "./process/git-remote.ts";

/** Gives the job its own checkout of exactly its commit. */
export async function checkOut(assignment: Assignment, serverUrl: string, token: string): Promise<void> {
  const folder = checkoutFolder(assignment);
  const git = await openRemote(folder, `${serverUrl}/${assignment.repository}.git`, token);
  await git("fetch", "--quiet", "--depth", "1", "origin", assignment.job.commit);
  await git("checkout", "--quiet", "--detach", assignment.job.commit);
  if (existsSync(join(folder, ".gitmodules")))
    await git("submodule", "--quiet", "update", "--init", "--recursive", "--depth", "1");
}
