import { type Dirent, existsSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToTimers } from "node:timers/promises";

/** A path within a tree, with one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

export interface Entry {
  /** An environment holds installed packages. It is listed as a whole. */
  readonly kind: "file" | "folder" | "environment" | "link" | "special";
  readonly size: number;
  readonly mtimeMs: number;
  /** Differs after a write. It leaves out the change time, which making a hard link moves too. */
  readonly stamp: string;
}

/** A folder comes before what it holds. */
export type Listing = Map<RawPath, Entry>;

const ENTRIES_BETWEEN_YIELDS = 2_000;

export function at(root: string, path: RawPath): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
}

export function readable(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function raw(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

export function namesIn(root: string, folder: RawPath): string[] {
  return readdirSync(at(root, folder), { encoding: "latin1" });
}

/** None, if the folder is absent or cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function childrenOf(folder: string): string[] {
  return entriesOf(folder).map(({ name }) => join(folder, name));
}

export function entryAt(root: string, path: RawPath): Entry | null {
  const stats = lstatSync(at(root, path), { throwIfNoEntry: false });
  if (!stats) return null;
  const { ino, mode, size, mtimeMs } = stats;
  const kind = kindOf(stats, root, path);
  const stamp = kind === "file" || kind === "link" ? `${ino} ${mode} ${size} ${mtimeMs}` : kind;
  return { kind, size, mtimeMs, stamp };
}

function kindOf(stats: Stats, root: string, path: RawPath): Entry["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isSymbolicLink()) return "link";
  if (!stats.isDirectory()) return "special";
  const isEnvironment =
    /(?:^|\/)node_modules$/.test(path) ||
    ["pyvenv.cfg", "conda-meta"].some((sign) => existsSync(at(root, `${path}/${sign}`)));
  return isEnvironment ? "environment" : "folder";
}

/** For a loop of synchronous calls, which are several times quicker, but must not starve the job's watch. */
export async function eachInTurn<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let done = 0;
  for (const item of items) {
    work(item);
    if (++done % ENTRIES_BETWEEN_YIELDS === 0) await yieldToTimers();
  }
}

/** Follows no link. A folder that may not be read is listed as an environment: as a whole. */
export async function listTree(root: string): Promise<Listing> {
  const listing: Listing = new Map();
  const paths = namesIn(root, "");
  await eachInTurn(paths, (path) => {
    const entry = entryAt(root, path);
    if (!entry) return;
    listing.set(path, entry);
    try {
      if (entry.kind === "folder") for (const name of namesIn(root, path)) paths.push(`${path}/${name}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
      listing.set(path, { ...entry, kind: "environment", stamp: "environment" });
    }
  });
  return listing;
}

/** What git and Python write on the side. No step means it as a result. */
export function isByProduct(path: RawPath): boolean {
  return /(?:^|\/)(?:\.git|__pycache__)(?:\/|$)/.test(path);
}
