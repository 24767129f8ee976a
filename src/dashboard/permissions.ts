import { LRUCache } from "lru-cache";
import type { Repository } from "../github/client.ts";
import { FactSource } from "../github/issues/fact-source.ts";
import { isRefusal } from "../github/transport.ts";

const KEPT_FOR = 60_000;
/** Keeps a page with a crowd on it from costing a call for each of them. */
const MOST_ASKED = 20;

/** Who has write access. It only words pages: the bot checks for itself, every time. */
export class Permissions {
  private readonly known = new LRUCache<string, "writer" | "outsider" | "unknown">({
    max: 1_000,
    ttl: KEPT_FOR,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: (login) => {
      const facts = new FactSource(this.repository);
      return facts
        .resolve(() => facts.isWriter(login))
        .then(
          (isWriter) => (isWriter ? "writer" : "outsider"),
          // Only a writer may ask who is one.
          (error: unknown) => (isRefusal(error) ? "unknown" : Promise.reject(error)),
        );
    },
  });

  constructor(private readonly repository: Repository) {}

  async isWriter(login: string): Promise<boolean> {
    return (await this.permissionOf(login)) === "writer";
  }

  async outsidersAmong(logins: readonly string[]): Promise<string[]> {
    const standings = await Promise.all(logins.slice(-MOST_ASKED).map((login) => this.permissionOf(login)));
    return logins.slice(-MOST_ASKED).filter((_, index) => standings[index] === "outsider");
  }

  /** What has been read is still shown while GitHub is away, and a banner says that it is. */
  private permissionOf(login: string): Promise<string | undefined> {
    return this.known.fetch(login).catch(() => undefined);
  }
}
