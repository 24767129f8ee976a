import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { DEFAULT_CONFIG } from "../../config/parse-config.ts";
import { folderStore, traitsOf } from "../../config/stores/index.ts";
import { describeStore } from "../../config/stores.ts";
import { packagePath } from "../../install/package-root.ts";
import {
  type Manifest,
  manifestSchema,
  Store,
  type StoreContext,
  type VerifyFailure,
} from "../../runner/stores/store.ts";
import { printable, readInput } from "../input.ts";
import { readValidConfig } from "../named-files.ts";

interface Options {
  readonly json?: boolean;
  readonly config?: string;
}

type Place = Pick<StoreContext, "stores" | "repository" | "issue">;
type Open = (place: Place) => Store;

interface Subject {
  /** Which manifests these are. */
  readonly scope: string;
  readonly manifests: readonly Manifest[];
  /** The manifests that could not be read. */
  readonly damaged: readonly string[];
}

type CellFailure = VerifyFailure & { readonly cell: string };

const HEADINGS: Readonly<Record<VerifyFailure["answer"], string>> = {
  missing: "Missing",
  different: "Different",
  empty: "Empty",
  unchecked: "Could not check",
};
const TARGET_FIX = "Name a manifest, an issue's or a job's folder in a store, or `owner/repo#N`.";
const STORE_FOLDER = /^(.*)\/([^/]+\/[^/]+)\/issue-(\d+)(?:\/([^/]+))?$/;

/** Only reads: nothing is uploaded again, and nothing is removed. */
export async function verify(target: string, options: Options): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), "epm-verify-"));
  const env = process.env as Record<string, string>;
  const open: Open = (place) =>
    new Store({ ...place, job: "", commit: "", pythonFolder: packagePath("action/python"), env, scratch });
  try {
    const { scope, manifests, damaged } = await find(target, options, open);
    const [first] = manifests;
    if (!first && damaged.length === 0) throw new Error(`There is no manifest for ${scope}.`);
    const verified = first ? await open(first).verify(manifests, {}) : [];
    const findings: CellFailure[] = [
      ...verified.flatMap(({ manifest: { job, folder }, findings }) =>
        findings.map((finding) => ({ cell: `${job}/${folder}`, ...finding })),
      ),
      ...damaged.map((path) => ({ cell: "", path, answer: "unchecked", detail: "it is damaged" }) as const),
    ];
    const sizes = manifests.flatMap(({ files }) => files.map(({ size }) => size));
    const totals = { cells: manifests.length, files: sizes.length, bytes: sizes.reduce((a, b) => a + b, 0) };
    const verdict = findings.length === 0 ? "PASS" : "FAIL";
    const readable = [
      `Checked ${scope}. Cells: ${totals.cells}. Files: ${totals.files}. Bytes: ${totals.bytes}.`,
      ...byAnswer(findings),
      verdict,
    ];
    console.log(
      options.json
        ? JSON.stringify({ verdict, scope, ...totals, findings })
        : readable.map(printable).join("\n"),
    );
    if (verdict === "FAIL") process.exitCode = 1;
  } catch (error) {
    console.error(`epm: ${printable(`${target}: ${(error as Error).message}`)}`);
    process.exitCode = 1;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function byAnswer(findings: readonly CellFailure[]): string[] {
  return Object.entries(HEADINGS).flatMap(([answer, heading]) => {
    const lines = findings
      .filter((finding) => finding.answer === answer)
      .map(({ cell, path, detail }) => `  ${cell && `${cell}/`}${path}: ${detail}`);
    return lines.length === 0 ? [] : [`${heading} (${lines.length}):`, ...lines];
  });
}

async function find(target: string, options: Options, open: Open): Promise<Subject> {
  const status = await stat(target).catch(() => null);
  const [, repository, issue] = /^(\w[\w.-]*\/[\w.-]+)#(\d+)$/.exec(target) ?? [];
  if (repository && !status) {
    const { stores } = options.config ? await readValidConfig(options.config) : DEFAULT_CONFIG;
    return fromStore({ stores, repository, issue: Number(issue) }, null, open);
  }
  if (!status) throw new Error(`There is no such file or folder. ${TARGET_FIX}`);
  if (options.config) throw new Error("A manifest names its own stores. Leave out `--config`.");
  if (!status.isDirectory()) return fromFile(target);
  const folder = placeOf(target);
  if (!folder) throw new Error(`This is not \`STORE/OWNER/REPO/issue-N\` or a job in it. ${TARGET_FIX}`);
  return fromStore({ ...folder, stores: { here: folderStore(folder.directory) } }, folder.job, open);
}

function placeOf(folder: string): (Omit<Place, "stores"> & { directory: string; job: string | null }) | null {
  const [, directory, repository, issue, job = null] = STORE_FOLDER.exec(resolve(folder)) ?? [];
  return repository ? { directory: directory || "/", repository, issue: Number(issue), job } : null;
}

async function fromStore(place: Place, job: string | null, open: Open): Promise<Subject> {
  const store = open(place);
  const [where] = Object.values(place.stores).map(describeStore);
  const issue = `${place.repository}#${place.issue} in ${where}`;
  if (job) return { scope: `job ${job} of ${issue}`, ...(await store.delivered(job)) };
  const sealed = await store.sealed(place.issue, null);
  if (sealed.length > 0) return { scope: `the sealed outputs of ${issue}`, manifests: sealed, damaged: [] };
  return { scope: `the unsealed uploads of ${issue}`, ...(await store.delivered(null)) };
}

async function fromFile(path: string): Promise<Subject> {
  const manifests = parseManifests(await readInput(path, "json"));
  const here = placeOf(dirname(path));
  const isInFolder = ({ stores, home }: Manifest): boolean =>
    stores[home] !== undefined && traitsOf(stores[home]).isPlainFolder === true;
  // In a store that was copied or is mounted elsewhere, the files meant are those beside the manifest.
  const beside = (manifest: Manifest): Manifest =>
    here?.repository === manifest.repository && here.issue === manifest.issue && isInFolder(manifest)
      ? { ...manifest, stores: { ...manifest.stores, [manifest.home]: folderStore(here.directory) } }
      : manifest;
  return { scope: path, manifests: manifests.map(beside), damaged: [] };
}

function parseManifests(text: string): Manifest[] {
  const manifest = manifestSchema.refine(({ stores, files, runs }) =>
    [...files, ...(runs ? [runs] : [])].every(({ store }) => store in stores),
  );
  try {
    const data = z.union([manifest, z.object({ manifests: z.array(manifest) })]).parse(JSON.parse(text));
    return "manifests" in data ? data.manifests : [data];
  } catch {
    throw new Error("This is not a manifest, or it is damaged. Name a `*.manifest.json` or a `sealed.json`.");
  }
}
