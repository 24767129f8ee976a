export interface Commit {
  readonly oid: string;
  readonly committedAt: number;
}

/** The code behind the local GitHub's repository. */
export interface GitSource {
  readonly defaultBranch: string;
  /** `HEAD` is the default branch, as on GitHub. */
  resolve(ref: string): Promise<Commit | null>;
  isAncestor(commit: string, of: string): Promise<boolean>;
  readFile(ref: string, path: string): Promise<string | null>;
  /** One exchange of git's smart HTTP protocol. Without a request, it advertises the refs. */
  uploadPack(protocol: string, request: Buffer | null): ReadableStream;
}
