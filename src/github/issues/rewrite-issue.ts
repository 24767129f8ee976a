import * as z from "zod";
import { normalizeText } from "../../protocol/text/markdown.ts";
import type { Repository } from "../client.ts";
import type { IssueContent } from "./own-issues.ts";

// GitHub lists a body's versions newest first, and `diff` holds each one's whole text.
const VERSIONS = `query Versions($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { userContentEdits(first: 5) { nodes { diff } } } }
}`;
const versionsSchema = z.object({
  repository: z.object({
    issue: z.object({
      userContentEdits: z.object({ nodes: z.array(z.object({ diff: z.string().nullable() })) }).nullable(),
    }),
  }),
});
const READ_WAITS = [0, 1_000, 4_000];
const MOST_WRITES = 3;

/**
 * Writes `change` of an issue that was last seen as `seen`. GitHub has no conditional edit, so this then
 * looks at which version it replaced. If that was somebody's newer one, it writes `change` of theirs.
 */
export async function rewriteIssue(
  repository: Repository,
  number: number,
  seen: IssueContent,
  change: (content: IssueContent) => IssueContent,
): Promise<IssueContent> {
  const { rest, name } = repository;
  let [source, onGitHub] = [seen, seen];
  for (let writes = 1; ; writes++) {
    const wanted = change(source);
    const title = wanted.title !== onGitHub.title && { title: wanted.title };
    const body = wanted.body !== onGitHub.body && { body: wanted.body };
    if (title || body) await rest.issues.update({ ...name, issue_number: number, ...title, ...body });
    const replaced = body ? await versionBefore(repository, number, wanted.body) : null;
    if (replaced === null || isSame(replaced, onGitHub.body)) return wanted;
    if (writes === MOST_WRITES)
      throw new Error(`Issue ${number} keeps being edited. Its edit history has every version.`);
    [source, onGitHub] = [{ title: wanted.title, body: replaced }, wanted];
  }
}

/** Null if GitHub does not show `body` as the newest version: a later edit then stands. */
export async function versionBefore(
  { graphql, name, clock }: Repository,
  number: number,
  body: string,
): Promise<string | null> {
  for (const wait of READ_WAITS) {
    await clock.sleep(wait);
    const { issue } = versionsSchema.parse(await graphql(VERSIONS, { ...name, number })).repository;
    const versions = issue.userContentEdits?.nodes.map(({ diff }) => diff) ?? [];
    const own = versions.findIndex((version) => version !== null && isSame(version, body));
    if (own >= 0) return own === 0 ? (versions[1] ?? null) : null;
  }
  return null;
}

function isSame(a: string, b: string): boolean {
  return normalizeText(a).trim() === normalizeText(b).trim();
}
