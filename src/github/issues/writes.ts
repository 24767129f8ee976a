import {
  type Actor,
  type Comment,
  commentsOf,
  type Issue,
  sameActor,
} from "../../pipeline/history/timeline.ts";
import type { Repository } from "../client.ts";
import { isRefusal, unlessStatus } from "../transport.ts";
import { despiteLock } from "./locks.ts";
import { readIssue } from "./read-issue.ts";

const READ_BACK_WAITS = [1_000, 4_000, 15_000];

/** Posts once. GitHub can apply a POST and still answer 502, so an unclear failure is read back first. */
export async function postComment(
  repository: Repository,
  issue: Issue,
  author: Actor,
  body: string,
): Promise<Comment> {
  const known = new Set(commentsOf(issue).map(({ id }) => id));
  const isThisOne = (comment: Comment): boolean =>
    !known.has(comment.id) && sameActor(comment.actor, author) && comment.body.trim() === body.trim();
  const create = () =>
    repository.rest.issues.createComment({ ...repository.name, issue_number: issue.number, body });
  for (let attempt = 0; ; attempt++) {
    try {
      const { data } = await (author.bot ? despiteLock(repository, issue.number, create) : create());
      const at = Date.parse(data.created_at);
      return { type: "comment", id: String(data.id), at, actor: author, body, edit: null, provisional: true };
    } catch (error) {
      const wait = READ_BACK_WAITS[attempt];
      if (isRefusal(error) || wait === undefined) throw error;
      await repository.clock.sleep(wait);
      const reading = await readIssue(repository, issue.number);
      const posted = reading && commentsOf(reading.issue).find(isThisOne);
      if (posted) return { ...posted, provisional: true };
    }
  }
}

/** GitHub does not say whether a lock also keeps a bot from editing its comments. */
export async function editComment(
  repository: Repository,
  issue: number,
  id: string,
  body: string,
): Promise<void> {
  const { rest, name } = repository;
  // The id goes into the path as text: it may not fit in a number.
  const edit = () => rest.request(`PATCH /repos/{owner}/{repo}/issues/comments/${id}`, { ...name, body });
  await unlessStatus([404], despiteLock(repository, issue, edit));
}

/** Adds, then removes singly. Replacing the whole set would erase a label that someone set meanwhile. */
export async function changeLabels(
  { rest, name }: Repository,
  issue_number: number,
  add: readonly string[],
  remove: readonly string[],
): Promise<void> {
  if (add.length > 0) await rest.issues.addLabels({ ...name, issue_number, labels: [...add] });
  for (const label of remove)
    await unlessStatus([404], rest.issues.removeLabel({ ...name, issue_number, name: label }));
}

export async function react({ rest, name }: Repository, id: string): Promise<void> {
  const route = `POST /repos/{owner}/{repo}/issues/comments/${id}/reactions`;
  await unlessStatus([403, 404], rest.request(route, { ...name, content: "eyes" }));
}
