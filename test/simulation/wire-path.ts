import { createClient } from "../../src/github/client.ts";
import { createApi } from "../../src/local/github/api.ts";

/** Every layer but the socket: Octokit, HTTP messages, the fake's middleware and GitHub's GraphQL schema. */
export class WirePath {
  private readonly api;

  constructor(
    world,
    private readonly credentials,
  ) {
    this.api = createApi(world, credentials);
  }

  client(login, connection, send) {
    const token = this.credentials.issue(login, Number.POSITIVE_INFINITY);
    const fetch = async (url, init) => {
      const { status, headers, data } = await send(url, init);
      const response = new Response(data === null ? null : JSON.stringify(data), {
        status,
        headers: { "content-type": "application/json", ...headers },
      });
      // Octokit's paging reads `url`, which only a real fetch sets.
      return Object.defineProperty(response, "url", { value: url });
    };
    return createClient({ ...connection, token: async () => token, fetch });
  }

  async serve(_login, url, { signal: _, ...init }) {
    const response = await this.api.routes.fetch(new Request(url, init));
    const text = await response.text();
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      data: text ? JSON.parse(text) : null,
    };
  }
}
