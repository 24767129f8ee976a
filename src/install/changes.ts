import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Hosting } from "../config/hosting.ts";
import { parseConfig } from "../config/parse-config.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { inFile } from "../protocol/text/problems.ts";
import { mergeYaml } from "./merge.ts";
import { packagePath } from "./package-root.ts";
import {
  hashOf,
  RECEIPT_PATH,
  type Receipt,
  receiptOf,
  receiptSchema,
  shippedFiles,
} from "./shipped-files.ts";

export interface Change {
  readonly path: string;
  /** `keep` and `conflict` leave the user's edit; a conflict also puts the new text in `PATH.new`. */
  readonly action: "create" | "update" | "merge" | "remove" | "keep" | "conflict" | "unchanged";
  readonly text: string | null;
}

export interface Installation {
  readonly host: Hosting["host"];
  readonly changes: readonly Change[];
}

export interface Choices {
  readonly version: string;
  /** For a new config. An existing one says it itself. */
  readonly host?: Hosting["host"];
  readonly force?: boolean;
}

export function read(root: string, path: string): string | null {
  try {
    return readFileSync(join(root, path), "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new Error(
      `${path} cannot be read (${(error as NodeJS.ErrnoException).code}). Move what is in its way.`,
    );
  }
}

function readReceipt(root: string): Receipt | null {
  const text = read(root, RECEIPT_PATH);
  try {
    return text === null ? null : receiptSchema.parse(JSON.parse(normalizeText(text)));
  } catch {
    throw new Error(
      `${RECEIPT_PATH} is damaged, or a newer epm wrote it. Restore it with git, upgrade epm, or delete it.`,
    );
  }
}

/** Works out what `epm init` would do in the repository at `root`, and changes nothing. */
export function planInstallation(
  root: string,
  { version, host: asked, force = false }: Choices,
): Installation {
  const config = read(root, CONFIG_PATH);
  const parsed = parseConfig(config);
  // Which files belong here depends on the host, and a guess could remove the bot.
  if (!parsed.ok) {
    const lines = parsed.problems.map((problem) => `  ${inFile(CONFIG_PATH, problem)} ${problem.fix}`);
    throw new Error(`Nothing was changed, since the config is invalid.\n${lines.join("\n")}`);
  }
  const host = config === null ? (asked ?? "actions") : parsed.value.host;
  if (asked && asked !== host)
    throw new Error(
      `${CONFIG_PATH} makes the host "${host}". Write "host: ${asked}" there, and run epm init again.`,
    );
  const shipped = shippedFiles(host);
  const old = readReceipt(root);
  const changes = [...new Set([...shipped.keys(), ...Object.keys(old?.files ?? {})])].map((path) =>
    changeOf(path, read(root, path), shipped.get(path) ?? null, old, force),
  );
  const resolved = changes.map(
    (change): Change =>
      change.action === "keep" && change.text !== null && read(root, `${change.path}.new`) !== null
        ? { ...change, action: "conflict" }
        : change,
  );
  const receipt = receiptOf(version, shipped);
  const receiptText = `${JSON.stringify(receipt, null, 1)}\n`;
  const template = readFileSync(packagePath("templates/epm.yml"), "utf8").replace(
    /^host: .*/m,
    `host: ${host}`,
  );
  return {
    host,
    changes: [
      { path: CONFIG_PATH, action: config === null ? "create" : "unchanged", text: template },
      ...resolved,
      changeOf(RECEIPT_PATH, read(root, RECEIPT_PATH), receiptText, null, true),
    ],
  };
}

function changeOf(
  path: string,
  present: string | null,
  text: string | null,
  old: Receipt | null,
  force: boolean,
): Change {
  const change = (action: Change["action"], written = text): Change => ({ path, action, text: written });
  const installed = old?.files[path];
  if (present === null) {
    // A form that was deleted is not wanted. Without any other file, epm would not work.
    if (text !== null && installed && !force && path.includes("/ISSUE_TEMPLATE/")) return change("keep");
    return change(text === null ? "unchanged" : "create");
  }
  const isEdited = hashOf(present) !== installed && !force;
  if (text === null) return change(isEdited ? "keep" : "remove");
  if (hashOf(present) === hashOf(text)) return change("unchanged");
  if (!isEdited) return change("update");
  if (hashOf(text) === installed) return change("keep");
  const base = old?.originals[path];
  const merged = base === undefined ? null : mergeYaml(base, normalizeText(present), text);
  return merged === null ? change("conflict") : change("merge", merged);
}

export function applyChanges(root: string, changes: readonly Change[]): void {
  for (const { path, action, text } of changes) {
    const file = join(root, action === "conflict" ? `${path}.new` : path);
    if (action === "remove") rmSync(file);
    if (action === "update") rmSync(`${file}.new`, { force: true });
    if (action === "keep" || action === "unchanged" || text === null) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}
