import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, readFile, rename, rm } from "node:fs/promises";
import { devNull } from "node:os";
import { Readable } from "node:stream";
import { execa } from "execa";
import { packagePath } from "../install/package-root.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { GIT_IDENTITY } from "../runner/process/git-remote.ts";
import type { Commit, FileChange, GitService, GitSource } from "./github/git-source.ts";

// A new machine has no git identity, and a used one may sign commits or run hooks.
const GIT_ENVIRONMENT = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  ...GIT_IDENTITY,
};

const SERVING = [
  "uploadpack.allowAnySHA1InWant=true",
  "uploadpack.allowFilter=true",
  // This is the user's own repository: a push can only add to the branches that `serve` is given.
  "receive.hideRefs=refs",
  // If such a branch is checked out, git updates the files too, and refuses if any was changed.
  "receive.denyCurrentBranch=updateInstead",
  "receive.denyNonFastForwards=true",
  "receive.denyDeletes=true",
  "receive.autogc=false",
  `core.hooksPath=${devNull}`,
];

export async function git(folder: string, ...args: string[]): Promise<string> {
  return (await execa("git", args, { cwd: folder, env: GIT_ENVIRONMENT })).stdout;
}

async function tryGit(folder: string, ...args: string[]): Promise<string | null> {
  const { exitCode, stdout, shortMessage } = await execa("git", args, {
    cwd: folder,
    env: GIT_ENVIRONMENT,
    reject: false,
  });
  // Only git's own "no" means that something is absent.
  if (exitCode === undefined)
    throw new Error(`Could not run git in ${folder}. Is it installed? ${shortMessage}`);
  return exitCode === 0 ? stdout : null;
}

/** Makes `folder` a repository with the example project on `main`, unless it is there already. */
export async function ensureExample(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await cp(packagePath("fixtures/example"), draft, {
    recursive: true,
    filter: (path) => !path.endsWith("__pycache__"),
  });
  await git(draft, "init", "--quiet", "-b", "main");
  await git(draft, "add", ".");
  await git(draft, "commit", "--quiet", "-m", "Add the two-spirals example");
  await rename(draft, folder);
}

/** A repository on disk, read live: a commit there is a push here. */
export class GitFolder implements GitSource {
  constructor(
    readonly folder: string,
    readonly defaultBranch: string,
    private readonly configFile: string | undefined,
  ) {}

  /** `configFile` stands in for the repository's own config. */
  static async open(path: string, configFile?: string): Promise<GitFolder> {
    if (!existsSync(path))
      throw new Error(`--repo ${path} does not exist. Give the folder of a git repository.`);
    if ((await tryGit(path, "rev-parse", "--show-prefix")) !== "") {
      throw new Error(
        `--repo ${path} is not the top folder of a git repository. Give that folder, or run "git init -b main" there and commit.`,
      );
    }
    const branches = (await git(path, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split(
      "\n",
    );
    const remoteDefault = (
      await tryGit(path, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    )?.replace("origin/", "");
    const current = await tryGit(path, "symbolic-ref", "--short", "HEAD");
    const defaultBranch = [remoteDefault, "main", "master", current].find(
      (name) => name && branches.includes(name),
    );
    if (!defaultBranch)
      throw new Error(
        `--repo ${path} has no branch with a commit. Commit your code first: only commits are run.`,
      );
    return new GitFolder(path, defaultBranch, configFile);
  }

  async resolve(ref: string): Promise<Commit | null> {
    const line = await tryGit(
      this.folder,
      "log",
      "-1",
      "--format=%H %ct",
      "--end-of-options",
      `${this.named(ref)}^{commit}`,
      "--",
    );
    const [oid, seconds] = line?.split(" ") ?? [];
    return oid ? { oid, committedAt: Number(seconds) * 1000 } : null;
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await tryGit(this.folder, "merge-base", "--is-ancestor", commit, of)) !== null;
  }

  async readFile(ref: string, path: string): Promise<Buffer | null> {
    if (this.configFile && path === CONFIG_PATH) return readFile(this.configFile);
    const options = {
      cwd: this.folder,
      env: GIT_ENVIRONMENT,
      encoding: "buffer",
      stripFinalNewline: false,
      reject: false,
    } as const;
    const result = await execa(
      "git",
      ["cat-file", "blob", "--end-of-options", `${this.named(ref)}:${path}`],
      options,
    );
    if (result.exitCode === undefined) throw result;
    return result.exitCode === 0 ? Buffer.from(result.stdout) : null;
  }

  async diff(base: string, head: string): Promise<FileChange[]> {
    const lines =
      (await tryGit(
        this.folder,
        "diff",
        "--numstat",
        "--no-renames",
        "--no-ext-diff",
        `${base}...${head}`,
      )) ?? "";
    return [...lines.matchAll(/^(\S+)\t(\S+)\t(.+)$/gm)].map(([, added, deleted, filename = ""]) => ({
      filename,
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
    }));
  }

  serve(
    service: GitService,
    protocol: string,
    request: Buffer | null,
    pushable: readonly string[],
  ): ReadableStream {
    const shown = pushable.map((branch) => `receive.hideRefs=!refs/heads/${branch}`);
    const settings = [...SERVING, ...shown].flatMap((setting) => ["-c", setting]);
    const args = [...settings, service, "--stateless-rpc", ...(request ? [] : ["--advertise-refs"]), "."];
    const env = { ...process.env, ...GIT_ENVIRONMENT, GIT_PROTOCOL: protocol };
    const child = spawn("git", args, { cwd: this.folder, env, stdio: ["pipe", "pipe", "ignore"] });
    child.on("error", (error) => child.stdout.destroy(error));
    child.stdin.on("error", () => child.kill()).end(request ?? undefined);
    return Readable.toWeb(child.stdout) as ReadableStream;
  }

  private named(ref: string): string {
    return ref === "HEAD" ? `refs/heads/${this.defaultBranch}` : ref;
  }
}
