import { GraphqlResponseError } from "@octokit/graphql";
import * as z from "zod";
import { type Project, projectName } from "../config/board.ts";
import { type Client, createClient, type Repository } from "./client.ts";
import { NO_WRITE_LIMITS } from "./pacer.ts";
import { type Connection, statusOf } from "./transport.ts";

// No mutation here touches a field's definition: changing one replaces all of its options.

const LAYOUT = `query Board($owner: String!, $number: Int!) {
  repositoryOwner(login: $owner) {
    ... on ProjectV2Owner {
      projectV2(number: $number) {
        id
        fields(first: 100) { nodes { ... on ProjectV2SingleSelectField { id name options { id name } } } }
      }
    }
  }
}`;
const ITEM_FIELDS =
  "id project { id } value: fieldValueByName(name: $field) { ... on ProjectV2ItemFieldSingleSelectValue { optionId } }";
const ITEMS = `query BoardItems($owner: String!, $repo: String!, $number: Int!, $field: String!) {
  rateLimit { limit remaining }
  repository(owner: $owner, name: $repo) {
    issue(number: $number) { id projectItems(first: 20, includeArchived: true) { nodes { ${ITEM_FIELDS} } } }
  }
}`;
const ADD = `mutation AddToBoard($project: ID!, $issue: ID!, $field: String!) {
  addProjectV2ItemById(input: { projectId: $project, contentId: $issue }) { item { ${ITEM_FIELDS} } }
}`;
const MOVE = `mutation MoveOnBoard($project: ID!, $item: ID!, $field: ID!, $option: String!) {
  updateProjectV2ItemFieldValue(
    input: { projectId: $project, itemId: $item, fieldId: $field, value: { singleSelectOptionId: $option } }
  ) { clientMutationId }
}`;

const named = z.object({ id: z.string(), name: z.string() });
const selectField = named.extend({ options: z.array(named) });
const layoutReply = z.object({
  repositoryOwner: z
    .object({
      projectV2: z
        .object({ id: z.string(), fields: z.object({ nodes: z.array(selectField.nullable().catch(null)) }) })
        .nullable(),
    })
    .nullable(),
});
const item = z.object({
  id: z.string(),
  project: z.object({ id: z.string() }),
  value: z.object({ optionId: z.string().nullish() }).nullable(),
});
const itemsReply = z.object({
  rateLimit: z.object({ limit: z.number(), remaining: z.number() }).nullable(),
  repository: z.object({
    issue: z.object({ id: z.string(), projectItems: z.object({ nodes: z.array(item.nullable()) }) }),
  }),
});

export type Item = z.output<typeof item>;
export interface Layout {
  readonly project: string;
  readonly field: z.output<typeof selectField>;
}

/** Something that a person has to put right. */
export class BoardProblem extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

/** It has a transport of its own, so that no throttle on it holds anything else up. */
export function boardClient(
  { baseUrl, clock, onCall }: Pick<Connection, "baseUrl" | "clock" | "onCall">,
  token: Connection["token"],
): Client {
  return createClient({ baseUrl, clock, onCall, token, limits: NO_WRITE_LIMITS, noRetry: true });
}

export function boardUnreachable(project: Project, reason = ""): BoardProblem {
  const token = "a classic personal token with the project and repo scopes, as EPM_BOARD_TOKEN";
  return new BoardProblem(
    `The board ${projectName(project)} does not exist, or the token may not write to it.${reason && ` GitHub says: ${reason}`}`,
    project.isPersonal
      ? `Check board.project. A person's board needs ${token}.`
      : `Check board.project. The App needs write access to the organization's projects, and the Actions host needs ${token}.`,
  );
}

/** GitHub's reason, if it refused for lack of access. It answers the same for a board that is not there. */
export function denialIn(error: unknown): string | null {
  if (!(error instanceof GraphqlResponseError))
    return [401, 403].includes(statusOf(error) ?? 0) ? (error as Error).message : null;
  const denials = ["NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES"];
  return error.errors?.find(({ type }) => denials.includes(type))?.message ?? null;
}

function byName<Named extends { name: string }>(all: readonly Named[], name: string): Named | undefined {
  const loosely = (text: string): string => text.trim().toLowerCase();
  return all.find((one) => one.name === name) ?? all.find((one) => loosely(one.name) === loosely(name));
}

function namesOf(all: readonly { name: string }[]): string {
  return all.map(({ name }) => JSON.stringify(name)).join(", ") || "none";
}

export async function readLayout({ graphql }: Client, project: Project, name: string): Promise<Layout> {
  const reply = await graphql(LAYOUT, { owner: project.owner, number: project.number }).catch(
    (error: unknown) => {
      const denial = denialIn(error);
      throw denial === null ? error : boardUnreachable(project, denial);
    },
  );
  const found = layoutReply.parse(reply).repositoryOwner?.projectV2;
  if (!found) throw boardUnreachable(project);
  const fields = found.fields.nodes.filter((node) => node !== null);
  const field = byName(fields, name);
  if (field) return { project: found.id, field };
  throw new BoardProblem(
    `The board ${projectName(project)} has no single-select field ${JSON.stringify(name)}.`,
    `Set board.field to one that it has: ${namesOf(fields)}.`,
  );
}

export function optionFor({ field }: Layout, column: string): string {
  const option = byName(field.options, column);
  if (option) return option.id;
  throw new BoardProblem(
    `The board has no column ${JSON.stringify(column)}.`,
    `Add it to the board, or name in board.columns one that it has: ${namesOf(field.options)}.`,
  );
}

/** Null if the issue is gone. `spare` is the share of the token's hourly GraphQL budget that is left. */
export async function findItem(
  { graphql }: Client,
  { name }: Repository,
  number: number,
  { project, field }: Layout,
): Promise<{ issue: string; item: Item | undefined; spare: number } | null> {
  const reply = await graphql(ITEMS, { ...name, number, field: field.name }).catch((error: unknown) => {
    // A token that may not see the repository gets no repository either.
    const isGone =
      error instanceof GraphqlResponseError &&
      error.data?.repository?.issue === null &&
      error.errors?.every(({ type }) => type === "NOT_FOUND");
    if (!isGone) throw error;
  });
  if (!reply) return null;
  const { rateLimit, repository } = itemsReply.parse(reply);
  return {
    issue: repository.issue.id,
    item: repository.issue.projectItems.nodes.find((node) => node?.project.id === project) ?? undefined,
    spare: rateLimit ? rateLimit.remaining / rateLimit.limit : 1,
  };
}

/** For an issue that is there already, GitHub returns its item. */
export async function addItem({ graphql }: Client, { project, field }: Layout, issue: string): Promise<Item> {
  const reply = await graphql(ADD, { project, issue, field: field.name });
  return z.object({ addProjectV2ItemById: z.object({ item }) }).parse(reply).addProjectV2ItemById.item;
}

export async function moveItem(
  { graphql }: Client,
  { project, field }: Layout,
  { id }: Item,
  option: string,
): Promise<void> {
  await graphql(MOVE, { project, item: id, field: field.id, option });
}
