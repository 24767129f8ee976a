import { createClient, type Repository, repositoryOf } from "../github/client.ts";
import { systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";

/** A job writes few comments and spaces its own edits, so it needs no pacing. */
export function connect(baseUrl: string, fullName: string, token: string): Repository {
  const connection = { baseUrl, token: async () => token, clock: systemClock, limits: NO_WRITE_LIMITS };
  return repositoryOf(createClient(connection), fullName);
}
