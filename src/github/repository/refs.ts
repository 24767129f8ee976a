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
  const onDefaultBranch = object.oid === head || (await isAncestor(repository, object.oid, head));
  return { commit: object.oid, committedAt: object.committedDate, onDefaultBranch };
}

async function isAncestor({ rest, name }: Repository, commit: string, head: string): Promise<boolean> {
  const request = rest.repos.compareCommitsWithBasehead({
    ...name,
    basehead: `${head}...${commit}`,
    per_page: 1,
  });
  // Unrelated histories answer 404.
  return (await unlessStatus([404], request))?.data.status === "behind";
}

export async function readChangedLines(
  { rest, name }: Repository,
  base: string,
  head: string,
): Promise<number | null> {
  const request = rest.repos.compareCommitsWithBasehead({
    ...name,
    basehead: `${base}...${head}`,
    per_page: 1,
  });
  const comparison = (await unlessStatus([404], request))?.data;
  const files = comparison?.files ?? [];
  // A binary file or a rename changes no lines, and could hide anything.
  if (comparison?.status !== "ahead" || files.some(({ changes }) => changes === 0)) return null;
  return files.reduce((sum, { changes }) => sum + changes, 0);
}
