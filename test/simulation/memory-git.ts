import { createHash } from "node:crypto";

/** Branches without files. Only commits pushed to `main` are on it. */
export class MemoryGit {
  readonly defaultBranch = "main";
  readonly commits = new Map();
  host = "app";
  /** Every config so far. The last is in force. */
  readonly configs = [];
  private readonly heads = new Map();

  get config() {
    return this.configs.at(-1);
  }

  get configText() {
    return `${this.config}\nhost: ${this.host}`;
  }

  push(branch, committedAt) {
    const oid = createHash("sha1").update(`commit ${this.commits.size}`).digest("hex");
    const commit = Object.freeze({ oid, committedAt, branch, order: this.commits.size });
    this.commits.set(oid, commit);
    this.heads.set(branch, commit);
    return oid;
  }

  async resolve(ref) {
    return (
      this.heads.get(ref === "HEAD" ? "main" : ref.replace("refs/heads/", "")) ??
      this.commits.get(ref) ??
      null
    );
  }

  async isAncestor(commit, of) {
    const [older, newer] = [this.commits.get(commit), this.commits.get(of)];
    return older.branch === newer.branch && older.order <= newer.order;
  }

  async readFile() {
    return Buffer.from(this.configText);
  }

  /** Every commit changes four lines. */
  async diff(base, head) {
    const [from, to] = [this.commits.get(base), this.commits.get(head)];
    const between = [...this.commits.values()].filter(
      ({ branch, order }) => branch === to.branch && order > from.order && order <= to.order,
    );
    return [{ filename: "train.py", additions: 4 * between.length, deletions: 0 }];
  }
}
