import PQueue from "p-queue";
import { hostingOf } from "../config/hosting.ts";
import { DEFAULT_CONFIG, parseConfig } from "../config/parse-config.ts";
import { monthStart } from "../engine/pool-queue.ts";
import { fullNameOf, type Repository } from "../github/client.ts";
import { FactSource } from "../github/issues/fact-source.ts";
import { type IssueSummary, listIssues } from "../github/issues/list-issues.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { readFileBytes } from "../github/repository/read-file.ts";
import type { Snapshot } from "../pipeline/history/fold.ts";
import { otherAppOnIssue } from "../pipeline/history/history.ts";
import { commentsOf, type Issue } from "../pipeline/history/timeline.ts";
import { type Place, queueEntriesOf, schedule } from "../pipeline/runs/queue.ts";
import type { Limits } from "../protocol/spec/check-spec.ts";
import { LARGEST_FILE } from "./figures.ts";
import { type IssueView, isShown, issueViewOf } from "./model/issue-view.ts";
import { Permissions } from "./permissions.ts";
import type { Source } from "./source.ts";
import { StoredCells } from "./stored-cells.ts";

const READS_AT_ONCE = 8;
/** After this many, it is GitHub that is failing and not an issue. */
const MOST_FAILURES = 10;
/** Listings lag and clocks differ, so each one looks back past the last. */
const OVERLAP = 2 * 60_000;
/** Only a whole listing shows that an issue was deleted or moved. */
const WHOLE_LISTING_EVERY = 30 * 60_000;
/** `updatedAt` counts whole seconds, so only a read well after it has seen everything. */
const SETTLING = 2_000;

/** A repository's tasks, in memory. A refresh lists what has changed, and reads only that. */
export class Catalog implements Source {
  readonly name: string;
  readonly tasks = new Map<number, IssueView>();
  readonly permissions: Permissions;
  readonly stored: StoredCells;
  /** Changes whenever a task does. */
  version = 0;
  /** How many issues the present refresh has still to read. */
  unread = 0;
  private readonly facts: FactSource;
  private readonly reads = new Map<number, number>();
  private readonly issueLocks = new Map<number, Promise<unknown>>();
  private configText: string | null = null;
  private config = parseConfig(null);
  private app = { login: hostingOf(null).app, bot: true };
  private listedAt: number | null = null;
  private listedWholeAt = 0;
  private places: { version: number; start: number; byJob: Map<string, Place> } | null = null;

  constructor(readonly repository: Repository) {
    this.name = fullNameOf(repository);
    this.permissions = new Permissions(repository);
    this.stored = new StoredCells(this.name);
    this.facts = new FactSource(repository, undefined, (job) => this.placeOf(job.id));
  }

  async refresh(): Promise<void> {
    const at = this.repository.clock.now();
    const since =
      this.listedAt !== null && at - this.listedWholeAt < WHOLE_LISTING_EVERY
        ? this.listedAt - OVERLAP
        : null;
    const { issues, configText } = await listIssues(this.repository, since);
    await this.configure(configText);
    const listed = new Set(issues.map(({ number }) => number));
    const unlisted = since === null ? [...this.tasks.keys()].filter((number) => !listed.has(number)) : [];
    const changed = issues
      .filter((issue) => this.hasChanged(issue))
      .sort((a, b) => b.updatedAt - a.updatedAt);
    await this.readAll([...changed.map(({ number }) => number), ...unlisted]);
    this.listedAt = at;
    if (since === null) this.listedWholeAt = at;
  }

  /** Reads of one issue take turns, so that a slow one cannot put an older text back. */
  read(number: number): Promise<IssueView | null> {
    const reading = (this.issueLocks.get(number) ?? Promise.resolve()).then(() => this.readNow(number));
    this.issueLocks.set(
      number,
      reading.catch(() => {}),
    );
    return reading;
  }

  /** Milliseconds since an issue was read. */
  ageOf(number: number): number {
    return this.repository.clock.now() - (this.reads.get(number) ?? 0);
  }

  /** The pools, shapes and stores that a spec may name. */
  get limits(): Limits {
    return this.config.ok ? { known: this.config.value } : {};
  }

  snapshotOf(issue: Issue, facts = this.facts): Snapshot {
    const app = otherAppOnIssue(issue, this.app) ?? this.app;
    return { issue, config: this.config, app, facts, now: this.repository.clock.now() };
  }

  resolve<Value>(compute: () => Value): Promise<Value> {
    return this.facts.resolve(compute);
  }

  outsidersAmong(logins: readonly string[]): Promise<string[]> {
    return this.permissions.outsidersAmong(logins);
  }

  readFile(commit: string, path: string): Promise<Buffer | null> {
    return readFileBytes(this.repository, commit, path, LARGEST_FILE);
  }

  /** One issue that cannot be read does not keep the others from being shown. */
  private async readAll(numbers: readonly number[]): Promise<void> {
    const failures: unknown[] = [];
    this.unread = numbers.length;
    const readOne = async (number: number): Promise<void> => {
      if (failures.length < MOST_FAILURES) await this.read(number).catch((error) => failures.push(error));
      this.unread--;
    };
    await new PQueue({ concurrency: READS_AT_ONCE }).addAll(numbers.map((number) => () => readOne(number)));
    if (failures.length > 0) throw failures[0];
  }

  private async readNow(number: number): Promise<IssueView | null> {
    const at = this.repository.clock.now();
    const reading = await readIssue(this.repository, number);
    if (reading) await this.configure(reading.configText);
    this.reads.set(number, at);
    const known = this.tasks.get(number);
    if (known && JSON.stringify(known.issue) === JSON.stringify(reading?.issue)) return known;
    const task = reading && (await this.resolve(() => issueViewOf(this.snapshotOf(reading.issue))));
    if (task && (task.basis === "records" || isShown(task.issue.labels, task.issue.body)))
      this.tasks.set(number, task);
    else if (!this.tasks.delete(number)) return null;
    this.version++;
    return this.tasks.get(number) ?? null;
  }

  private hasChanged({ number, updatedAt, labels, body, comments }: IssueSummary): boolean {
    const known = this.tasks.get(number)?.issue;
    if (!known) return isShown(labels, body);
    const isReadAfterChange = (this.reads.get(number) ?? 0) >= updatedAt + SETTLING;
    const isSameEnd = commentsOf(known).at(-1)?.id === comments.nodes[0]?.fullDatabaseId;
    return known.updatedAt !== updatedAt || !isReadAfterChange || !isSameEnd;
  }

  private async configure(text: string | null): Promise<void> {
    if (text === this.configText) return;
    this.configText = text;
    this.config = parseConfig(text);
    this.app = { login: hostingOf(text).app, bot: true };
    for (const number of this.tasks.keys()) {
      await this.resolve(() => {
        const issue = this.tasks.get(number)?.issue;
        if (issue) this.tasks.set(number, issueViewOf(this.snapshotOf(issue)));
      });
    }
    this.version++;
  }

  private placeOf(job: string): Place | null {
    const start = monthStart(this.repository.clock.now());
    if (this.places?.version !== this.version || this.places.start !== start) {
      const entries = [...this.tasks.values()].flatMap(({ folded, issue }) =>
        queueEntriesOf(folded.state, issue.labels),
      );
      const { runners, budget } = this.config.ok ? this.config.value : DEFAULT_CONFIG;
      const month = budget.month_usd === undefined ? undefined : { usd: budget.month_usd, start };
      this.places = { version: this.version, start, byJob: schedule(entries, runners, month) };
    }
    return this.places.byJob.get(job) ?? null;
  }
}
