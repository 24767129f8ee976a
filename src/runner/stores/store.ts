import { createHash } from "node:crypto";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import * as z from "zod";
import { traitsOf } from "../../config/stores/index.ts";
import { localFolderOf, type StoreConfig, storeSchema } from "../../config/stores.ts";
import { cellMetricsSchema } from "../../protocol/results/table.ts";
import { findingSchema } from "../../protocol/runs/job-outcome.ts";
import type { MetricSources } from "../../protocol/spec/stages.ts";
import { readForUpload } from "../results/manifest-metrics.ts";
import { innerPath, stepsDoneSchema } from "../reuse/step-records.ts";
import { judgedCurveSchema, verdictSchema } from "../search/verdicts.ts";
import { StorePython } from "./store-python.ts";

/** The Hub's commit quota is counted by the hour, and its request quota by five minutes. */
const WRITE_WAIT_SECONDS = 3900;
const READ_WAIT_SECONDS = 330;
const LOG_WAIT_SECONDS = 60;
const CELLS_PER_FETCH = 500;

export interface StoreContext {
  /** In order: the first is the default, and holds the manifests. */
  readonly stores: Readonly<Record<string, StoreConfig>>;
  readonly repository: string;
  readonly issue: number;
  readonly job: string;
  readonly commit: string;
  readonly pythonFolder: string;
  /** The whole environment of the Python process. `EPM_PYTHON` names the interpreter. */
  readonly env: Record<string, string>;
  /** A folder on the work disk. */
  readonly scratch: string;
  /** Without it, each call starts a process. */
  readonly python?: StorePython;
}

export interface CellUpload extends Pick<Manifest, "done" | "curve" | "pruned"> {
  /** An absolute path. */
  readonly output: string;
  /** The cell's id within the issue: one path segment. */
  readonly folder: string;
  readonly stage: string;
  readonly name: string;
  readonly parameters: Record<string, string>;
  /** The job that ran its steps, if that was an earlier one. */
  readonly trainedBy?: string;
  readonly sources?: MetricSources;
  /** Files of metrics that its last attempt did not write, and where that attempt starts in its log. */
  readonly stale?: readonly string[];
  readonly logFrom?: number;
  /** With none, everything goes to the default store. */
  readonly delivers: readonly { readonly path: string; readonly store: string }[];
}

/** `action/python/epm/manifest.py` explains the fields. */
export const manifestSchema = z.object({
  format: z.literal(2),
  repository: innerPath,
  issue: z.number(),
  job: innerPath,
  folder: innerPath,
  commit: z.string(),
  stage: z.string(),
  name: z.string(),
  parameters: z.record(z.string(), z.string()),
  metrics: cellMetricsSchema,
  metric_notes: z.array(z.string()).optional(),
  metric_sources: z.object({ digest: z.string(), stale: z.array(z.string()) }).optional(),
  done: stepsDoneSchema.optional(),
  curve: judgedCurveSchema.optional(),
  pruned: verdictSchema.optional(),
  stores: z.record(z.string(), storeSchema),
  home: z.string(),
  files: z.array(
    z.object({
      path: innerPath,
      size: z.number(),
      sha256: z.string(),
      git_blob: z.string().optional(),
      md5: z.string().optional(),
      crc32_of_parts: z.string().optional(),
      store: z.string(),
      revision: z.string(),
      location: z.string(),
      stamp: z.string(),
    }),
  ),
  runs: z.object({ store: z.string(), group: z.string() }).nullable(),
  findings: z.array(findingSchema),
});

const manifestsSchema = z.array(manifestSchema);
const preflightProblemSchema = z.object({
  /** The store's name, or the URL. */
  what: z.string(),
  answer: z.enum(["missing", "unchecked", "unwritable"]),
  detail: z.string(),
});
const replySchema = z.union([z.object({ error: z.string() }), z.object({ value: z.unknown() })]);

export type Manifest = z.output<typeof manifestSchema>;
export type VerifyFailure = z.output<typeof findingSchema>;
export type PreflightProblem = z.output<typeof preflightProblemSchema>;

/** Local output folders, by the cell's `folder`. */
type Outputs = Readonly<Record<string, string>>;

/** A job's stores, through the Python in `action/python`. Calls may overlap. */
export class Store {
  constructor(
    private readonly context: StoreContext,
    private readonly stop?: AbortSignal,
  ) {}

  /** The stores that cannot be written to, and the URLs that do not exist. */
  async preflight(storeNames: readonly string[], urls: readonly string[]): Promise<PreflightProblem[]> {
    if (storeNames.length + urls.length === 0) return [];
    return this.call("preflight", { names: storeNames, urls }, z.array(preflightProblemSchema));
  }

  /** One commit for each store. A store's failure is a finding in the manifest, which `verify` may repair. */
  async upload(cells: readonly CellUpload[]): Promise<Manifest[]> {
    if (cells.length === 0) return [];
    const described = [];
    for (const cell of cells)
      described.push({
        ...cell,
        ...(await readForUpload(cell)),
        runs: cell.pruned ? null : runGroup(this.context, cell),
      });
    return this.call("upload", { cells: described }, manifestsSchema, WRITE_WAIT_SECONDS);
  }

  /** Where `outputs` has a manifest's folder, bad files are sent once more. Use the manifests this returns. */
  async verify(
    manifests: readonly Manifest[],
    outputs: Outputs,
  ): Promise<{ manifest: Manifest; findings: VerifyFailure[] }[]> {
    if (manifests.length === 0) return [];
    const reply = z.array(z.object({ manifest: manifestSchema, findings: z.array(findingSchema) }));
    const mayWrite = Object.keys(outputs).length > 0;
    return this.call("verify", { manifests, outputs }, reply, mayWrite ? WRITE_WAIT_SECONDS : undefined);
  }

  /** Removes local copies, except those changed since or behind a link. Call it only after a PASS. */
  async release(manifests: readonly Manifest[], outputs: Outputs): Promise<void> {
    if (manifests.length > 0) await this.call("release", { manifests, outputs }, z.null());
  }

  /** Each folder's newest delivery that still verifies; `jobs` is oldest first. Throws if it cannot tell. */
  async finished(jobs: readonly string[], folders: readonly string[]): Promise<Manifest[]> {
    if (jobs.length === 0 || folders.length === 0) return [];
    return this.call("finished", { jobs, folders }, manifestsSchema);
  }

  /** Every manifest of these jobs, and those that these issues sealed, in that order. None is checked. */
  async earlier(jobs: readonly string[], issues: readonly number[]): Promise<Manifest[]> {
    if (jobs.length + issues.length === 0) return [];
    return this.call("earlier", { jobs, issues }, manifestsSchema);
  }

  /** Downloads each manifest's files, or only `paths`, to `into/PATH`, and checks their hashes. */
  async fetch(
    wanted: readonly { manifest: Manifest; into: string; paths?: readonly string[] }[],
  ): Promise<void> {
    if (wanted.length > 0) await this.call("fetch", { wanted }, z.null());
  }

  /** Reads some files of each cell, from checked copies that are removed afterwards. */
  async inCopies<Value>(
    manifests: readonly Manifest[],
    pathsOf: (manifest: Manifest) => readonly string[],
    read: (folder: string, manifest: Manifest) => Promise<Value>,
  ): Promise<Map<Manifest, Value>> {
    const values = new Map<Manifest, Value>();
    for (let start = 0; start < manifests.length; start += CELLS_PER_FETCH) {
      await mkdir(this.context.scratch, { recursive: true });
      const copies = await mkdtemp(join(this.context.scratch, "copies-"));
      const wanted = manifests
        .slice(start, start + CELLS_PER_FETCH)
        .map((manifest, at) => ({ manifest, into: join(copies, String(at)), paths: pathsOf(manifest) }));
      try {
        await this.fetch(wanted.filter(({ paths }) => paths.length > 0));
        for (const { manifest, into } of wanted) values.set(manifest, await read(into, manifest));
      } finally {
        await rm(copies, { recursive: true, force: true });
      }
    }
    return values;
  }

  /** The text of the table that an issue sealed. Release 0.1.0 stored none. */
  sealedTable(issue: number): Promise<string | null> {
    return this.call("sealed_table", { issue }, z.string().nullable());
  }

  /** Records these as all of the issue's verified outputs, in place of any earlier record, with their table. */
  async seal(manifests: readonly Manifest[], table?: string): Promise<void> {
    await this.call("seal", { manifests, table }, z.null(), WRITE_WAIT_SECONDS);
  }

  /** What an issue of this repository sealed: nothing, if it has not passed. */
  sealed(issue: number, stage: string | null): Promise<Manifest[]> {
    return this.call("sealed", { issue, stage }, manifestsSchema);
  }

  /** One job's manifests, or each cell's newest, verified or not; and the names of unreadable ones. */
  delivered(job: string | null): Promise<{ manifests: Manifest[]; damaged: string[] }> {
    const reply = z.object({ manifests: manifestsSchema, damaged: z.array(z.string()) });
    return this.call("delivered", { of: job }, reply);
  }

  /** Puts the files of these folders in the job's part of the default store, and says where each is, by its name. */
  keepLogs(folders: readonly string[]): Promise<Record<string, string>> {
    return this.call("keep_logs", { folders }, z.record(z.string(), z.string()), LOG_WAIT_SECONDS);
  }

  /** For each job, the text of those of `names` that it has stored. */
  async logs(jobs: readonly string[], names: readonly string[]): Promise<Record<string, string>[]> {
    if (jobs.length === 0) return [];
    return this.call("logs", { jobs, names }, z.array(z.record(z.string(), z.string())));
  }

  private async call<Reply>(
    operation: string,
    request: object,
    schema: z.ZodType<Reply>,
    timeout = READ_WAIT_SECONDS,
  ): Promise<Reply> {
    const { repository, issue, job, commit, env, pythonFolder } = this.context;
    const python = this.context.python ?? new StorePython(pythonFolder, env);
    await mkdir(this.context.scratch, { recursive: true });
    const scratch = await mkdtemp(join(this.context.scratch, "store-"));
    try {
      const stores = Object.entries(this.context.stores);
      const whole = { repository, issue, job, commit, stores, scratch, timeout, ...request };
      const reply = replySchema.parse(JSON.parse(await python.call(operation, whole, this.stop)));
      if ("error" in reply) throw new Error(reply.error);
      return schema.parse(reply.value);
    } finally {
      if (!this.context.python) await python.close();
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

/** The folder whose files `upload` stores beside the cell's manifest, and then removes. */
export function logsBeside({ output }: Pick<CellUpload, "output">): string {
  return `${output}.to-store`;
}

/** A cell's runs go to the first store that it uses which tracks runs, in a group that no other cell or job has. */
function runGroup({ stores, repository, issue, job }: StoreContext, cell: CellUpload): Manifest["runs"] {
  const store = Object.entries(stores).find(
    ([name, config], index) =>
      traitsOf(config).runVariables && (index === 0 || cell.delivers.some((to) => to.store === name)),
  )?.[0];
  if (store === undefined) return null;
  const id = createHash("sha256")
    .update(`${repository}/${issue}/${cell.trainedBy ?? job}/${basename(cell.output)}`)
    .digest("hex");
  return { store, group: `issue-${issue}-${basename(cell.output).slice(0, 90)}-${id.slice(0, 12)}` };
}

/** What a cell's steps need so that the runs they log can be found and checked. */
export function storeVariables(context: StoreContext, cell: CellUpload): Record<string, string> {
  const runs = runGroup(context, cell);
  const config = runs && context.stores[runs.store];
  return (config && traitsOf(config).runVariables?.(runs.group)) ?? {};
}

/** The least milliseconds between two batches from one machine to these stores. */
export function uploadSpacing(stores: readonly StoreConfig[]): number {
  return Math.max(0, ...stores.map((store) => traitsOf(store).uploadSpacing));
}

/** The local folders that the stores write to. They may not exist yet. */
export function storeFolders({ stores, env, scratch }: StoreContext): string[] {
  const folders = Object.values(stores).flatMap((store) => [
    localFolderOf(store)?.replace(/^~(?=\/)/, () => env.HOME || homedir()) ?? [],
    // Git stages a copy of each batch there, and every download passes through it.
    traitsOf(store).isPlainFolder ? [] : scratch,
  ]);
  return [...new Set(folders.flat())];
}
