import * as z from "zod";
import type { RefFact } from "../../pipeline/policy.ts";
import type { Repository } from "../client.ts";
import { time } from "../graphql-fields.ts";
import { unlessStatus } from "../transport.ts";

const QUERY = `query Ref($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) {
    defaultBranchRef { target { oid } }
    object(expression: $ref) { ...commit ... on Tag { target { ...commit } } }
  }
}
fragment commit on Commit { oid committedDate }`;

const commit = z.object({ oid: z.string(), committedDate: time });
const reply = z.object({
  repository: z.object({
    defaultBranchRef: z.object({ target: z.object({ oid: z.string() }) }).nullable(),
    object: z
      .union([commit, z.object({ target: commit }).transform(({ target }) => target)])
      .nullable()
      .catch(null),
  }),
});

export async function readRef(repository: Repository, ref: string): Promise<RefFact | null> {
  const { defaultBranchRef, object } = reply.parse(
    await repository.graphql(QUERY, { ...repository.name, ref }),
  ).repository;
  if (!object || !defaultBranchRef) return null;
  const head = defaultBranchRef.target.oid;
  const onDefaultBranch =
    object.oid === head || (await compare(repository, head, object.oid))?.status === "behind";
  return { commit: object.oid, committedAt: object.committedDate, onDefaultBranch };
}

/** Null for unrelated histories, which answer 404. */
async function compare({ rest, name }: Repository, base: string, head: string) {
  const query = { ...name, basehead: `${base}...${head}`, per_page: 1 };
  return (await unlessStatus([404], rest.repos.compareCommitsWithBasehead(query)))?.data ?? null;
}

export async function readChangedLines(
  repository: Repository,
  base: string,
  head: string,
): Promise<number | null> {
  const comparison = await compare(repository, base, head);
  const files = comparison?.files ?? [];
  // A binary file or a rename changes no lines, and could hide anything.
  if (comparison?.status !== "ahead" || files.some(({ changes }) => changes === 0)) return null;
  return files.reduce((sum, { changes }) => sum + changes, 0);
}
