import {
  constants,
  copyFileSync,
  linkSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname } from "node:path";
import {
  at,
  type Entry,
  eachInTurn,
  entryAt,
  isByProduct,
  type Listing,
  listTree,
  type RawPath,
} from "./file-tree.ts";

/** Of real copies in one working folder. The files beyond it are cloned or, failing that, hard-linked. */
export const COPIED_BYTES = 256_000_000;
const BLOCK_BYTES = 4_096;

export interface Checkout {
  readonly folder: string;
  readonly listing: Listing;
  readonly tooLargeToCopy: ReadonlySet<RawPath>;
}

/** Large files, and those among many others, are most likely data that is only read. So they go uncopied first. */
export async function readCheckout(folder: string, copiedBytes: number): Promise<Checkout> {
  const listing = await listTree(folder);
  const files = [...listing].filter(([, { kind }]) => kind === "file");
  const filesIn = new Map<RawPath, number>();
  for (const [path] of files) filesIn.set(dirname(path), (filesIn.get(dirname(path)) ?? 0) + 1);
  const ranked = files
    .map(([path, { size }]) => {
      const bytes = Math.max(size, BLOCK_BYTES);
      return { path, bytes, weight: bytes * (filesIn.get(dirname(path)) ?? 1) };
    })
    .sort((a, b) => a.weight - b.weight);
  const tooLargeToCopy = new Set<RawPath>();
  let room = copiedBytes;
  for (const { path, bytes } of ranked) {
    if (bytes > room) tooLargeToCopy.add(path);
    else room -= bytes;
  }
  return { folder, listing, tooLargeToCopy };
}

/**
 * A copy of the checkout that cells use one after another. Its folders are real, since `find` and
 * `os.walk` pass over a link to one, and a step would miss data without a word.
 */
export class CheckoutCopy {
  private readonly placed = new Map<RawPath, string>();
  private readonly hardLinks = new Set<RawPath>();
  private canClone = true;

  constructor(
    readonly folder: string,
    private readonly checkout: Checkout,
  ) {}

  /** Of what `fill` put in. */
  get stamps(): ReadonlyMap<RawPath, string> {
    return this.placed;
  }

  /** Puts in whatever it lacks. */
  async fill(): Promise<void> {
    mkdirSync(this.folder, { recursive: true });
    await eachInTurn(this.checkout.listing, ([path, entry]) => {
      if (this.placed.has(path)) return;
      try {
        this.place(path, entry);
      } catch (error) {
        // Something that `setup` left running may have removed it from the checkout.
        if (!entryAt(this.checkout.folder, path)) return;
        throw error;
      }
      this.placed.set(path, entryAt(this.folder, path)?.stamp ?? "");
    });
  }

  /** What a cell has made or changed, and the hard links through which the checkout itself has changed. */
  async changes(): Promise<{ written: Listing; writtenThrough: RawPath[] }> {
    const now = await listTree(this.folder);
    const writtenThrough: RawPath[] = [];
    await eachInTurn(this.placed, ([path, stamp]) => {
      if (now.get(path)?.stamp === stamp) {
        now.delete(path);
        return;
      }
      this.placed.delete(path);
      if (this.hardLinks.delete(path) && this.hasChangedInCheckout(path)) writtenThrough.push(path);
    });
    return { written: now, writtenThrough };
  }

  async remove(written: Listing): Promise<void> {
    await eachInTurn([...written.keys()].reverse(), (path) =>
      rmSync(at(this.folder, path), { recursive: true, force: true }),
    );
  }

  /** A change of mode or links leaves the content alone, and git touches the packs that it reads. */
  private hasChangedInCheckout(path: RawPath): boolean {
    const [before, now] = [this.checkout.listing.get(path), entryAt(this.checkout.folder, path)];
    return !isByProduct(path) && (before?.size !== now?.size || before?.mtimeMs !== now?.mtimeMs);
  }

  private place(path: RawPath, { kind, mtimeMs }: Entry): void {
    const [from, to] = [at(this.checkout.folder, path), at(this.folder, path)];
    if (kind === "folder") mkdirSync(to);
    else if (kind === "environment") symlinkSync(from, to);
    else if (kind === "link") symlinkSync(this.ownTarget(readlinkSync(from, "buffer")), to);
    else if (kind === "special") linkSync(from, to);
    else if (this.checkout.tooLargeToCopy.has(path) && !this.clone(from, to) && hardLink(from, to))
      this.hardLinks.add(path);
    else {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
      // `make` and Python's caches go by it.
      utimesSync(to, mtimeMs / 1_000, mtimeMs / 1_000);
    }
  }

  private clone(from: Buffer, to: Buffer): boolean {
    try {
      if (this.canClone) copyFileSync(from, to, constants.COPYFILE_FICLONE_FORCE);
    } catch {
      this.canClone = false;
    }
    return this.canClone;
  }

  /** An absolute link into the checkout leads to the same place in the copy. */
  private ownTarget(target: Buffer): Buffer {
    const prefix = at(this.checkout.folder, "");
    const isInside = Buffer.concat([target, Buffer.from("/")])
      .subarray(0, prefix.length)
      .equals(prefix);
    return isInside ? Buffer.concat([at(this.folder, ""), target.subarray(prefix.length)]) : target;
  }
}

/** False on a disk that has no hard links, such as some network volumes. */
function hardLink(from: Buffer, to: Buffer): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}
