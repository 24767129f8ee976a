import { mkdir } from "node:fs/promises";
import { devNull } from "node:os";
import { execa } from "execa";

export type Git = (...args: string[]) => Promise<string>;

export const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: "epm",
  GIT_AUTHOR_EMAIL: "epm@localhost",
  GIT_COMMITTER_NAME: "epm",
  GIT_COMMITTER_EMAIL: "epm@localhost",
};

/** Makes `folder` an empty repository with `url` as its origin. The token is in git's environment only, never on disk. */
export async function openRemote(folder: string, url: string, token: string): Promise<Git> {
  await mkdir(folder, { recursive: true });
  const env = {
    GIT_CONFIG_GLOBAL: devNull,
    GIT_TERMINAL_PROMPT: "0",
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${new URL(url).origin}/.extraheader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
    ...GIT_IDENTITY,
  };
  const git: Git = async (...args) => (await execa("git", args, { cwd: folder, env })).stdout;
  await git("init", "--quiet", "-b", "main");
  await git("config", "remote.origin.url", url);
  return git;
}
