import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Hosting } from "../config/hosting.ts";
import { HOST_WORKFLOW_FILES, WORKFLOW_FILES } from "../protocol/names.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { packagePath } from "./package-root.ts";

export const ACTION_FOLDER = ".github/actions/epm";
export const RECEIPT_PATH = `${ACTION_FOLDER}/installed.json`;

/** What `epm init` last wrote. This is a stored format. It tells a user's edit from an older version. */
export const receiptSchema = z.object({
  format: z.literal(1),
  version: z.string(),
  /** Each file's SHA-256, with LF line ends. */
  files: z.record(z.string().regex(/^\.github\/(?!.*\.\.)[\w./-]+$/), z.string()),
  /** The text of the workflows and forms, as the base of a three-way merge. */
  originals: z.record(z.string(), z.string()),
});
export type Receipt = z.output<typeof receiptSchema>;

const NOT_SHIPPED = /(?:^|\/)(?:__pycache__|\w*tests|\.\w[^/]*|build|[^/]*\.egg-info)(?:\/|$)/;

function filesUnder(folder: string): [string, string][] {
  const root = packagePath(folder);
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => !NOT_SHIPPED.test(path) && statSync(join(root, path)).isFile())
    .sort()
    .map((path) => [path, readFileSync(join(root, path), "utf8")]);
}

/** The text of every file that this version keeps in a repository, by its path there. The config is the user's. */
export function shippedFiles(host: Hosting["host"]): Map<string, string> {
  if (!existsSync(packagePath("action/bundle/main.mjs")))
    throw new Error('The action is not built. Run "npm run build".');
  const under = (prefix: string, files: [string, string][]): [string, string][] =>
    files.map(([path, text]) => [`${prefix}/${path}`, text]);
  const jobs = WORKFLOW_FILES.map((name): [string, string] => [
    name,
    readFileSync(packagePath(`.github/workflows/${name}`), "utf8"),
  ]);
  // Under the App, each of their runs would cost a minute and do nothing.
  const others = filesUnder("templates/workflows").filter(
    ([name]) => host === "actions" || !HOST_WORKFLOW_FILES.includes(name),
  );
  return new Map([
    ...under(".github/workflows", [...jobs, ...others]),
    ...under(".github/ISSUE_TEMPLATE", filesUnder("templates/ISSUE_TEMPLATE")),
    ...under(ACTION_FOLDER, [...filesUnder("action"), [".gitattributes", "* linguist-generated\n"]]),
  ]);
}

export function isActionFile(path: string): boolean {
  return path.startsWith(`${ACTION_FOLDER}/`);
}

/** Git may check a file out with other line ends, and that is no edit. */
export function hashOf(text: string): string {
  return createHash("sha256").update(normalizeText(text)).digest("hex");
}

export function receiptOf(version: string, files: ReadonlyMap<string, string>): Receipt {
  return {
    format: 1,
    version,
    files: Object.fromEntries([...files].map(([path, text]) => [path, hashOf(text)])),
    originals: Object.fromEntries([...files].filter(([path]) => !isActionFile(path))),
  };
}
