import type { Log } from "../engine/attempt.ts";
import { Boards } from "../engine/boards.ts";
import { boardClient } from "../github/board.ts";
import { createClient, type Repository, repositoryOf } from "../github/client.ts";
import { systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS, type WriteLimits } from "../github/pacer.ts";
import { input, variable } from "./job-context.ts";

/** A job writes few comments and spaces its own edits, so it needs no pacing. The engine does. */
export function connect(
  baseUrl: string,
  fullName: string,
  token: string,
  limits = NO_WRITE_LIMITS,
  clock = systemClock,
): Repository {
  const connection = { baseUrl, token: async () => token, clock, limits };
  return repositoryOf(createClient(connection), fullName);
}

/** A workflow's own token cannot reach a project, so `token` is a person's. */
export function boardsOf(
  baseUrl: string,
  token: string,
  log: Log,
  limits: WriteLimits,
  clock = systemClock,
): Boards {
  const client = token ? boardClient({ baseUrl, clock }, async () => token) : null;
  return new Boards({ clientFor: () => client, limits, log });
}

export function repository(): Repository {
  return connect(variable("GITHUB_API_URL"), variable("GITHUB_REPOSITORY"), input("token"));
}
