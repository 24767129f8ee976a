import type { ProbotOctokit } from "probot";
import { boardClient } from "../github/board.ts";
import { type Client, createClient, type Repository, repositoryOf } from "../github/client.ts";
import type { Pacing } from "../github/pacer.ts";
import type { Connection } from "../github/transport.ts";

/** A webhook names its repository itself, so a list only has to be fresh enough for the sweep. */
const LISTING_LIFE = 10 * 60_000;
/** A token lasts an hour. */
const TOKEN_USE = 50 * 60_000;
const MINT = "POST /app/installations/{installation_id}/access_tokens";

interface Installation {
  readonly client: Client;
  readonly boards: Client;
  /** By full name. Every issue that waits holds its repository, so they share one. */
  readonly named: Map<string, Repository>;
  readonly repositories: () => Promise<Repository[]>;
}

/** One client for each installation, so each has its own pacing and its own rate limit. */
export class Installations {
  private readonly known = new Map<number, Installation>();
  /** Those that are not suspended. */
  readonly ids: () => Promise<number[]>;

  constructor(
    private readonly appOctokit: ProbotOctokit,
    private readonly connection: Omit<Connection, "token">,
    private readonly pacingOf?: (installation: number) => Pacing,
  ) {
    this.ids = this.kept(LISTING_LIFE, async () => {
      const all = await appOctokit.paginate("GET /app/installations", { per_page: 100 });
      return all.filter(({ suspended_at }) => !suspended_at).map(({ id }) => Number(id));
    });
  }

  repository(installation: number, fullName: string): Repository {
    const { client, named } = this.get(installation);
    const repository = named.get(fullName) ?? { ...repositoryOf(client, fullName), installation };
    named.set(fullName, repository);
    return repository;
  }

  repositories(installation: number): Promise<Repository[]> {
    return this.get(installation).repositories();
  }

  boardClient(installation: number): Client {
    return this.get(installation).boards;
  }

  /** GitHub answers 404 if the App is not installed there. */
  async find(fullName: string): Promise<Repository> {
    const [owner = "", repo = ""] = fullName.split("/");
    const { data } = await this.appOctokit.request("GET /repos/{owner}/{repo}/installation", { owner, repo });
    return this.repository(Number(data.id), fullName);
  }

  /** For this one repository. GitHub answers 422 unless the App was given that access. */
  async pushToken({ installation = 0, name }: Repository): Promise<string> {
    const { data } = await this.appOctokit.request(MINT, {
      installation_id: installation,
      repositories: [name.repo],
      permissions: { contents: "write" },
    });
    return data.token;
  }

  private get(id: number): Installation {
    const installation = this.known.get(id) ?? this.connect(id);
    this.known.set(id, installation);
    return installation;
  }

  private connect(installation_id: number): Installation {
    // Probot's `auth({ type: "installation" })` ignores `baseUrl`, and would send the App's JWT to github.com.
    const token = this.kept(
      TOKEN_USE,
      async () => (await this.appOctokit.request(MINT, { installation_id })).data.token,
    );
    const client = createClient({ ...this.connection, token, pacing: this.pacingOf?.(installation_id) });
    const repositories = this.kept(LISTING_LIFE, async () => {
      const { rest } = client;
      const found = await rest.paginate(rest.apps.listReposAccessibleToInstallation, { per_page: 100 });
      return found
        .filter(({ archived }) => !archived)
        .map(({ full_name }) => this.repository(installation_id, full_name));
    });
    return { client, boards: boardClient(this.connection, token), named: new Map(), repositories };
  }

  /** Keeps an answer for `life`, and a failure not at all. */
  private kept<Value>(life: number, ask: () => Promise<Value>): () => Promise<Value> {
    let last: { at: number; value: Promise<Value> } | null = null;
    return () => {
      const now = this.connection.clock.now();
      if (last && now < last.at + life) return last.value;
      const value = ask().catch((error: unknown) => {
        last = null;
        throw error;
      });
      last = { at: now, value };
      return value;
    };
  }
}
