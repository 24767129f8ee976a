import type { WorkflowFile } from "../../protocol/names.ts";
// What the local GitHub stores. People are named by login, and times are milliseconds in whole seconds.

export interface IssueRow {
  readonly id: number;
  readonly number: number;
  readonly author: string;
  readonly title: string;
  readonly body: string;
  readonly labels: readonly string[];
  readonly closedAt: number | null;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly editedAt: number | null;
  readonly lock?: { readonly reason: string | null } | null;
  /** A pull request is an issue with this. */
  readonly pull?: Pull;
}

export interface Pull {
  readonly head: string;
  readonly base: string;
  readonly headSha: string;
  readonly baseSha: string;
  readonly draft: boolean;
}

export type PullRow = IssueRow & { readonly pull: Pull };

/** A check run or a commit status. */
export interface CheckRow {
  readonly id: number;
  readonly kind: "run" | "status";
  readonly actor: string;
  readonly name: string;
  readonly commit: string;
  /** A run's conclusion, null while it is in progress; or a status's state. */
  readonly outcome: string | null;
  readonly output: { readonly title: string; readonly summary: string } | null;
  readonly at: number;
  /** The run of the repository's own CI that it is a job of. */
  readonly run?: number;
}

export interface LabelRow {
  readonly name: string;
  readonly color: string;
  readonly description: string | null;
}

export interface ProjectRow {
  readonly id: string;
  readonly owner: string;
  readonly number: number;
  readonly title: string;
  /** Of its `Status` field. */
  readonly options: readonly { readonly id: string; readonly name: string }[];
}

export interface ProjectItemRow {
  readonly id: string;
  readonly project: string;
  readonly issue: number;
  readonly option: string | null;
}

export interface ReactionRow {
  readonly id: number;
  readonly comment: number;
  readonly actor: string;
  readonly content: string;
  readonly at: number;
}

interface TimelineRowBase {
  readonly id: number;
  readonly issue: number;
  readonly actor: string;
  readonly createdAt: number;
}

export interface CommentRow extends TimelineRowBase {
  readonly type: "commented";
  readonly body: string;
  readonly edit: { readonly by: string; readonly at: number } | null;
  readonly deleted: boolean;
}

export type EventRow = TimelineRowBase &
  (
    | { readonly type: "labeled" | "unlabeled"; readonly label: string }
    | { readonly type: "comment_deleted"; readonly author: string }
    | { readonly type: "locked"; readonly reason: string | null }
    | { readonly type: "closed" | "reopened" | "unlocked" }
  );

export type TimelineRow = CommentRow | EventRow;

export interface RunRow {
  readonly id: number;
  readonly workflow: WorkflowFile;
  readonly actor: string;
  readonly branch: string;
  readonly commit: string;
  readonly inputs: Readonly<Record<string, string>>;
  readonly status: "queued" | "in_progress" | "completed";
  readonly conclusion: string | null;
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** A run of a workflow that is not epm's. Nothing executes it: whoever plays CI says how it goes. */
export type CiRunRow = Omit<RunRow, "workflow"> & { readonly workflow: string; readonly event: string };

export const ROLES = ["admin", "maintain", "write", "triage", "read"] as const;
export type Role = (typeof ROLES)[number];

export const APP = { id: 1, slug: "epm", login: "epm[bot]", installation: 1 } as const;
export const JOB_LOGIN = "github-actions[bot]";

export const PEOPLE = {
  maintainer: "maintain",
  writer: "write",
  triager: "triage",
  stranger: "read",
} as const;
export type Person = keyof typeof PEOPLE;

export function isBot(login: string): boolean {
  return login.endsWith("[bot]");
}

export function lastWrittenAt({ edit, createdAt }: CommentRow): number {
  return edit?.at ?? createdAt;
}

export function stateOf({ closedAt }: IssueRow): "open" | "closed" {
  return closedAt === null ? "open" : "closed";
}
