import { GraphqlResponseError } from "@octokit/graphql";
import { z } from "zod";
import type { Issue, Item } from "../pipeline/timeline.ts";
import type { Repository } from "./client.ts";
import { actor, CONFIG_FIELD, configText, labels, pageInfo, time } from "./graphql-fields.ts";

// Only GraphQL says who edited a comment.
const QUERY = `query Issue($owner: String!, $repo: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $repo) {
    defaultBranchRef { name }
    ${CONFIG_FIELD}
    issue(number: $number) {
      number url title body closed createdAt updatedAt lastEditedAt
      author { ...who }
      labels(first: 100) { nodes { name } }
      timelineItems(
        first: 100, after: $cursor
        itemTypes: [ISSUE_COMMENT, LABELED_EVENT, UNLABELED_EVENT, COMMENT_DELETED_EVENT]
      ) {
        pageInfo { hasNextPage endCursor }
        nodes {
          __typename
          ... on IssueComment { fullDatabaseId createdAt body lastEditedAt author { ...who } editor { ...who } }
          ... on LabeledEvent { id createdAt actor { ...who } label { name } }
          ... on UnlabeledEvent { id createdAt actor { ...who } label { name } }
          ... on CommentDeletedEvent { id createdAt actor { ...who } deletedCommentAuthor { ...who } }
        }
      }
    }
  }
}
fragment who on Actor { __typename login }`;

const event = { id: z.string(), createdAt: time, actor };
const node = z.discriminatedUnion("__typename", [
  z.object({
    __typename: z.literal("IssueComment"),
    fullDatabaseId: z.coerce.string(),
    createdAt: time,
    body: z.string(),
    lastEditedAt: time.nullable(),
    author: actor,
    editor: actor,
  }),
  z.object({
    __typename: z.enum(["LabeledEvent", "UnlabeledEvent"]),
    ...event,
    label: z.object({ name: z.string() }),
  }),
  z.object({ __typename: z.literal("CommentDeletedEvent"), ...event, deletedCommentAuthor: actor }),
]);

const page = z.object({
  repository: z.object({
    defaultBranchRef: z.object({ name: z.string() }).nullable(),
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
    }),
  }),
});

export interface IssueReading {
  readonly issue: Issue;
  readonly defaultBranch: string;
  readonly configText: string | null;
}

/** Null if the number is a pull request's, or the issue was deleted or moved. */
export async function readIssue(repository: Repository, number: number): Promise<IssueReading | null> {
  const timeline: Item[] = [];
  let cursor: string | null = null;
  for (;;) {
    const reply: unknown = await repository
      .graphql(QUERY, { ...repository.name, number, cursor })
      .catch(nullIfNotFound);
    if (reply === null) return null;
    const { defaultBranchRef, config, issue } = page.parse(reply).repository;
    const { timelineItems, lastEditedAt, ...fields } = issue;
    timeline.push(...timelineItems.nodes.flatMap((found) => (found ? itemOf(found) : [])));
    cursor = timelineItems.pageInfo.endCursor;
    if (timelineItems.pageInfo.hasNextPage) continue;
    return {
      issue: { ...fields, editedAt: lastEditedAt, timeline },
      defaultBranch: defaultBranchRef?.name ?? "main",
      configText: config,
    };
  }
}

function nullIfNotFound(error: unknown): null {
  if (error instanceof GraphqlResponseError && error.errors?.every(({ type }) => type === "NOT_FOUND"))
    return null;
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
  return { type: "label", ...base, label: found.label.name, added: found.__typename === "LabeledEvent" };
}
