import { GraphqlResponseError } from "@octokit/graphql";
import * as z from "zod";
import type { Actor, Issue, Item } from "../../pipeline/history/timeline.ts";
import type { RefFact } from "../../pipeline/policy.ts";
import type { Repository } from "../client.ts";
import { actor, CONFIG_FIELD, configText, labels, pageInfo, time } from "../graphql-fields.ts";
import { bringUpToDate, type KeptTimeline, keepTimeline, keptTimeline } from "./kept-timelines.ts";

// Only GraphQL says who edited a comment.
const QUERY = `query Issue($owner: String!, $repo: String!, $number: Int!, $cursor: String, $first: Int, $last: Int, $isEnd: Boolean = false) {
  repository(owner: $owner, name: $repo) {
    defaultBranchRef { name target { ... on Commit { oid committedDate } } }
    ${CONFIG_FIELD}
    issue(number: $number) {
      number url title body closed createdAt updatedAt lastEditedAt
      author { ...who }
      labels(first: 100) { nodes { name } }
      timelineItems(
        first: $first, last: $last, after: $cursor
        itemTypes: [ISSUE_COMMENT, LABELED_EVENT, UNLABELED_EVENT, COMMENT_DELETED_EVENT]
      ) {
        pageInfo { hasNextPage endCursor }
        nodes {
          __typename
          ...comment
          ... on LabeledEvent { id createdAt actor { ...who } label { name } }
          ... on UnlabeledEvent { id createdAt actor { ...who } label { name } }
          ... on CommentDeletedEvent { id createdAt actor { ...who } deletedCommentAuthor { ...who } }
        }
      }
      locks: timelineItems(last: 2, itemTypes: [LOCKED_EVENT, UNLOCKED_EVENT]) {
        nodes {
          ... on LockedEvent { lockReason }
          ... on UnlockedEvent { createdAt actor { ...who } }
        }
      }
      touched: comments(first: 30, orderBy: { field: UPDATED_AT, direction: DESC }) @include(if: $isEnd) {
        totalCount
        nodes { __typename updatedAt ...comment }
      }
    }
  }
}
fragment comment on IssueComment { fullDatabaseId createdAt body lastEditedAt author { ...who } editor { ...who } }
fragment who on Actor { __typename login }`;

const PAGE = 100;

const event = { id: z.string(), createdAt: time, actor };
const comment = z.object({
  __typename: z.literal("IssueComment"),
  fullDatabaseId: z.coerce.string(),
  createdAt: time,
  body: z.string(),
  lastEditedAt: time.nullable(),
  author: actor,
  editor: actor,
});
const node = z.discriminatedUnion("__typename", [
  comment,
  z.object({
    __typename: z.enum(["LabeledEvent", "UnlabeledEvent"]),
    ...event,
    // The schema promises one, but a label that was deleted has been seen as null.
    label: z.object({ name: z.string() }).nullable(),
  }),
  z.object({ __typename: z.literal("CommentDeletedEvent"), ...event, deletedCommentAuthor: actor }),
]);

const lockEvent = z.object({ lockReason: z.string().nullable(), createdAt: time, actor }).partial();

const page = z.object({
  repository: z.object({
    defaultBranchRef: z
      .object({ name: z.string(), target: z.object({ oid: z.string(), committedDate: time }).nullish() })
      .nullable(),
    config: configText,
    issue: z.object({
      number: z.number(),
      url: z.string(),
      title: z.string(),
      body: z.string(),
      closed: z.boolean(),
      createdAt: time,
      updatedAt: time,
      lastEditedAt: time.nullable(),
      author: actor,
      labels,
      timelineItems: z.object({ pageInfo, nodes: z.array(node.nullable()) }),
      locks: z.object({ nodes: z.array(lockEvent.nullable()) }).optional(),
      touched: z
        .object({ totalCount: z.number(), nodes: z.array(comment.extend({ updatedAt: time })) })
        .optional(),
    }),
  }),
});

export interface IssueReading {
  readonly issue: Issue;
  readonly defaultBranch: string;
  readonly configText: string | null;
  /** The default branch's newest commit. It rides along, since most plans run it. */
  readonly head: RefFact | null;
  /** Who last lifted the issue's lock, unless it has been locked since. */
  readonly unlocked: { readonly by: Actor; readonly at: number; readonly reason: string | null } | null;
}

type Page = z.output<typeof page>["repository"];

/** Null if the number is a pull request's, or the issue was deleted or moved. */
export async function readIssue(repository: Repository, number: number): Promise<IssueReading | null> {
  const startedAt = repository.clock.now();
  const kept = keptTimeline(repository, number);
  const reading =
    (kept && (await readEnd(repository, number, kept))) ?? (await readWhole(repository, number));
  const timeline = reading?.issue.timeline ?? [];
  keepTimeline(repository, number, timeline.length > PAGE ? timeline : null, startedAt);
  return reading;
}

async function readWhole(repository: Repository, number: number): Promise<IssueReading | null> {
  const timeline: Item[] = [];
  let cursor: string | null = null;
  for (;;) {
    const found = await readPage(repository, { number, cursor, first: PAGE });
    if (!found) return null;
    timeline.push(...itemsOn(found));
    const { hasNextPage, endCursor } = found.issue.timelineItems.pageInfo;
    if (!hasNextPage) return readingOf(found, timeline);
    cursor = endCursor;
  }
}

/** Null if one call cannot account for all that has changed. */
async function readEnd(
  repository: Repository,
  number: number,
  kept: KeptTimeline,
): Promise<IssueReading | null> {
  const found = await readPage(repository, { number, last: PAGE, isEnd: true });
  if (!found?.issue.touched) return null;
  const { totalCount, nodes } = found.issue.touched;
  const touched = nodes.map((one) => ({ item: itemOf(one), at: one.updatedAt }));
  const timeline = bringUpToDate(kept, { items: itemsOn(found), touched, commentCount: totalCount });
  return timeline && readingOf(found, timeline);
}

async function readPage(repository: Repository, variables: object): Promise<Page | null> {
  const reply: unknown = await repository
    .graphql(QUERY, { ...repository.name, ...variables })
    .catch(despiteErrors);
  return reply === null ? null : page.parse(reply).repository;
}

function itemsOn({ issue }: Page): Item[] {
  return issue.timelineItems.nodes.flatMap((found) => (found ? itemOf(found) : []));
}

function readingOf({ defaultBranchRef, config, issue }: Page, timeline: readonly Item[]): IssueReading {
  const { timelineItems: _, touched: __, locks, lastEditedAt, ...fields } = issue;
  const [last, before] = locks?.nodes.toReversed() ?? [];
  const head = defaultBranchRef?.target;
  return {
    head: head ? { commit: head.oid, committedAt: head.committedDate, onDefaultBranch: true } : null,
    unlocked:
      last?.actor && last.createdAt
        ? { by: last.actor, at: last.createdAt, reason: before?.lockReason ?? null }
        : null,
    issue: { ...fields, editedAt: lastEditedAt, timeline },
    defaultBranch: defaultBranchRef?.name ?? "main",
    configText: config,
  };
}

/** An event whose label is gone says nothing. Any other gap could hide a record, so it is an error. */
function despiteErrors(error: unknown): unknown {
  if (!(error instanceof GraphqlResponseError)) throw error;
  if (error.errors?.every(({ path }) => path?.at(-1) === "label")) return error.data;
  if (error.errors?.every(({ type, path }) => type === "NOT_FOUND" && (path?.length ?? 0) <= 2)) return null;
  throw error;
}

function itemOf(found: z.output<typeof node>): Item {
  if (found.__typename === "IssueComment") {
    const edit = found.lastEditedAt === null ? null : { at: found.lastEditedAt, by: found.editor };
    return {
      type: "comment",
      id: found.fullDatabaseId,
      at: found.createdAt,
      actor: found.author,
      body: found.body,
      edit,
    };
  }
  const base = { id: found.id, at: found.createdAt, actor: found.actor };
  if (found.__typename === "CommentDeletedEvent")
    return { type: "deletion", ...base, author: found.deletedCommentAuthor };
  return {
    type: "label",
    ...base,
    label: found.label?.name ?? "",
    added: found.__typename === "LabeledEvent",
  };
}
