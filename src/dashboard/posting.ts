import type { Repository } from "../github/client.ts";
import { FactSource } from "../github/issues/fact-source.ts";
import { postComment } from "../github/issues/writes.ts";
import { isRefusal } from "../github/transport.ts";
import { fence } from "../messages/text/escape.ts";
import { paragraphs } from "../messages/text/format.ts";
import { COMMANDS } from "../pipeline/commands/index.ts";
import { foldTimeline } from "../pipeline/history/fold.ts";
import type { Actor } from "../pipeline/history/timeline.ts";
import type { State } from "../pipeline/state/state.ts";
import { parseCommands } from "../protocol/comments/commands.ts";
import { parseMarkers } from "../protocol/comments/markers.ts";
import { ISSUE_TYPES, oneOf } from "../protocol/names.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import type { Catalog } from "./catalog.ts";
import type { IssueView } from "./model/issue-view.ts";
import { offersOf } from "./model/offers.ts";
import { SUBJECTS } from "./model/subject.ts";

/** Somebody that the dashboard can post as. Their token stays inside the client. */
export interface Account {
  readonly actor: Actor;
  readonly repository: Repository;
}

export type Fields = Readonly<Record<string, string>>;

/** Nothing was sent, and the message says what to change. */
export class NotPosted extends Error {}

const LONGEST_TEXT = 65_536;

export async function postOn(
  catalog: Catalog,
  number: number,
  { repository, actor }: Account,
  fields: Fields,
): Promise<void> {
  const task = await catalog.read(number);
  if (!task) throw new NotPosted("This issue is gone, or is no longer one of epm's.");
  const comments = await catalog.resolve(() => commentsFor(task, fields));
  for (const comment of comments) checkLength(comment);
  await checkSubjects(catalog, task, comments, fields);
  for (const comment of comments) await postComment(repository, task.issue, actor, comment);
}

function commentsFor(task: IssueView, { say = "", text: typed = "" }: Fields): string[] {
  const text = normalizeText(typed).trim();
  if (!say && !text) throw new NotPosted("Write something first.");
  if (!say) return [text];
  const offer = offersOf(task).find(({ words }) => words === say);
  if (!offer) throw new NotPosted(`“${say}” no longer applies: the issue is at ${task.status}.`);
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
  return comments;
}

function isSaid(comment: string, words: string): boolean {
  return parseCommands(comment)[0]?.name === words.replace(/^\//, "").split(" ")[0];
}

function checkLength(text: string): void {
  if (text.length > LONGEST_TEXT)
    throw new NotPosted(
      `GitHub takes 65,536 characters, and this has ${text.length.toLocaleString("en-US")}. Shorten it, or use “epm post”.`,
    );
}

/** The bot takes a command to be about whatever is above it, so that must be what the page showed. */
async function checkSubjects(
  catalog: Catalog,
  task: IssueView,
  comments: readonly string[],
  fields: Fields,
): Promise<void> {
  const decides = (comment: string): boolean =>
    parseMarkers(comment).length > 0 ||
    parseCommands(comment).some(({ verb }) => !COMMANDS[verb].allowedWhilePaused) ||
    // Any word may be the name of an option.
    (!fields.say && task.folded.state.block?.options !== undefined);
  if (!comments.some(decides)) return;
  const state = await comingState(catalog, task);
  const moved = Object.entries(SUBJECTS).find(
    ([name, { of }]) => of(state) !== "" && of(state) !== fields[name],
  );
  if (moved)
    throw new NotPosted(
      `${moved[1].changed} Nothing was posted. Read what is there now, and then say it again.`,
    );
}

/** With what the bot has yet to answer, such as a plan that was posted a moment ago. */
async function comingState(catalog: Catalog, { issue, folded, basis }: IssueView): Promise<State> {
  if (basis === "newer-records" || basis === "replay") return folded.state;
  const facts = new FactSource(catalog.repository);
  return facts
    .resolve(() => foldTimeline(catalog.snapshotOf(issue, facts), { toTheEnd: true }).state)
    .catch((error: unknown) => (isRefusal(error) ? folded.state : Promise.reject(error)));
}

/** Resolves to the new issue's number. */
export async function fileIssue({ repository: { rest, name } }: Account, fields: Fields): Promise<number> {
  const [title = "", text, spec] = [fields.title, fields.text, fields.spec].map((value) =>
    normalizeText(value ?? "").trimEnd(),
  );
  const type = oneOf(ISSUE_TYPES, fields.type);
  if (!title.trim() || title.length > 256)
    throw new NotPosted("Give the issue a title of at most 256 characters.");
  if (!type) throw new NotPosted(`Choose a kind: ${ISSUE_TYPES.join(", ")}.`);
  const body = paragraphs(text, spec && fence(spec, "yaml epm"));
  checkLength(body);
  return (await rest.issues.create({ ...name, title: title.trim(), body, labels: [`type:${type}`] })).data
    .number;
}
