import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Repository } from "../client.ts";
import { isRefusal } from "../transport.ts";

export interface IssueContent {
  readonly title: string;
  readonly body: string;
}

export interface OwnIssue extends IssueContent {
  readonly number: number;
}

export interface WantedIssue extends IssueContent {
  readonly labels: readonly string[];
  /** A line of the body that no other issue of the bot's has. */
  readonly tag: string;
  /** It cannot have been filed before this. */
  readonly notBefore: number;
}

const READ_BACK_WAIT = 4_000;

/** Files an issue, unless an earlier try already did. */
export async function ensureIssue(
  repository: Repository,
  app: Actor,
  wanted: WantedIssue,
): Promise<OwnIssue> {
  const { rest, name, clock } = repository;
  const { title, body, tag } = wanted;
  const find = async (): Promise<OwnIssue | undefined> => {
    const since = new Date(wanted.notBefore).toISOString();
    const all = await rest.paginate(rest.issues.listForRepo, {
      ...name,
      creator: `${app.login}[bot]`,
      state: "all",
      since,
      per_page: 100,
    });
    const found = all.findLast((issue) => !issue.pull_request && issue.body?.includes(tag));
    return found && { number: found.number, title: found.title, body: found.body ?? "" };
  };
  const existing = await find();
  if (existing) return existing;
  try {
    return {
      number: (await rest.issues.create({ ...name, title, body, labels: [...wanted.labels] })).data.number,
      title,
      body,
    };
  } catch (error) {
    if (isRefusal(error)) throw error;
    await clock.sleep(READ_BACK_WAIT);
    return (await find()) ?? Promise.reject(error);
  }
}

export async function editIssue(
  { rest, name }: Repository,
  issue_number: number,
  { title, body }: IssueContent,
): Promise<void> {
  await rest.issues.update({ ...name, issue_number, title, body });
}
