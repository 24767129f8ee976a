import { Kind, parse, valueFromASTUntyped } from "graphql";
import { runQuery } from "../../src/local/github/graphql.ts";
import { isBot } from "../../src/local/github/rows.ts";
import { webUrl } from "../../src/local/github/shapes.ts";
import { count } from "./coverage.ts";

// graphql-js would take a third of the simulation's time. This answers the engine's usual queries from
// the same rows. A query that asks for anything else goes to the fake's own GraphQL.

class Unknown extends Error {}

const documents = new Map();

export async function answerQuery(world, login, { query, variables }) {
  if (!documents.has(query)) documents.set(query, compile(query));
  try {
    const { operation, ...scope } = documents.get(query);
    const files = await filesOf(world, query, variables);
    return { data: select({ repository: repositoryNode(world, files) }, operation, { ...scope, variables }) };
  } catch (error) {
    if (!(error instanceof Unknown)) throw error;
    count("totals", "direct queries left to graphql-js");
    return runQuery(world, login, query, variables);
  }
}

function compile(query) {
  const [operation, ...fragments] = parse(query).definitions;
  return {
    operation,
    fragments: new Map(fragments.map((one) => [one.name.value, one])),
    items: new WeakMap(),
  };
}

function select(node, { selectionSet }, scope, result = {}) {
  for (const selection of selectionSet.selections) {
    const [directive] = selection.directives;
    if (directive && directive.name.value !== "include") unknown();
    if (directive && !argumentsOf(directive, scope).if) continue;
    if (selection.kind !== Kind.FIELD) {
      const fragment = selection.name ? scope.fragments.get(selection.name.value) : selection;
      if (["Actor", "Node", node.__typename].includes(fragment.typeCondition.name.value))
        select(node, fragment, scope, result);
      continue;
    }
    const field = node[selection.name.value];
    if (field === undefined) throw new Unknown();
    const value = typeof field === "function" ? field(argumentsOf(selection, scope)) : field;
    result[(selection.alias ?? selection.name).value] = complete(value, selection, scope);
  }
  return result;
}

function argumentsOf(field, { variables }) {
  const given = {};
  for (const { name, value } of field.arguments) given[name.value] = valueFromASTUntyped(value, variables);
  return given;
}

function complete(value, field, scope) {
  if (value === null || !field.selectionSet) return value;
  if (!value.rows) return select(value, field, scope);
  // A timeline's rows never change, so each is shaped once for each query.
  return value.rows.map((row) => {
    if (value.shape !== itemNode) return select(value.shape(row), field, scope);
    if (!scope.items.has(row)) scope.items.set(row, select(itemNode(row), field, scope));
    return scope.items.get(row);
  });
}

/** Git answers asynchronously, so what a query could ask of it is fetched first. */
async function filesOf({ git }, query, { ref }) {
  const commit = async (name) => {
    const found = await git.resolve(name);
    return found && { __typename: "Commit", oid: found.oid, committedDate: iso(found.committedAt) };
  };
  const config = /"(HEAD:[^"]+)"/.exec(query)?.[1];
  return new Map([
    [config, { __typename: "Blob", text: git.configText }],
    ["HEAD", await commit("HEAD")],
    ...(ref ? [[ref, await commit(ref)]] : []),
  ]);
}

function repositoryNode(world, files) {
  const object = ({ expression }) => files.get(expression) ?? (files.has(expression) ? null : unknown());
  return {
    defaultBranchRef: { name: world.git.defaultBranch, target: () => object({ expression: "HEAD" }) },
    object,
    issue({ number }) {
      const row = world.issues.get(number);
      return row && !row.pull ? issueNode(world, row) : unknown();
    },
    issues({ filterBy: { since, ...filters } = {}, labels, ...paging }) {
      if (Object.keys(filters).length > 0) unknown();
      const rows = world.issues
        .all()
        .filter((row) => !row.pull && row.updatedAt >= (Date.parse(since) || 0))
        .filter((row) => labels?.some((label) => row.labels.includes(label)) ?? true);
      return connection(rows, paging, (row) => issueNode(world, row));
    },
  };
}

const ITEM_TYPES = {
  commented: "IssueComment",
  labeled: "LabeledEvent",
  unlabeled: "UnlabeledEvent",
  comment_deleted: "CommentDeletedEvent",
};

const LOCK_TYPES = { locked: "LockedEvent", unlocked: "UnlockedEvent" };

function issueNode(world, { number, title, body, author, closedAt, createdAt, updatedAt, editedAt, labels }) {
  return {
    number,
    title,
    body,
    url: webUrl(world, `/issues/${number}`),
    author: actorNode(author),
    closed: closedAt !== null,
    createdAt: () => iso(createdAt),
    updatedAt: () => iso(updatedAt),
    lastEditedAt: () => editedAt && iso(editedAt),
    labels: { nodes: { rows: labels, shape: (name) => ({ name }) } },
    comments({ orderBy, ...paging }) {
      const rows = world.comments(number);
      if (orderBy?.direction === "ASC") unknown();
      if (orderBy) rows.sort((a, b) => touchedAt(a) - touchedAt(b)).reverse();
      // A row's shape is kept for one selection only, and these come in a second.
      return connection(rows, paging, (row) => ({ ...itemNode(row), updatedAt: iso(touchedAt(row)) }));
    },
    timelineItems({ itemTypes, ...paging }) {
      if (itemTypes?.[0] === "LOCKED_EVENT") {
        const locks = world.timeline(number).filter(({ type }) => type in LOCK_TYPES);
        return connection(locks, paging, lockNode);
      }
      if (itemTypes?.length !== Object.keys(ITEM_TYPES).length) unknown();
      const rows = world.timeline(number).filter(({ type }) => type in ITEM_TYPES);
      return connection(rows, paging, itemNode);
    },
  };
}

function touchedAt({ edit, createdAt }) {
  return edit?.at ?? createdAt;
}

function itemNode({ id, type, actor, createdAt, body, edit, label, author }) {
  const common = { __typename: ITEM_TYPES[type], createdAt: iso(createdAt) };
  if (type !== "commented") {
    const subject = label ? { label: { name: label } } : { deletedCommentAuthor: actorNode(author) };
    return { ...common, id: `E_${id}`, actor: actorNode(actor), ...subject };
  }
  const edits = { editor: edit && actorNode(edit.by), lastEditedAt: edit && iso(edit.at) };
  return { ...common, id: `IC_${id}`, fullDatabaseId: String(id), body, author: actorNode(actor), ...edits };
}

function lockNode({ type, actor, createdAt, reason }) {
  const lockReason = reason?.toUpperCase().replace(/\W/, "_") ?? null;
  return { __typename: LOCK_TYPES[type], createdAt: iso(createdAt), actor: actorNode(actor), lockReason };
}

function actorNode(login) {
  return { __typename: isBot(login) ? "Bot" : "User", login: login.replace("[bot]", "") };
}

function connection(all, { first, last, after, before, ...other }, shape) {
  if (Object.keys(other).length > 0) unknown();
  const rest = all.filter(({ id }) => (!after || id > Number(after)) && (!before || id < Number(before)));
  const rows = first ? rest.slice(0, first) : rest.slice(-last);
  const cursorOf = (row) => (row ? String(row.id) : null);
  const pageInfo = {
    hasNextPage: rows.at(-1) !== rest.at(-1),
    hasPreviousPage: rows[0] !== all[0],
    startCursor: cursorOf(rows[0]),
    endCursor: cursorOf(rows.at(-1)),
  };
  return { totalCount: all.length, nodes: { rows, shape }, pageInfo };
}

function iso(time) {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

function unknown() {
  throw new Unknown();
}
