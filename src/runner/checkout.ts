import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Assignment, checkoutFolder } from "./assignment.ts";
import { writeJobFile } from "./job-files.ts";
import { type Git, openRemote } from "./process/git-remote.ts";
import { hashCode } from "./reuse/code-hashes.ts";

/** Gives the job its own checkout of exactly its commit. */
export async function checkOut(assignment: Assignment, serverUrl: string, token: string): Promise<void> {
  const { repository, job } = assignment;
  const git = await checkOutCommit(checkoutFolder(assignment), serverUrl, repository, job.commit, token);
  writeJobFile(assignment, "code", await hashCode(git, assignment.spec));
}

export async function checkOutCommit(
  folder: string,
  serverUrl: string,
  repository: string,
  commit: string,
  token: string,
): Promise<Git> {
  const git = await openRemote(folder, `${serverUrl}/${repository}.git`, token);
  await git("fetch", "--quiet", "--depth", "1", "origin", commit);
  await git("checkout", "--quiet", "--detach", commit);
  if (existsSync(join(folder, ".gitmodules"))) await checkOutSubmodules(git, new URL(serverUrl));
  return git;
}

/**
 * Most runners have no SSH key, so SSH URLs of this server are tried over HTTPS with the job's token. That token
 * reads no other private repository, so they are then tried as they are written.
 */
async function checkOutSubmodules(git: Git, { origin, hostname }: URL): Promise<void> {
  const update = ["submodule", "--quiet", "update", "--init", "--recursive", "--depth", "1"];
  const overHttps = [`git@${hostname}:`, `ssh://git@${hostname}/`].flatMap((start) => [
    "-c",
    `url.${origin}/.insteadOf=${start}`,
  ]);
  try {
    await git(...overHttps, ...update);
  } catch (first) {
    await git("-c", "core.sshCommand=ssh -o BatchMode=yes", ...update).catch((second: unknown) => {
      throw new Error(
        `${first}\n${second}\nA submodule could not be fetched. The job's token reads no other private repository: give the runner an SSH key for it, and the submodule an SSH URL.`,
      );
    });
  }
}
