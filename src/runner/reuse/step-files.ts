import { constants, existsSync, linkSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative } from "node:path";
import { at, entryAt, type Listing, raw } from "../work-folders/file-tree.ts";
import type { SavedFile } from "./step-records.ts";

// What a step leaves is noted when it passes, so that a later attempt can go on from there. Small files are
// copied. A large one counts for as long as it is unchanged: in the output folder, or behind a hard link.

const COPIED_BYTES = { file: 1_000_000, step: 4_000_000 };
const MOST_FILES = 20_000;
/** Python and Node round a file's time differently. */
export const SAME_TIME = 0.002;

export type Folders = Readonly<Record<SavedFile["place"], string>>;

/** `base` is a cell's output folder, beside which this lies. */
export function savedFolder(
  base: string,
  step: number,
  { kind, place }: Pick<SavedFile, "kind" | "place">,
): string {
  return join(`${base}.steps`, kind === "file" ? "linked" : "copied", String(step), place);
}

/** Once a cell is done, its links must not keep large files on the disk. */
export function removeLinks(base: string): void {
  rmSync(join(`${base}.steps`, "linked"), { recursive: true, force: true });
}

/** Undefined if the files could not be brought back. No step changes those of the last, so less is kept of it. */
export async function saveFiles(
  folders: Folders,
  listings: Readonly<Record<SavedFile["place"], Listing>>,
  step: { readonly index: number; readonly isLast: boolean },
): Promise<SavedFile[] | undefined> {
  const found = (["output", "work"] as const).flatMap((place) =>
    [...listings[place]].map(([path, entry]) => ({ place, path, ...entry })),
  );
  if (found.length > MOST_FILES || found.some(({ kind }) => kind === "environment")) return undefined;
  const files: SavedFile[] = [];
  let room = COPIED_BYTES.step;
  for (const { place, path, kind, size, mtimeMs } of found.sort((a, b) => a.size - b.size)) {
    const from = at(folders[place], path);
    if (kind === "folder") files.push({ place, path, kind, size, mtimeMs });
    if (kind === "link") {
      const target = innerTarget(readlinkSync(from, "latin1"), path, folders, place);
      if (target === null) return undefined;
      files.push({ place, path, kind, size, mtimeMs, target });
    }
    if (kind !== "file") continue;
    const isSmall = size <= Math.min(room, COPIED_BYTES.file) && !(step.isLast && place === "output");
    const file = { place, path, kind: isSmall ? "copied" : "file", size, mtimeMs } as const;
    files.push(file);
    if (!isSmall && place === "output") continue;
    if (!isSmall && step.isLast) return undefined;
    const to = cleared(savedFolder(folders.output, step.index, file), path);
    if (isSmall) await copyFile(from, to);
    else linkSync(from, to);
    room -= isSmall ? size : 0;
  }
  return files;
}

/** Both folders may be elsewhere next time. Null for a link from one into the other. */
function innerTarget(
  target: string,
  path: string,
  folders: Folders,
  place: SavedFile["place"],
): string | null {
  if (!isAbsolute(target)) return target;
  const own = raw(folders[place]);
  if (target.startsWith(`${own}/`)) return relative(dirname(join(own, path)), target);
  return Object.values(folders).some((folder) => target.startsWith(raw(folder))) ? null : target;
}

/** Makes way for a file. Writing over one could write through a link. */
function cleared(folder: string, path: string): Buffer {
  mkdirSync(at(folder, dirname(path)), { recursive: true });
  rmSync(at(folder, path), { force: true, recursive: true });
  return at(folder, path);
}

function isUnchanged(folder: string, { path, size, mtimeMs }: SavedFile): boolean {
  const now = existsSync(at(folder, path)) ? entryAt(folder, path) : null;
  return now?.size === size && Math.abs(now.mtimeMs - mtimeMs) < SAME_TIME;
}

/** The folder on this machine that has the file as the step left it. */
export function folderHolding(base: string, step: number, file: SavedFile): string | null {
  if (file.place === "output" && isUnchanged(base, file)) return base;
  const saved = savedFolder(base, step, file);
  return (file.kind === "copied" ? existsSync(at(saved, file.path)) : isUnchanged(saved, file))
    ? saved
    : null;
}

export function hasContent({ kind }: SavedFile): boolean {
  return kind === "file" || kind === "copied";
}

/** Links go last, so that nothing is written through one. A file without a source must be there already. */
export async function placeFiles(
  files: readonly SavedFile[],
  into: (file: SavedFile) => string,
  from: (file: SavedFile) => string | null,
): Promise<void> {
  for (const file of files) {
    const [folder, source] = [into(file), hasContent(file) ? from(file) : null];
    if (file.kind === "folder") mkdirSync(at(folder, file.path), { recursive: true });
    else if (source !== null && source !== folder)
      await copyFile(at(source, file.path), cleared(folder, file.path), constants.COPYFILE_FICLONE);
  }
  const links = files.filter(({ kind }) => kind === "link");
  for (const link of links)
    if (!links.some(({ path, place }) => place === link.place && link.path.startsWith(`${path}/`)))
      symlinkSync(Buffer.from(link.target ?? "", "latin1"), cleared(into(link), link.path));
}
