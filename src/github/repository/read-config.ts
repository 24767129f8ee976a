import * as z from "zod";
import type { Repository } from "../client.ts";
import { CONFIG_FIELD, configText } from "../graphql-fields.ts";

const QUERY = `query Config($owner: String!, $repo: String!) {
  repository(owner: $owner, name: $repo) { defaultBranchRef { name } ${CONFIG_FIELD} }
}`;

const reply = z.object({
  repository: z.object({ defaultBranchRef: z.object({ name: z.string() }).nullable(), config: configText }),
});

export async function readConfig(
  repository: Repository,
): Promise<{ configText: string | null; defaultBranch: string }> {
  const { config, defaultBranchRef } = reply.parse(
    await repository.graphql(QUERY, { ...repository.name }),
  ).repository;
  return { configText: config, defaultBranch: defaultBranchRef?.name ?? "main" };
}
