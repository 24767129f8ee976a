import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { describeStore, localFolderOf } from "../../config/stores.ts";
import type { Policy } from "../../pipeline/policy.ts";
import type { Job, State } from "../../pipeline/state/state.ts";
import { CONFIG_PATH } from "../../protocol/names.ts";
import { logFilesOf, type Provenance, provenanceSchema } from "../logs/provenance.ts";
import { type Manifest, Store, type StoreContext } from "./store.ts";

/** One attempt at a cell. */
export interface StoredLog {
  readonly text: string;
  readonly provenance: Provenance;
}

export interface StoredCell {
  readonly title: string;
  readonly manifest: Manifest;
}

/** Reads what an issue's jobs stored, from any machine that can reach the stores. */
export async function withStoredRun<Value>(
  { state, policy }: { readonly state: State; readonly policy: Pick<Policy, "config" | "configProblems"> },
  repository: string,
  pythonFolder: string,
  use: (run: StoredRun) => Promise<Value>,
): Promise<Value> {
  if (policy.configProblems.length > 0)
    throw new Error(`${CONFIG_PATH} is invalid, so the stores are not known. Run "epm validate".`);
  const scratch = await mkdtemp(join(tmpdir(), "epm-read-"));
  const env = process.env as Record<string, string>;
  const { stores } = policy.config;
  try {
    return await use(
      new StoredRun(state, {
        stores,
        repository,
        issue: state.issue,
        job: "",
        commit: "",
        pythonFolder,
        env,
        scratch,
      }),
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export class StoredRun {
  readonly store: Store;

  constructor(
    private readonly state: State,
    private readonly context: StoreContext,
  ) {
    this.store = new Store(context);
  }

  /** Another issue's part of the same stores. */
  storeOf(issue: number): Store {
    return new Store({ ...this.context, issue });
  }

  /** A sentence that says where was looked, for when nothing is found. */
  get whereabouts(): string {
    const [store] = Object.values(this.context.stores);
    const folder = store && localFolderOf(store)?.replace(/^~(?=\/)/, homedir);
    const isElsewhere = folder && !existsSync(folder);
    return `The store is ${store ? describeStore(store) : "not set"}${isElsewhere ? ", which this machine does not have. Do this on the runner, or mount its disk" : ""}.`;
  }

  /** Every attempt under the present approval, oldest first. Where there is none, the one that the cell was kept from. */
  logs(title: string): Promise<StoredLog[]> {
    return this.logsOf([title]);
  }

  async logsOf(titles: readonly string[], { onlyPresent = false } = {}): Promise<StoredLog[]> {
    const { present, earlier } = this.jobs();
    const found = await readLogs(this.store, present, titles);
    const lacking = (): string[] =>
      titles.filter((title) => !found.some(({ provenance }) => provenance.cell === title));
    // A cell that is still to run must not be shown with an older plan's log.
    const isSettled = present.length === 0 || this.state.attempt.verification?.passed;
    if (onlyPresent || lacking().length === 0) return found;
    for (const { title, manifest } of await this.cells())
      if (lacking().includes(title))
        found.push(...(await readLogs(this.storeOf(manifest.issue), [manifest.job], [title])));
    const older = isSettled ? await readLogs(this.store, earlier, lacking()) : [];
    return [...found, ...new Map(older.map((log) => [log.provenance.cell, log])).values()];
  }

  /** The cells of the results, once they are verified. Until then, each cell's newest upload by the last run. */
  async cells(): Promise<StoredCell[]> {
    const { state, store } = this;
    const { present, earlier } = this.jobs();
    const isSealed = state.attempt.verification?.passed || present.length === 0;
    const manifests =
      isSealed && present.length + earlier.length > 0 ? await store.sealed(state.issue, null) : [];
    if (manifests.length === 0) {
      const commits = state.jobs.slice(state.run.firstJob).map(({ commit }) => commit);
      const kept = state.jobs.filter(
        ({ id, commit }) => state.keepFrom.includes(id) && commits.includes(commit),
      );
      const jobs = earlier.filter((id) => present.length === 0 || kept.some((job) => job.id === id));
      for (const job of [...jobs, ...present]) manifests.push(...(await store.delivered(job)).manifests);
    }
    const hasStages =
      state.plan?.spec?.stages !== undefined || manifests.some(({ stage }) => stage !== "main");
    const titleOf = ({ stage, name, parameters }: Manifest): string =>
      !hasStages ? name : Object.keys(parameters).length === 0 ? stage : `${stage}/${name}`;
    return [...new Map(manifests.map((manifest) => [titleOf(manifest), manifest]))].map(
      ([title, manifest]) => ({
        title,
        manifest,
      }),
    );
  }

  private jobs(): { present: string[]; earlier: string[] } {
    const { jobs, run } = this.state;
    const started = (some: readonly Job[]): string[] => some.flatMap(({ id, claim }) => (claim ? id : []));
    return { present: started(jobs.slice(run.firstJob)), earlier: started(jobs.slice(0, run.firstJob)) };
  }
}

/** By cell, and each cell's in the order of `jobs`. */
export async function readLogs(
  store: Store,
  jobs: readonly string[],
  titles: readonly string[],
): Promise<StoredLog[]> {
  if (titles.length === 0) return [];
  const found = await store.logs(jobs, titles.map(logFilesOf).flatMap(Object.values));
  return titles.flatMap((title) =>
    found.flatMap((files, at) => {
      const names = logFilesOf(title);
      const [text, facts] = [files[names.log], files[names.provenance]];
      if (text === undefined || facts === undefined) return [];
      const provenance = parseProvenance(facts);
      // A running cell's log may have been replaced between the two reads.
      if (provenance && (!provenance.ended || provenance.log.sha256 === hash("sha256", text)))
        return { text, provenance };
      throw new Error(
        `The log of ${title} from job ${jobs[at]} is not as the job stored it. Restore it, or read ${names.log} in the store as it is.`,
      );
    }),
  );
}

function parseProvenance(text: string): Provenance | null {
  try {
    return provenanceSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
