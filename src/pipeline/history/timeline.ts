export interface Actor {
  /** A bot's login has no `[bot]` suffix here. */
  readonly login: string;
  readonly bot: boolean;
}

export interface Edit {
  readonly at: number;
  readonly by: Actor;
}

/** Times are milliseconds since 1970. Ids are strings, because GitHub's outgrow a number. */
interface ItemBase {
  readonly id: string;
  readonly at: number;
  readonly actor: Actor;
}

export interface Comment extends ItemBase {
  readonly type: "comment";
  readonly body: string;
  readonly edit: Edit | null;
  /** Just written and not read back, so other people's comments may be missing before it. */
  readonly provisional?: true;
}

export interface LabelChange extends ItemBase {
  readonly type: "label";
  readonly label: string;
  readonly added: boolean;
}

export interface Deletion extends ItemBase {
  readonly type: "deletion";
  readonly author: Actor;
}

export type Item = Comment | LabelChange | Deletion;

export interface Issue {
  readonly number: number;
  readonly url: string;
  readonly title: string;
  readonly body: string;
  readonly author: Actor;
  readonly labels: readonly string[];
  readonly closed: boolean;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly editedAt: number | null;
  readonly timeline: readonly Item[];
}

export const ACTIONS_BOT: Actor = { login: "github-actions", bot: true };

/** Whoever GitHub does not name. */
export const GHOST: Actor = { login: "ghost", bot: false };

export function sameActor(a: Actor, b: Actor): boolean {
  return a.bot === b.bot && a.login.toLowerCase() === b.login.toLowerCase();
}

/** `app` is the App's bot. Records by either identity count, so hosts can be switched. */
export function isEngine(actor: Actor, app: Actor): boolean {
  return sameActor(actor, app) || sameActor(actor, ACTIONS_BOT);
}

export function commentsOf(issue: Issue): Comment[] {
  return issue.timeline.filter((item) => item.type === "comment");
}

/** Jobs post as the Actions bot. */
export function commentsByActions(issue: Issue): Comment[] {
  return commentsOf(issue).filter(({ actor }) => sameActor(actor, ACTIONS_BOT));
}

export function editedByAnother(comment: Comment): boolean {
  return comment.edit !== null && !sameActor(comment.edit.by, comment.actor);
}

/** Comment ids ascend, so they order comments even when one between them is gone. */
export function isAtOrAfter(id: string | null, other: string | null): boolean {
  return id !== null && other !== null && BigInt(id) >= BigInt(other);
}
