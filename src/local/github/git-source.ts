export interface Commit {
  readonly oid: string;
  readonly committedAt: number;
}

export interface FileChange {
  readonly filename: string;
  readonly additions: number;
  readonly deletions: number;
}

export type GitService = "upload-pack" | "receive-pack";

/** The code behind the local GitHub's repository. */
export interface GitSource {
  readonly defaultBranch: string;
  /** `HEAD` is the default branch, as on GitHub. */
  resolve(ref: string): Promise<Commit | null>;
  isAncestor(commit: string, of: string): Promise<boolean>;
  readFile(ref: string, path: string): Promise<Buffer | null>;
  /** What `head` changes since it left `base`. A binary file has no lines. */
  diff(base: string, head: string): Promise<FileChange[]>;
  /** One exchange of git's smart HTTP protocol. Without a request, it advertises the refs. A push can move only `pushable` branches. */
  serve(
    service: GitService,
    protocol: string,
    request: Buffer | null,
    pushable: readonly string[],
  ): ReadableStream;
}
