import type { Repository } from "../client.ts";

export interface PullRequest {
  readonly head: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
}

/** The number of the branch's open pull request. If it has none, one is opened as a draft. */
export async function ensurePull({ rest, name }: Repository, wanted: PullRequest): Promise<number> {
  const { data } = await rest.pulls.list({ ...name, head: `${name.owner}:${wanted.head}`, state: "open" });
  return data[0]?.number ?? (await rest.pulls.create({ ...name, ...wanted, draft: true })).data.number;
}

// REST cannot take a pull request out of draft.
const MARK_READY = `mutation MarkReady($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId }
}`;

export async function markReady({ rest, graphql, name }: Repository, pull_number: number): Promise<void> {
  const { data } = await rest.pulls.get({ ...name, pull_number });
  if (data.draft && data.state === "open") await graphql(MARK_READY, { id: data.node_id });
}
