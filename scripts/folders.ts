import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";

export function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return paths.map((path) => `${folder}/${path}`).sort();
}

export function docPages(): string[] {
  return filesUnder("docs").filter((path) => path.endsWith(".md"));
}

export function sourceFolders(): string[] {
  const sources = filesUnder("src").filter((path) => path.endsWith(".ts"));
  return [...new Set(sources.map(dirname))];
}

/** The one line of a folder's README. */
export function purposeOf(folder: string): string {
  const path = `${folder}/README.md`;
  const text = existsSync(path) ? readFileSync(path, "utf8").trim() : "";
  if (!text || text.includes("\n"))
    throw new Error(`Write ${path}: one line that says what the folder is for.`);
  return text;
}
