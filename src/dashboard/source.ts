import type { IssueView } from "./model/issue-view.ts";
import type { StoredCells } from "./stored-cells.ts";

/** What a dashboard shows: a repository, or exported timelines. */
export interface Source {
  readonly name: string;
  readonly tasks: ReadonlyMap<number, IssueView>;
  readonly stored: StoredCells;
  /** Runs a computation over the tasks, fetching any outside fact that the rules ask for. */
  resolve<Value>(compute: () => Value): Promise<Value>;
  outsidersAmong(logins: readonly string[]): Promise<string[]>;
  readFile(commit: string, path: string): Promise<Buffer | null>;
}
