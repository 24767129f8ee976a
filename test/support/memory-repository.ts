import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { diffLines } from "diff";
import { CONFIG_PATH } from "../../src/protocol/names.ts";

/** A repository without git, for tests that clone nothing. Starting git costs more than the rest of a scenario. */
export class MemoryRepository {
  readonly defaultBranch = "main";
  private readonly commits = new Map();
  private readonly heads = new Map();

  constructor(private readonly configFile: string) {
    this.push("main", {});
  }

  push(branch, files) {
    const parent = this.heads.get(branch) ?? this.heads.get("main");
    const oid = createHash("sha1").update(`commit ${this.commits.size}`).digest("hex");
    const commit = {
      oid,
      committedAt: Math.floor(Date.now() / 1000) * 1000,
      parent,
      files: { ...parent?.files, ...files },
    };
    this.commits.set(oid, commit);
    this.heads.set(branch, commit);
    return oid;
  }

  private find(ref) {
    const byHash =
      /^[\da-f]{4,}$/.test(ref) && [...this.commits.values()].find(({ oid }) => oid.startsWith(ref));
    return this.heads.get(ref === "HEAD" ? "main" : ref.replace("refs/heads/", "")) ?? (byHash || null);
  }

  private history(ref) {
    const line = [];
    for (let commit = this.find(ref); commit; commit = commit.parent) line.push(commit);
    return line;
  }

  async resolve(ref) {
    const commit = this.find(ref);
    return commit && { oid: commit.oid, committedAt: commit.committedAt };
  }

  async isAncestor(commit, of) {
    return this.history(of).includes(this.find(commit));
  }

  async readFile(ref, path) {
    if (path === CONFIG_PATH) return readFileSync(this.configFile);
    const text = this.find(ref)?.files[path];
    return text === undefined ? null : Buffer.from(text);
  }

  async diff(base, head) {
    const fork = this.history(head).find((commit) => this.history(base).includes(commit));
    const changed = Object.entries(this.find(head).files).filter(([path, text]) => fork.files[path] !== text);
    return changed.map(([filename, text]) => {
      const parts = diffLines(fork.files[filename] ?? "", text);
      const lines = (kind) => parts.reduce((sum, part) => sum + (part[kind] ? part.count : 0), 0);
      return { filename, additions: lines("added"), deletions: lines("removed") };
    });
  }

  serve() {
    throw new Error("This test clones the repository, so it needs the `onDisk` fixture.");
  }
}
