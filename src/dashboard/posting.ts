import type { Repository } from "../github/client.ts";
import { postComment } from "../github/issues/writes.ts";
import { fence } from "../messages/text/escape.ts";
import { paragraphs } from "../messages/text/format.ts";
import { COMMANDS } from "../pipeline/commands/index.ts";
import {
  type Actor,
  type Comment,
  commentsOf,
  isAtOrAfter,
  sameActor,
} from "../pipeline/history/timeline.ts";
import { parseCommands } from "../protocol/comments/commands.ts";
import { parseMarkers } from "../protocol/comments/markers.ts";
import { LONGEST_BODY } from "../protocol/github-limits.ts";
import { ISSUE_TYPES, oneOf } from "../protocol/names.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import type { Catalog } from "./catalog.ts";
import { problemsOfNew } from "./editing/findings.ts";
import { promoterOf } from "./model/clean-result.ts";
import type { IssueView } from "./model/issue-view.ts";
import { offersOf } from "./model/offers.ts";
import { SUBJECTS, seenIn, subjectsOf, unseenAmong } from "./model/subject.ts";
import { comingState, refusalOf } from "./rehearsal.ts";

/** Somebody that the dashboard can post as. Their token stays inside the client. */
export interface Account {
  readonly actor: Actor;
  readonly repository: Repository;
}

export type Fields = Readonly<Record<string, string>>;

/** Nothing was sent, and the message says what to change. */
export class NotPosted extends Error {}

/** What became of a form that was sent. */
export interface Posted {
  /** Of the task to show next. */
  readonly number: number;
  /** A draft is promoted on its experiment. */
  readonly postedOn?: number;
  /** The subjects were held against it, and it was about those that are there. */
  readonly isDecision?: boolean;
  /** The button had no use for the text in the box. */
  readonly leavesText?: boolean;
  readonly notice?: string;
}

export async function postOn(
  catalog: Catalog,
  number: number,
  account: Account,
  fields: Fields,
): Promise<Posted> {
  const { repository, actor } = account;
  const own = await catalog.read(number);
  const promoter = own && fields.say === "promote" ? promoterOf(catalog.tasks, own) : null;
  const task = promoter ? await catalog.read(promoter.issue.number) : own;
  if (!task) throw new NotPosted("This issue is gone, or is no longer one of epm's.");
  const { comments, leavesText } = await catalog.resolve(() => commentsFor(task, fields));
  for (const comment of comments) checkLength(comment);
  const unsent = comments.filter((comment) => !hasArrived(task, actor, comment, fields));
  if (unsent.length === 0)
    return { number, leavesText, notice: "That had already arrived, so it was not posted again." };
  const isDecision = comments.some((comment) => decides(task, comment, fields));
  if (isDecision) await checkSubjects(catalog, task, fields);
  const [first = ""] = comments;
  const refusal = parseCommands(first).length > 0 && (await refusalOf(catalog, task, actor, first));
  if (refusal) throw new NotPosted(`${refusal} Nothing was posted.`);
  for (const comment of unsent) await postComment(repository, task.issue, actor, comment);
  return { number, isDecision, leavesText, postedOn: task.issue.number };
}

/** A form's `once` starts with the newest comment that its page showed, and a form that is sent again keeps it. */
function hasArrived({ issue }: IssueView, actor: Actor, text: string, { once = "" }: Fields): boolean {
  const shown = /^(\d{1,30})-/.exec(once)?.[1];
  const isSame = (comment: Comment): boolean =>
    sameActor(comment.actor, actor) && normalizeText(comment.body).trim() === text.trim();
  return shown !== undefined && commentsOf(issue).some((one) => !isAtOrAfter(shown, one.id) && isSame(one));
}

function commentsFor(
  task: IssueView,
  { say = "", text: typed = "" }: Fields,
): { comments: string[]; leavesText: boolean } {
  const text = normalizeText(typed).trim();
  if (!say && !text) throw new NotPosted("Write something first.");
  if (!say) return { comments: [text], leavesText: false };
  const offer = offersOf(task).find(({ words }) => words === say);
  if (!offer) throw new NotPosted(`“${say}” no longer applies: the issue is at ${task.status}.`);
  if (!offer.takes) return { comments: offer.compose(""), leavesText: text !== "" };
  if (offer.needsText && !text)
    throw new NotPosted(`“${say}” takes its ${offer.takes} from the box. Write that first.`);
  if (parseMarkers(text).length > 0)
    throw new NotPosted(
      "The text holds a marker's tag of its own. Remove the tag, or post the text with “Comment”.",
    );
  const comments = offer.compose(text);
  // The bot's own parser decides, so that no button posts a comment that is only a remark.
  const [first = ""] = comments;
  if (parseMarkers(first).length === 0 && !isSaid(first, say))
    throw new NotPosted(
      `The bot would not read that as a command. Write only what “${say} ${offer.takes}” asks for, or empty the box.`,
    );
  return { comments, leavesText: false };
}

function isSaid(comment: string, words: string): boolean {
  return parseCommands(comment)[0]?.name === words.replace(/^\//, "").split(" ")[0];
}

export function checkTitle(title: string): void {
  if (!title.trim() || title.length > 256)
    throw new NotPosted("Give the issue a title of at most 256 characters.");
}

export function checkLength(text: string): void {
  if (text.length > LONGEST_BODY)
    throw new NotPosted(
      `GitHub takes 65,536 characters, and this has ${text.length.toLocaleString("en-US")}. Shorten it, or use “epm post”.`,
    );
}

function decides(task: IssueView, comment: string, { say }: Fields): boolean {
  return (
    parseMarkers(comment).length > 0 ||
    parseCommands(comment).some(({ verb }) => !COMMANDS[verb].allowedWhilePaused) ||
    // Any word may be the name of an option.
    (!say && task.folded.state.block?.options !== undefined)
  );
}

/** The bot takes a command to be about whatever is above it, so that must be what the page showed. */
async function checkSubjects(catalog: Catalog, task: IssueView, fields: Fields): Promise<void> {
  const [moved] = unseenAmong(subjectsOf(await comingState(catalog, task)), seenIn(fields));
  if (moved)
    throw new NotPosted(
      `${SUBJECTS[moved].changed} Nothing was posted. Read the new one, and tick that you have.`,
    );
}

export async function fileIssue(
  catalog: Catalog,
  { repository: { rest, name } }: Account,
  fields: Fields,
): Promise<Posted> {
  const [title = "", text, spec] = [fields.title, fields.text, fields.spec].map((value) =>
    normalizeText(value ?? "").trimEnd(),
  );
  const type = oneOf(ISSUE_TYPES, fields.type);
  checkTitle(title);
  if (!type) throw new NotPosted(`Choose a kind: ${ISSUE_TYPES.join(", ")}.`);
  const body = paragraphs(text, spec && fence(spec, "yaml epm"));
  checkLength(body);
  if (problemsOfNew(catalog.limits, fields).length > 0)
    throw new NotPosted("The run spec has a problem, so nothing was filed. It is shown under the box.");
  const { data } = await rest.issues.create({ ...name, title: title.trim(), body, labels: [`type:${type}`] });
  return { number: data.number };
}
