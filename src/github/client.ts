import { graphql } from "@octokit/graphql";
import { Octokit } from "@octokit/rest";
import type { Clock } from "./clock.ts";
import { type Connection, createTransport } from "./transport.ts";

/** One token's access to GitHub: reads go through GraphQL, writes through REST. */
export interface Client {
  readonly rest: Octokit;
  readonly graphql: typeof graphql;
  readonly clock: Clock;
}

export interface Repository extends Client {
  readonly name: { readonly owner: string; readonly repo: string };
  /** Where the App is the host. */
  readonly installation?: number;
}

function ignore(): void {}

export function createClient(connection: Connection): Client {
  const options = {
    baseUrl: connection.baseUrl.replace(/\/$/, ""),
    request: { fetch: createTransport(connection) },
  };
  // Octokit would log every expected 404. Errors that matter are thrown.
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  return {
    rest: new Octokit({ ...options, userAgent: "epm", log }),
    graphql: graphql.defaults(options),
    clock: connection.clock,
  };
}

export function repositoryOf(client: Client, fullName: string): Repository {
  const [owner = "", repo = ""] = fullName.split("/");
  return { ...client, name: { owner, repo } };
}

export function fullNameOf({ name }: Repository): string {
  return `${name.owner}/${name.repo}`;
}

/** Names an issue among all repositories. */
export function keyOf(repository: Repository, number: number): string {
  return `${fullNameOf(repository)}#${number}`;
}
