import { GraphQLError } from "graphql";
import { LONGEST_BODY } from "../../protocol/github-limits.ts";
import { hasRole, isLockedOut, LOCKED } from "./routes/common.ts";
import type { IssueRow, Role } from "./rows.ts";
import { commentUrl, type Json } from "./shapes.ts";
import type { World } from "./world.ts";

export function notFound(what: string): never {
  throw new GraphQLError(`Could not resolve to ${what}.`, { extensions: { type: "NOT_FOUND" } });
}

export function issueWithId(world: World, id: string): IssueRow {
  return world.issues.all().find((row) => `I_${row.id}` === id) ?? notFound("a node");
}

/** The id holds the name, so a label needs no row to be found again. */
export function labelId(name: string): string {
  return `LA_${Buffer.from(name).toString("base64url")}`;
}

function labelNames(ids: readonly string[] | null | undefined): string[] {
  return (ids ?? []).map((id) => Buffer.from(id.slice(3), "base64url").toString() || notFound("a Label"));
}

function checked(body: string): string {
  if ([...body].length > LONGEST_BODY)
    throw new GraphQLError(`Body is too long (maximum is ${LONGEST_BODY} characters)`);
  return body;
}

export type Input<Fields> = { readonly input: Fields };

/** What epm and the `gh issue` commands change through GraphQL, with the access that REST asks for. */
export function mutations(world: World, login: string, issueNode: (issue: IssueRow) => Json): Json {
  const requireRole = (least: Role): void => {
    if (!hasRole(world, login, least))
      throw new GraphQLError(`${login} does not have the correct permissions to do that.`, {
        extensions: { type: "FORBIDDEN" },
      });
  };

  const relabel =
    (present: boolean) =>
    ({ input }: Input<{ labelableId: string; labelIds: string[] }>) => {
      requireRole("triage");
      for (const name of labelNames(input.labelIds))
        world.setLabel(login, issueWithId(world, input.labelableId).number, name, present);
      return {};
    };
  const setClosed =
    (closed: boolean) =>
    ({ input }: Input<{ issueId: string }>) => {
      if (issueWithId(world, input.issueId).author !== login) requireRole("triage");
      world.setClosed(login, issueWithId(world, input.issueId).number, closed);
      return { issue: issueNode(issueWithId(world, input.issueId)) };
    };
  return {
    createIssue({ input }: Input<{ title: string; body?: string | null; labelIds?: string[] | null }>) {
      const labels = hasRole(world, login, "write") ? labelNames(input.labelIds) : [];
      return { issue: issueNode(world.openIssue(login, input.title, checked(input.body ?? ""), labels)) };
    },
    updateIssue({ input }: Input<{ id: string; title?: string | null; body?: string | null }>) {
      const issue = issueWithId(world, input.id);
      if (issue.author !== login) requireRole("write");
      world.editIssue(login, issue, input.title ?? issue.title, checked(input.body ?? issue.body));
      return { issue: issueNode(issueWithId(world, input.id)) };
    },
    addComment({ input }: Input<{ subjectId: string; body: string }>) {
      const { number } = issueWithId(world, input.subjectId);
      if (isLockedOut(world, login, number)) throw new GraphQLError(LOCKED);
      const comment = world.addComment(login, number, checked(input.body));
      return { commentEdge: { node: { id: `IC_${comment.id}`, url: commentUrl(world, comment) } } };
    },
    addLabelsToLabelable: relabel(true),
    removeLabelsFromLabelable: relabel(false),
    closeIssue: setClosed(true),
    reopenIssue: setClosed(false),
    markPullRequestReadyForReview({ input }: Input<{ pullRequestId: string }>) {
      requireRole("write");
      world.markReady(
        world.pulls().find(({ number }) => `PR_${number}` === input.pullRequestId) ?? notFound("a node"),
      );
      return {};
    },
  };
}
