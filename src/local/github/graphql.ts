import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  buildClientSchema,
  type DocumentNode,
  defaultFieldResolver,
  execute,
  GraphQLError,
  type GraphQLSchema,
  type IntrospectionQuery,
  OverlappingFieldsCanBeMergedRule,
  parse,
  specifiedRules,
  validate,
} from "graphql";
import { LRUCache } from "lru-cache";
import { LABELS } from "../../protocol/labels.ts";
import { labelId, mutations, notFound } from "./graphql-mutations.ts";
import { matcherOfSearch } from "./issue-search.ts";
import { allowsField, NOT_ACCESSIBLE, type Permissions } from "./permissions.ts";
import { Projects } from "./projects.ts";
import { type IssueRow, isBot, lastWrittenAt, stateOf, type TimelineRow } from "./rows.ts";
import { associationOf, commentUrl, each, iso, type Json, webUrl } from "./shapes.ts";
import type { World } from "./world.ts";

// GitHub lets an issue and a pull request give one field two types, and `gh` relies on that.
const RULES = specifiedRules.filter((rule) => rule !== OverlappingFieldsCanBeMergedRule);

let schema: GraphQLSchema | undefined;
const validQueries = new LRUCache<string, DocumentNode>({ max: 100 });

/** Reads the package's file, since importing the package parses it twice and builds a second schema. */
function loadSchema(): GraphQLSchema {
  const folder = dirname(fileURLToPath(import.meta.resolve("@octokit/graphql-schema")));
  const published: IntrospectionQuery = JSON.parse(readFileSync(join(folder, "schema.json"), "utf8"));
  return buildClientSchema(published, { assumeValid: true });
}

/** Runs a query against GitHub's published schema, so one that GitHub would reject fails here too. */
export async function runQuery(
  world: World,
  login: string,
  query: string,
  variableValues?: Json | null,
  permissions?: Permissions,
): Promise<Json> {
  schema ??= loadSchema();
  try {
    const document = validQueries.get(query) ?? parse(query);
    const invalid = validQueries.has(query) ? [] : validate(schema, document, RULES);
    if (invalid.length > 0) return { errors: invalid };
    validQueries.set(query, document);
    const { data, errors } = await execute({
      schema,
      document,
      variableValues,
      rootValue: root(world, login),
      fieldResolver: (source, args, context, info) => {
        if (!allowsField(permissions, `${info.parentType.name}.${info.fieldName}`))
          throw new GraphQLError(NOT_ACCESSIBLE, { extensions: { type: "FORBIDDEN" } });
        return defaultFieldResolver(source, args, context, info);
      },
    });
    return {
      data,
      ...(errors && {
        errors: errors.map(({ message, path, extensions }) => ({ message, path, ...extensions })),
      }),
    };
  } catch (error) {
    if (error instanceof GraphQLError) return { errors: [error] };
    throw error;
  }
}

interface Paging {
  readonly first?: number;
  readonly last?: number;
  readonly after?: string | null;
}

/** A cursor is a row's id, so deleting an earlier row between two pages skips nothing. */
function connection<Row extends { id: number }>(
  rows: readonly Row[],
  paging: Paging,
  shape: (row: Row) => Json,
): Json {
  const size = paging.first ?? paging.last;
  if (size === undefined || size > 100) throw new GraphQLError("Give `first` or `last`, of at most 100.");
  const rest = rows.filter(({ id }) => !paging.after || id > Number(paging.after));
  const page = paging.first === undefined ? rest.slice(-size) : rest.slice(0, size);
  const end = page.at(-1);
  return {
    totalCount: rows.length,
    nodes: page.map(shape),
    pageInfo: {
      hasNextPage: end !== rest.at(-1),
      hasPreviousPage: page[0] !== rows[0],
      endCursor: end ? String(end.id) : null,
    },
  };
}

function root(world: World, login: string): Json {
  const projects = new Projects(world, login);
  return {
    rateLimit: { limit: 5_000, remaining: 5_000 },
    repositoryOwner: ({ login: owner }: { login: string }) => projects.ownerNode(owner),
    ...projects.mutations(),
    viewer: { ...actorNode(login), login },
    repository: ({ owner, name }: { owner: string; name: string }) =>
      `${owner}/${name}` === world.fullName ? repositoryNode(world, login) : notFound("a Repository"),
    search(paging: Paging & { query: string }) {
      const found = world.issues.all().filter(matcherOfSearch(paging.query, login));
      return { ...newestFirst(world, found, paging), issueCount: found.length };
    },
    ...mutations(world, login, (issue) => issueNode(world, issue)),
  };
}

function labelConnection(names: readonly string[], paging: Paging): Json {
  const rows = names.map((name, id) => ({ id, name }));
  return connection(rows, paging, ({ name }) => ({
    id: labelId(name),
    name,
    color: "ededed",
    description: null,
  }));
}

function repositoryNode(world: World, login: string): Json {
  const { git } = world;
  const commitNode = async (ref: string): Promise<Json | null> => {
    const commit = await git.resolve(ref);
    return commit && { __typename: "Commit", oid: commit.oid, committedDate: iso(commit.committedAt) };
  };
  const [owner = "", name] = world.fullName.split("/");
  const issue = ({ number }: { number: number }): Json => {
    const row = world.issues.get(number);
    if (!row || row.pull) notFound("an Issue");
    const projectItems = (paging: Paging): Json => {
      const items = new Projects(world, login).itemsOf(row).map((node, id) => ({ id, node }));
      return connection(items, paging, ({ node }) => node);
    };
    return { ...issueNode(world, row), projectItems };
  };
  return {
    ...{
      id: "R_1",
      databaseId: 1,
      name,
      owner: actorNode(owner),
      url: webUrl(world),
      hasIssuesEnabled: true,
    },
    ...each("hasWikiEnabled mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed", false),
    viewerPermission: (world.roles.get(login) ?? "write").toUpperCase(),
    // `gh` sets only labels that exist, and a repository here has had no `epm init` to create them.
    labels: (paging: Paging) =>
      labelConnection([...new Set([...world.labelNames(), ...LABELS.map((label) => label.name)])], paging),
    nameWithOwner: world.fullName,
    defaultBranchRef: { name: git.defaultBranch, target: () => commitNode("HEAD") },
    async object({ expression }: { expression: string }) {
      const [ref = "", path] = expression.split(":");
      if (path === undefined) return commitNode(ref);
      const text = await git.readFile(ref, path);
      return text === null ? null : { __typename: "Blob", text: text.toString() };
    },
    issue,
    issueOrPullRequest: issue,
    issues(query: IssuesQuery) {
      const { filterBy, labels, states, orderBy } = query;
      const since = Date.parse(filterBy?.since ?? "") || 0;
      const issues = world.issues
        .all()
        .filter(({ updatedAt, pull }) => !pull && updatedAt >= since)
        .filter((issue) => labels?.some((label) => issue.labels.includes(label)) ?? true)
        .filter((issue) => states?.includes(stateOf(issue).toUpperCase()) ?? true)
        .filter(({ author }) => !filterBy?.assignee && author === (filterBy?.createdBy ?? author));
      return orderBy?.direction === "DESC"
        ? newestFirst(world, issues, query)
        : connection(issues, query, (issue) => issueNode(world, issue));
    },
  };
}

interface IssuesQuery extends Paging {
  readonly filterBy?: Readonly<Partial<Record<"since" | "createdBy" | "assignee", string | null>>>;
  readonly labels?: readonly string[] | null;
  readonly states?: readonly string[] | null;
  readonly orderBy?: { readonly direction: string };
}

function newestFirst(world: World, issues: readonly IssueRow[], { first, last, after }: Paging): Json {
  const rows = issues.toReversed().map((issue) => ({ id: -issue.id, issue }));
  // `gh` pages through a search forwards, though it says `last`.
  return connection(rows, { first: first ?? last, after }, ({ issue }) => issueNode(world, issue));
}

function actorNode(login: string): Json {
  return { __typename: isBot(login) ? "Bot" : "User", id: `U_${login}`, login: login.replace("[bot]", "") };
}

const ITEM_TYPES = {
  commented: ["IssueComment", "ISSUE_COMMENT"],
  labeled: ["LabeledEvent", "LABELED_EVENT"],
  unlabeled: ["UnlabeledEvent", "UNLABELED_EVENT"],
  comment_deleted: ["CommentDeletedEvent", "COMMENT_DELETED_EVENT"],
  closed: ["ClosedEvent", "CLOSED_EVENT"],
  reopened: ["ReopenedEvent", "REOPENED_EVENT"],
  locked: ["LockedEvent", "LOCKED_EVENT"],
  unlocked: ["UnlockedEvent", "UNLOCKED_EVENT"],
} as const;

function issueNode(world: World, issue: IssueRow): Json {
  const { number, title, body } = issue;
  return {
    __typename: "Issue",
    id: `I_${issue.id}`,
    number,
    title,
    body,
    url: webUrl(world, `/issues/${number}`),
    author: actorNode(issue.author),
    closed: issue.closedAt !== null,
    locked: Boolean(issue.lock),
    state: stateOf(issue).toUpperCase(),
    createdAt: iso(issue.createdAt),
    updatedAt: iso(issue.updatedAt),
    userContentEdits: ({ first }: { first: number }) => ({
      nodes: (world.versions.get(issue.number) ?? []).slice(0, first).map((diff) => ({ diff })),
    }),
    lastEditedAt: issue.editedAt === null ? null : iso(issue.editedAt),
    labels: (paging: Paging) => labelConnection(issue.labels, paging),
    ...each("assignees assignedActors projectItems subIssues blockedBy blocking", (paging: Paging) =>
      connection([], paging, () => ({})),
    ),
    reactionGroups: [],
    subIssuesSummary: { total: 0, completed: 0, percentCompleted: 0 },
    comments(paging: Paging & { orderBy?: { direction: string } }) {
      const rows = world.comments(number);
      if (paging.orderBy) rows.sort((a, b) => lastWrittenAt(a) - lastWrittenAt(b));
      if (paging.orderBy?.direction === "DESC") rows.reverse();
      return connection(rows, paging, (row) => itemNode(world, row));
    },
    timelineItems(paging: Paging & { itemTypes?: string[] }) {
      const rows = world
        .timeline(number)
        .filter(({ type }) => paging.itemTypes?.includes(ITEM_TYPES[type][1]) ?? true);
      return connection(rows, paging, (row) => itemNode(world, row));
    },
  };
}

function itemNode(world: World, row: TimelineRow): Json {
  const common = { __typename: ITEM_TYPES[row.type][0], createdAt: iso(row.createdAt) };
  if (row.type === "commented") {
    return {
      ...common,
      id: `IC_${row.id}`,
      fullDatabaseId: String(row.id),
      body: row.body,
      author: actorNode(row.actor),
      authorAssociation: associationOf(world, row.actor),
      url: commentUrl(world, row),
      ...{ includesCreatedEdit: false, isMinimized: false, viewerDidAuthor: false, reactionGroups: [] },
      updatedAt: iso(lastWrittenAt(row)),
      editor: row.edit && actorNode(row.edit.by),
      lastEditedAt: row.edit && iso(row.edit.at),
    };
  }
  return {
    ...common,
    id: `E_${row.id}`,
    actor: actorNode(row.actor),
    ...("label" in row && { label: { name: row.label } }),
    ...("reason" in row && { lockReason: row.reason?.toUpperCase().replace(/\W/, "_") }),
    ...("author" in row && { deletedCommentAuthor: actorNode(row.author) }),
  };
}
