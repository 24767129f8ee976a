import { isUtf8 } from "node:buffer";
import { constants, realpathSync, renameSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { at, entryAt, listTree, type RawPath, readable } from "../work-folders/file-tree.ts";

/**
 * Readies a finished cell's output folder for its upload, which comes when the next cell already has
 * its working folder. Returns the new names of the files that it had to rename, and the dead links.
 */
export async function prepareOutputs(
  output: string,
  jobFolder: string,
): Promise<{ renamed: string[]; deadLinks: string[] }> {
  const deadLinks = await copyLinkedFiles(output, realpathSync(jobFolder));
  const renamed: string[] = [];
  // Deepest first, so that each path still leads to its file.
  for (const path of [...(await listTree(output)).keys()].reverse()) {
    const wanted = join(dirname(path), portableName(basename(path)));
    // A name that is taken is left for the upload check to refuse.
    if (wanted === path || entryAt(output, wanted)) continue;
    renameSync(at(output, path), at(output, wanted));
    renamed.push(readable(wanted));
  }
  return { renamed, deadLinks };
}

/** Stores, links and comments need UTF-8 on one line. Other bytes are written as in a URL. */
function portableName(name: RawPath): RawPath {
  const isText = isUtf8(Buffer.from(name, "latin1"));
  const escaped = [...name].map((character) => {
    const byte = character.charCodeAt(0);
    const isPlain = byte >= 0x20 && (isText || byte < 0x80);
    return isPlain ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  });
  return escaped.join("");
}

/** A link to the working folder, an input or an earlier stage's file becomes a copy of what it leads to now. */
async function copyLinkedFiles(output: string, jobFolder: string): Promise<string[]> {
  const deadLinks: string[] = [];
  for (const [path, { kind }] of await listTree(output)) {
    const link = join(output, readable(path));
    const target = kind === "link" ? targetOf(link) : null;
    if (kind === "link" && target === null) deadLinks.push(readable(path));
    if (!target?.startsWith(`${jobFolder}/`)) continue;
    await rm(link);
    await cp(target, link, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE });
  }
  return deadLinks;
}

/** Null for a dead link. */
function targetOf(link: string): string | null {
  try {
    return realpathSync(link);
  } catch {
    return null;
  }
}
