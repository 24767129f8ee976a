import type { ProbotOctokit } from "probot";
import { type Client, createClient, type Repository, repositoryOf } from "../github/client.ts";
import type { Connection } from "../github/transport.ts";

/** A webhook names its repository itself, so the list only has to be fresh enough for the sweep. */
const LISTING_LIFE = 10 * 60_000;
/** A token lasts an hour. */
const TOKEN_USE = 50 * 60_000;

/** One client for each installation, so each has its own pacing and its own rate limit. */
export class Installations {
  private readonly clients = new Map<number, Client>();
  private listing: { at: number; repositories: Repository[] } | null = null;

  constructor(
    private readonly appOctokit: ProbotOctokit,
    private readonly connection: Omit<Connection, "token">,
  ) {}

  repository(installation: number, fullName: string): Repository {
    return repositoryOf(this.client(installation), fullName);
  }

  /** Every repository that the App can reach. An installation that cannot be listed is reported and skipped. */
  async repositories(report: (error: unknown) => void): Promise<Repository[]> {
    const at = this.connection.clock.now();
    if (this.listing && at < this.listing.at + LISTING_LIFE) return this.listing.repositories;
    const all = await this.appOctokit.paginate("GET /app/installations", { per_page: 100 });
    const listings = await Promise.allSettled(
      all.filter(({ suspended_at }) => !suspended_at).map(({ id }) => this.list(Number(id))),
    );
    const repositories = listings.flatMap((listing) => (listing.status === "fulfilled" ? listing.value : []));
    const failures = listings.filter((listing) => listing.status === "rejected");
    for (const { reason } of failures) report(reason);
    this.listing = failures.length === 0 ? { at, repositories } : null;
    return repositories;
  }

  private async list(installation: number): Promise<Repository[]> {
    const { rest } = this.client(installation);
    const found = await rest.paginate(rest.apps.listReposAccessibleToInstallation, { per_page: 100 });
    return found
      .filter(({ archived }) => !archived)
      .map(({ full_name }) => this.repository(installation, full_name));
  }

  private client(installation: number): Client {
    const client =
      this.clients.get(installation) ??
      createClient({ ...this.connection, token: this.tokenSource(installation) });
    this.clients.set(installation, client);
    return client;
  }

  /** Probot's `auth({ type: "installation" })` ignores `baseUrl`, and would send the App's JWT to github.com. */
  private tokenSource(installation_id: number): Connection["token"] {
    let minted: { at: number; token: Promise<string> } | null = null;
    const mint = async (): Promise<string> => {
      try {
        const route = "POST /app/installations/{installation_id}/access_tokens";
        return (await this.appOctokit.request(route, { installation_id })).data.token;
      } catch (error) {
        minted = null;
        throw error;
      }
    };
    return () => {
      const now = this.connection.clock.now();
      if (!minted || now >= minted.at + TOKEN_USE) minted = { at: now, token: mint() };
      return minted.token;
    };
  }
}
