import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";

/** Lists what epm wrote in a folder, which is all that it will ever replace or remove there. A stored format. */
const RECEIPT = ".epm-site.json";
const OWN_NAME = /^(?:[\w-]+\.html|(?:assets|figures)\/[\w-]+\.\w+)$/;
const receipt = z.object({ format: z.literal(1), files: z.array(z.string().regex(OWN_NAME)) });

export function checkFolder(folder: string): void {
  let nearest = folder;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (!statSync(nearest).isDirectory())
    throw new Error(`--out: ${nearest} is not a folder. Name a folder, which need not exist.`);
}

/** Changes nothing unless it can write everything. */
export function writeSite(folder: string, files: ReadonlyMap<string, string | Buffer>): void {
  const ours = readReceipt(folder);
  const found = (name: string) => lstatSync(join(folder, name), { throwIfNoEntry: false });
  const subfolders = [...new Set([...files.keys(), ...ours].map(dirname))].filter((name) => name !== ".");
  const foreign =
    subfolders.find((name) => found(name)?.isDirectory() === false) ??
    [...files.keys()].find((name) => found(name) && !ours.has(name));
  if (foreign)
    throw new Error(
      `${join(folder, foreign)} is in the way, and epm did not write it. Move it, or give another --out. Nothing was written.`,
    );
  for (const name of subfolders) mkdirSync(join(folder, name), { recursive: true });
  const replace = (name: string, content: string | Buffer): void => {
    // Writing in place would follow a link.
    rmSync(join(folder, name), { force: true });
    writeFileSync(join(folder, name), content);
  };
  const record = (names: Iterable<string>): void =>
    replace(RECEIPT, JSON.stringify({ format: 1, files: [...new Set(names)] }));
  // First, so that a run which is cut short can be repeated.
  record([...ours, ...files.keys()]);
  for (const [name, content] of files) replace(name, content);
  for (const name of ours) if (!files.has(name)) rmSync(join(folder, name), { force: true });
  record(files.keys());
}

function readReceipt(folder: string): Set<string> {
  const file = join(folder, RECEIPT);
  if (!statSync(file, { throwIfNoEntry: false })) return new Set();
  try {
    return new Set(receipt.parse(JSON.parse(readFileSync(file, "utf8"))).files);
  } catch {
    throw new Error(`${file} is damaged, so epm cannot tell which files are its own. Give another --out.`);
  }
}
