import type { Command } from "../protocol/comments/commands.ts";
import type { Marker } from "../protocol/comments/markers.ts";
import type { Reply } from "../protocol/comments/replies.ts";
import type { Status } from "../protocol/names.ts";
import type { Actor } from "./history/timeline.ts";
import type { Chore, ChoreResult } from "./publishing/chores.ts";
import type { LastProgress } from "./runs/last-progress.ts";

/** Where on the timeline an event came from. */
export interface Origin {
  readonly id: string;
  readonly actor: Actor;
  readonly at: number;
  /** Null for a label, and for a built-in role's marker that is not posted yet. */
  readonly comment: string | null;
  /** The newest comment at that point: what its author could have read. */
  readonly seen: string | null;
  readonly edited: "no" | "by-author" | "by-another";
  /** Its author had no write access when the bot first saw it, whatever they have now. */
  readonly wasOutsider?: true;
}

export interface MarkerEvent {
  readonly type: "marker";
  readonly origin: Origin;
  readonly marker: Marker;
  /** The whole comment, so that problems name its lines. */
  readonly text: string;
  /** The first comment of a marker that spans several. */
  readonly startsIn?: string;
  /** For a `plan-detail`, the comment that ended the plan until now. */
  readonly continues?: string;
}

export interface CommandEvent {
  readonly type: "command";
  readonly origin: Origin;
  readonly command: Command;
}

export interface LabelEvent {
  readonly type: "label";
  readonly origin: Origin;
  readonly label: string;
  readonly added: boolean;
}

/** A comment with no marker or command. It may answer a question, pick an option or nearly be a command. */
export interface ReplyEvent extends Reply {
  readonly type: "reply";
  readonly origin: Origin;
}

export type TimelineEvent = MarkerEvent | CommandEvent | LabelEvent | ReplyEvent;

/** What is true now and has no place on the timeline. Observing the same thing twice changes nothing. */
export type Observation =
  | { readonly type: "openness"; readonly closed: boolean }
  | { readonly type: "text" }
  | { readonly type: "plan-text"; readonly plan: MarkerEvent | null }
  | { readonly type: "run"; readonly job: string; readonly lastProgress?: LastProgress | null }
  | { readonly type: "admission"; readonly job: string }
  | {
      readonly type:
        | "branch"
        | "checks"
        | "draft"
        | "silence"
        | "agents"
        | "pods"
        | "campaign"
        | "campaign-stop";
    }
  | { readonly type: "chore-done"; readonly chore: Chore; readonly result: ChoreResult }
  | { readonly type: "damage"; readonly at: number }
  | { readonly type: "adoption"; readonly status: Status; readonly plan: MarkerEvent | null }
  | { readonly type: "card-deleted" | "policy-check" | "approval-unproven" }
  | { readonly type: "waiver"; readonly to?: Status }
  | { readonly type: "dispatch-refused"; readonly job: string; readonly reason: string };

export type Event = TimelineEvent | Observation;

/** The issue's own fields, as they are now. */
export interface IssueText {
  readonly body: string;
  readonly labels: readonly string[];
  readonly author: Actor;
  readonly editedAt?: number | null;
}
