import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Clock } from "../../github/clock.ts";
import type { GitSource } from "./git-source.ts";
import { JitRunners } from "./jit-runners.ts";
import type { Journal, Table } from "./journal.ts";
import {
  type CheckRow,
  type CiRunRow,
  type CommentRow,
  type EventRow,
  type IssueRow,
  type LabelRow,
  PEOPLE,
  type Person,
  type ProjectItemRow,
  type ProjectRow,
  type Pull,
  type PullRow,
  type ReactionRow,
  type Role,
  type RunRow,
  type TimelineRow,
} from "./rows.ts";

/** Something that GitHub would send a webhook for. */
export type WorldEvent = { readonly sender: string; readonly action: string } & (
  | {
      readonly event: "issues";
      readonly issue: IssueRow;
      readonly label?: string;
      readonly before?: IssueRow;
    }
  | {
      readonly event: "issue_comment";
      readonly issue: IssueRow;
      readonly comment: CommentRow;
      readonly before?: CommentRow;
    }
  | { readonly event: "workflow_run"; readonly run: RunRow; readonly isCi?: undefined }
  | { readonly event: "workflow_run"; readonly run: CiRunRow; readonly isCi: true }
  | { readonly event: "pull_request"; readonly pull: PullRow; readonly before?: string }
  | { readonly event: "check_run" | "status"; readonly check: CheckRow }
);

type Distribute<Row> = Row extends unknown ? Omit<Row, "id" | "issue" | "actor" | "createdAt"> : never;

/** One repository's state, and every way of changing it. Who may do what is decided in the routes. */
export class World extends EventEmitter<{
  happened: [WorldEvent];
  cancel: [run: number, force: boolean];
  wake: [inputs: Record<string, string>];
  timer: [inputs: Record<string, string>];
}> {
  readonly issues: Table<IssueRow>;
  readonly runs: Table<RunRow>;
  readonly ciRuns: Table<CiRunRow>;
  readonly checks: Table<CheckRow>;
  readonly reactions: Table<ReactionRow>;
  readonly roles: Table<Role>;
  readonly labels: Table<LabelRow>;
  readonly projects: Table<ProjectRow>;
  readonly projectItems: Table<ProjectItemRow>;
  /** The optional write permissions that the App has been given. */
  readonly appGrants = new Set<"organization_projects" | "contents">(["organization_projects", "contents"]);
  readonly tokens: Readonly<Record<Person, string>>;
  readonly jitRunners = new JitRunners();
  readonly fullName: string;
  /** Set once the server listens. */
  origin = "http://127.0.0.1";
  /** When the engine's last successful run began. Without one, the next looks at everything. */
  engineSucceededAt: number | null = null;
  /** The last bodies of each edited issue, newest first. They are not saved. */
  readonly versions = new Map<number, string[]>();
  private readonly rows: Table<TimelineRow>;
  private readonly timelines = new Map<number, number[]>();
  private lastId: number;

  constructor(
    journal: Journal,
    name: string,
    readonly git: GitSource,
    readonly clock: Clock,
  ) {
    super();
    this.issues = journal.table("issues");
    this.runs = journal.table("runs");
    this.ciRuns = journal.table("ci-runs");
    this.checks = journal.table("checks");
    this.reactions = journal.table("reactions");
    this.roles = journal.table("roles");
    this.labels = journal.table("labels");
    this.projects = journal.table("projects");
    this.projectItems = journal.table("project-items");
    this.rows = journal.table("timeline");
    const settings = journal.table<string>("settings");
    const setting = (key: string, initial: string): string => settings.get(key) ?? settings.put(key, initial);
    this.fullName = setting("repository", name);
    const people = Object.keys(PEOPLE).map((login) => [login, setting(`token:${login}`, newToken("ghp"))]);
    this.tokens = Object.fromEntries(people);
    for (const [login, role] of Object.entries(PEOPLE))
      if (!this.roles.get(login)) this.roles.put(login, role);
    for (const row of this.rows.all()) this.index(row);
    // Ids start at the time, so that jobs from different data folders never share a folder in a store.
    const stored = [
      ...this.rows.all(),
      ...this.issues.all(),
      ...this.runs.all(),
      ...this.ciRuns.all(),
      ...this.checks.all(),
      ...this.reactions.all(),
    ];
    this.lastId = stored.reduce((last, { id }) => Math.max(last, id), clock.now());
  }

  now(): number {
    return Math.floor(this.clock.now() / 1000) * 1000;
  }

  timeline(issue: number): TimelineRow[] {
    const rows = (this.timelines.get(issue) ?? []).map((id) => this.rows.get(id));
    return rows.filter(
      (row): row is TimelineRow => row !== undefined && (row.type !== "commented" || !row.deleted),
    );
  }

  comments(issue: number): CommentRow[] {
    return this.timeline(issue).filter((row) => row.type === "commented");
  }

  comment(id: number): CommentRow | undefined {
    const row = this.rows.get(id);
    return row?.type === "commented" && !row.deleted ? row : undefined;
  }

  /** Those that were created, and those that were put on an issue, which creates them too. */
  labelNames(): string[] {
    const names = [
      ...this.labels.all().map(({ name }) => name),
      ...this.issues.all().flatMap(({ labels }) => labels),
    ];
    return [...new Map(names.map((name) => [name.toLowerCase(), name])).values()];
  }

  openIssue(author: string, title: string, body: string, labels: readonly string[]): IssueRow {
    const unique = labels.filter(
      (label, index) => labels.findIndex((other) => sameLabel(label, other)) === index,
    );
    const issue = this.newIssue(author, title, body, unique);
    const { number } = this.issues.put(issue.number, issue);
    for (const label of unique) this.record(number, author, { type: "labeled", label });
    this.emit("happened", { event: "issues", action: "opened", sender: author, issue });
    for (const label of unique)
      this.emit("happened", { event: "issues", action: "labeled", sender: author, issue, label });
    return issue;
  }

  editIssue(sender: string, before: IssueRow, title: string, body: string): void {
    if (title === before.title && body === before.body) return;
    if (body !== before.body)
      this.versions.set(
        before.number,
        [body, ...(this.versions.get(before.number) ?? [before.body])].slice(0, 5),
      );
    const issue = this.touch(before.number, {
      title,
      body,
      editedAt: body === before.body ? before.editedAt : this.now(),
    });
    this.emit("happened", { event: "issues", action: "edited", sender, issue, before });
  }

  setClosed(sender: string, number: number, closed: boolean): void {
    if (closed === (this.issues.get(number)?.closedAt !== null)) return;
    const action = closed ? "closed" : "reopened";
    this.record(number, sender, { type: action });
    this.emit("happened", {
      event: "issues",
      action,
      sender,
      issue: this.touch(number, { closedAt: closed ? this.now() : null }),
    });
  }

  setLock(sender: string, number: number, lock: IssueRow["lock"]): void {
    if (Boolean(lock) === Boolean(this.issues.get(number)?.lock)) return;
    this.record(number, sender, lock ? { type: "locked", ...lock } : { type: "unlocked" });
    const issue = this.touch(number, { lock });
    this.emit("happened", { event: "issues", action: lock ? "locked" : "unlocked", sender, issue });
  }

  /** False if the label was already as asked. */
  setLabel(sender: string, number: number, name: string, present: boolean): boolean {
    const labels = this.issues.get(number)?.labels ?? [];
    const existing = labels.find((label) => sameLabel(label, name));
    if (present === (existing !== undefined)) return false;
    const label = existing ?? name;
    const action = present ? "labeled" : "unlabeled";
    this.record(number, sender, { type: action, label });
    const issue = this.touch(number, {
      labels: present ? [...labels, label] : labels.filter((other) => other !== label),
    });
    this.emit("happened", { event: "issues", action, sender, issue, label });
    return true;
  }

  addComment(sender: string, number: number, body: string): CommentRow {
    const id = ++this.lastId;
    const comment: CommentRow = {
      id,
      issue: number,
      actor: sender,
      createdAt: this.now(),
      type: "commented",
      body,
      edit: null,
      deleted: false,
    };
    this.index(this.rows.put(id, comment));
    this.emit("happened", {
      event: "issue_comment",
      action: "created",
      sender,
      issue: this.touch(number),
      comment,
    });
    return comment;
  }

  editComment(sender: string, before: CommentRow, body: string): CommentRow {
    if (body === before.body) return before;
    const comment = { ...before, body, edit: { by: sender, at: this.now() } };
    this.rows.put(comment.id, comment);
    this.emit("happened", {
      event: "issue_comment",
      action: "edited",
      sender,
      issue: this.touch(comment.issue),
      comment,
      before,
    });
    return comment;
  }

  deleteComment(sender: string, comment: CommentRow): void {
    this.rows.put(comment.id, { ...comment, body: "", deleted: true });
    this.record(comment.issue, sender, { type: "comment_deleted", author: comment.actor });
    this.emit("happened", {
      event: "issue_comment",
      action: "deleted",
      sender,
      issue: this.touch(comment.issue),
      comment,
    });
  }

  react(actor: string, comment: number, content: string): ReactionRow {
    const key = `${comment} ${actor} ${content}`;
    return (
      this.reactions.get(key) ??
      this.reactions.put(key, { id: ++this.lastId, comment, actor, content, at: this.now() })
    );
  }

  pulls(): PullRow[] {
    return this.issues.all().filter((row): row is PullRow => row.pull !== undefined);
  }

  openPull(author: string, title: string, body: string, pull: Pull): PullRow {
    const row = { ...this.newIssue(author, title, body, []), pull };
    this.issues.put(row.number, row);
    this.emit("happened", { event: "pull_request", action: "opened", sender: author, pull: row });
    return row;
  }

  markReady(row: PullRow): void {
    this.touch(row.number, { pull: { ...row.pull, draft: false } });
  }

  /** Commits are made straight in the repository's folder, so pushes have to be looked for. */
  async noticePushes(): Promise<void> {
    for (const { number, pull } of this.pulls().filter(({ closedAt }) => closedAt === null)) {
      const headSha = (await this.git.resolve(`refs/heads/${pull.head}`))?.oid;
      const now = this.issues.get(number)?.pull;
      if (!headSha || !now || headSha === now.headSha) continue;
      const row = this.touch(number, { pull: { ...now, headSha } }) as PullRow;
      this.emit("happened", {
        event: "pull_request",
        action: "synchronize",
        sender: "writer",
        pull: row,
        before: now.headSha,
      });
    }
  }

  putCheck(given: Omit<CheckRow, "id" | "at"> & { readonly id?: number }): CheckRow {
    const id = given.id ?? ++this.lastId;
    const check = this.checks.put(id, { ...given, id, at: this.now() });
    const action = check.outcome === null ? "created" : "completed";
    this.emit("happened", {
      event: check.kind === "run" ? "check_run" : "status",
      action,
      sender: check.actor,
      check,
    });
    return check;
  }

  /** Starts a run of the repository's CI or, given its id, changes it. It is open until it has a conclusion. */
  putCiRun(given: Pick<CiRunRow, "commit"> & Partial<CiRunRow>): CiRunRow {
    const { id = ++this.lastId, conclusion = null } = given;
    const usual = { workflow: "ci.yml", event: "pull_request", actor: "writer", branch: "", inputs: {} };
    const status = conclusion === null ? "in_progress" : "completed";
    const times = { createdAt: this.now(), updatedAt: this.now() };
    const run = this.ciRuns.put(id, { ...usual, ...times, ...given, id, status, conclusion });
    this.emit("happened", { event: "workflow_run", action: status, sender: run.actor, run, isCi: true });
    return run;
  }

  startRun(request: Pick<RunRow, "workflow" | "actor" | "branch" | "commit" | "inputs">): RunRow {
    const id = ++this.lastId;
    const run = this.runs.put(id, {
      ...request,
      id,
      status: "queued",
      conclusion: null,
      createdAt: this.now(),
      updatedAt: this.now(),
    });
    this.emit("happened", { event: "workflow_run", action: "requested", sender: run.actor, run });
    return run;
  }

  /** A run with a conclusion is completed; one without is in progress. */
  updateRun(before: RunRow, conclusion: string | null, at = this.now()): void {
    const status = conclusion === null ? "in_progress" : "completed";
    const run = this.runs.put(before.id, { ...before, status, conclusion, updatedAt: at });
    this.emit("happened", { event: "workflow_run", action: status, sender: run.actor, run });
  }

  private newIssue(author: string, title: string, body: string, labels: readonly string[]): IssueRow {
    const times = { createdAt: this.now(), updatedAt: this.now(), editedAt: null, closedAt: null };
    return { id: ++this.lastId, number: this.issues.all().length + 1, author, title, body, labels, ...times };
  }

  private record(issue: number, actor: string, event: Distribute<EventRow>): void {
    const id = ++this.lastId;
    this.index(this.rows.put(id, { ...event, id, issue, actor, createdAt: this.now() }));
  }

  private index({ issue, id }: TimelineRow): void {
    const ids = this.timelines.get(issue) ?? [];
    ids.push(id);
    this.timelines.set(issue, ids);
  }

  private touch(number: number, change: Partial<IssueRow> = {}): IssueRow {
    const issue = this.issues.get(number);
    if (!issue) throw new Error(`There is no issue ${number}.`);
    return this.issues.put(number, { ...issue, ...change, updatedAt: this.now() });
  }
}

export function sameLabel(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function newToken(prefix: string): string {
  return `${prefix}_${randomBytes(18).toString("hex")}`;
}
