import { LRUCache } from "lru-cache";
import { packagePath } from "../install/package-root.ts";
import { liveJob } from "../pipeline/state/state-queries.ts";
import { digest } from "../protocol/text/digest.ts";
import type { Manifest } from "../runner/stores/store.ts";
import { type StoredLog, type StoredRun, withStoredRun } from "../runner/stores/stored-run.ts";
import type { KnownCell } from "./model/cells.ts";
import type { IssueView } from "./model/issue-view.ts";

/** What the store has, or a sentence that says why there is nothing. */
export type Stored<Value> = Value | string;

export interface StoredOfCell {
  readonly logs: Stored<readonly StoredLog[]>;
  readonly files: Stored<Manifest["files"]>;
}

const CACHED_CHARACTERS = 200_000_000;
/** A store that failed is soon asked again, and a running cell's log grows. */
const KEPT_FOR = { unsettled: 10_000, settled: 30 * 60_000 };

/** Reads logs and lists of files with this machine's own access to the stores. Each read starts a process, so they are kept. */
export class StoredCells {
  private readonly kept = new LRUCache<string, { value: Promise<unknown> }>({
    max: 200,
    maxSize: CACHED_CHARACTERS,
    ttl: KEPT_FOR.unsettled,
  });

  /** Null for exported timelines. */
  constructor(private readonly repository: string | null) {}

  async of(task: IssueView, cell: KnownCell): Promise<StoredOfCell> {
    const [logs, files] = await Promise.all([this.logs(task, cell), this.files(task, cell)]);
    return { logs, files };
  }

  logs(task: IssueView, { name }: KnownCell): Promise<StoredOfCell["logs"]> {
    return this.read(
      task,
      `log ${name}`,
      (logs) => logs.reduce((sum, { text }) => sum + text.length, 1),
      async (run) => {
        const logs = await run.logs(name);
        return logs.length > 0
          ? logs
          : `There is no log of this cell. It may not have started yet. ${run.whereabouts}`;
      },
    );
  }

  async files(task: IssueView, { name, state }: KnownCell): Promise<StoredOfCell["files"]> {
    if (state !== "finished" && state !== "no report yet") return "Only a cell that finishes delivers files.";
    const all = await this.read<{ byName: Map<string, Manifest["files"]>; whereabouts: string }>(
      task,
      "files",
      ({ byName }) => 1 + 1_000 * byName.size,
      async (run) => ({
        byName: new Map((await run.cells()).map(({ title, manifest }) => [title, manifest.files])),
        whereabouts: run.whereabouts,
      }),
    );
    return typeof all === "string"
      ? all
      : (all.byName.get(name) ?? `No files of this cell were found. ${all.whereabouts}`);
  }

  private read<Value>(
    { folded }: IssueView,
    what: string,
    sizeOf: (value: Value) => number,
    use: (run: StoredRun) => Promise<Stored<Value>>,
  ): Promise<Stored<Value>> {
    if (this.repository === null) return Promise.resolve("An export does not say where the store is.");
    const { state } = folded;
    const key = digest([
      state.issue,
      what,
      state.jobs.map(({ id, reported }) => [id, reported]),
      state.attempt.verification,
    ]);
    const known = this.kept.get(key);
    if (known) return known.value as Promise<Stored<Value>>;
    const value = withStoredRun(folded, this.repository, packagePath("action/python"), use).catch(
      (error: Error) => `The store could not be read: ${error.message}`,
    );
    this.kept.set(key, { value }, { size: 1 });
    void value.then((found) => {
      const isSettled = typeof found !== "string" && !liveJob(state);
      this.kept.set(
        key,
        { value },
        {
          size: typeof found === "string" ? 1 : sizeOf(found),
          ttl: KEPT_FOR[isSettled ? "settled" : "unsettled"],
        },
      );
    });
    return value;
  }
}
