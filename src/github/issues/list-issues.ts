import * as z from "zod";
import type { Repository } from "../client.ts";
import { CONFIG_FIELD, configText, labels, pageInfo, time } from "../graphql-fields.ts";

const QUERY = `query Issues($owner: String!, $repo: String!, $since: DateTime, $labels: [String!], $cursor: String) {
  repository(owner: $owner, name: $repo) {
    ${CONFIG_FIELD}
    issues(first: 100, after: $cursor, labels: $labels, filterBy: { since: $since }) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number body closed updatedAt
        labels(first: 50) { nodes { name } }
        comments(last: 1) { nodes { fullDatabaseId createdAt } }
      }
    }
  }
}`;

const summary = z.object({
  number: z.number(),
  body: z.string(),
  closed: z.boolean(),
  updatedAt: time,
  labels,
  comments: z.object({
    nodes: z.array(z.object({ fullDatabaseId: z.coerce.string(), createdAt: time }).nullable()),
  }),
});
const page = z.object({
  repository: z.object({ config: configText, issues: z.object({ pageInfo, nodes: z.array(summary) }) }),
});

export type IssueSummary = z.output<typeof summary>;

/** The issues updated since a time, or all of them, open and closed. With `labels`, those that have any of them. */
export async function listIssues(
  repository: Repository,
  updatedSince: number | null,
  labels?: readonly string[],
): Promise<{ issues: IssueSummary[]; configText: string | null }> {
  const since = updatedSince === null ? null : new Date(updatedSince).toISOString();
  const all: IssueSummary[] = [];
  let cursor: string | null = null;
  for (;;) {
    const reply: unknown = await repository.graphql(QUERY, { ...repository.name, since, labels, cursor });
    const { config, issues } = page.parse(reply).repository;
    all.push(...issues.nodes);
    cursor = issues.pageInfo.endCursor;
    if (!issues.pageInfo.hasNextPage) return { issues: all, configText: config };
  }
}
