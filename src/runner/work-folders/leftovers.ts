import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { at, type Entry, eachInTurn, entryAt, isByProduct, type Listing, type RawPath } from "./file-tree.ts";

/** What cells wrote in their working folders. Each path holds its last version, so the disk does not fill. */
export class Leftovers {
  /** Paths to which cells wrote different things. */
  readonly disputed = new Set<RawPath>();
  private readonly kinds = new Map<RawPath, Entry["kind"]>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {}

  get files(): RawPath[] {
    return [...this.kinds].flatMap(([path, kind]) => (kind === "folder" ? [] : path));
  }

  /** Moves them out of a cell's working folder, for one cell at a time. */
  take(from: string, written: Listing): Promise<void> {
    const taken = this.last.then(async () => {
      for (const [path, entry] of written) if (!isByProduct(path)) await this.takeOne(from, path, entry);
    });
    this.last = taken.catch(() => {});
    return taken;
  }

  /** Moves all that is not disputed into the checkout, where later stages find it. */
  async passOn(checkout: string): Promise<void> {
    await eachInTurn(this.kinds, ([path, kind]) => {
      if (!this.disputed.has(path)) this.move(this.folder, checkout, path, kind);
    });
  }

  private async takeOne(from: string, path: RawPath, entry: Entry): Promise<void> {
    const isRepeated = this.kinds.has(path) && entry.kind !== "folder" && !this.disputed.has(path);
    if (isRepeated && !(await this.holdsSame(from, path, entry))) this.disputed.add(path);
    if (isRepeated) rmSync(at(this.folder, path), { recursive: true, force: true });
    this.kinds.set(path, entry.kind);
    this.move(from, this.folder, path, entry.kind);
  }

  private move(from: string, to: string, path: RawPath, kind: Entry["kind"]): void {
    try {
      mkdirSync(at(to, kind === "folder" ? path : dirname(path)), { recursive: true });
      if (kind !== "folder") renameSync(at(from, path), at(to, path));
    } catch (error) {
      // One cell made a file where another made a folder.
      if (!/^E(?:EXIST|NOTDIR|ISDIR|NOTEMPTY|NOENT)$/.test((error as NodeJS.ErrnoException).code ?? ""))
        throw error;
      this.disputed.add(path);
    }
  }

  private async holdsSame(from: string, path: RawPath, { kind, size }: Entry): Promise<boolean> {
    const held = entryAt(this.folder, path);
    if (held?.kind !== kind || held.size !== size) return false;
    const [ours, theirs] = [at(this.folder, path), at(from, path)];
    if (kind === "link") return readlinkSync(ours, "latin1") === readlinkSync(theirs, "latin1");
    return kind === "file" && (await hashOf(ours)) === (await hashOf(theirs));
  }
}

async function hashOf(file: Buffer): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest("hex");
}
