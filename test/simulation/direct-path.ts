import { HTTPException } from "hono/http-exception";
import { createTransport } from "../../src/github/transport.ts";
import { createApi } from "../../src/local/github/api.ts";
import { directClient } from "./direct-client.ts";
import { answerQuery } from "./direct-queries.ts";

/** The real transport and the fake's own route handlers, joined by function calls and plain objects. */
export class DirectPath {
  private readonly router;

  constructor(
    private readonly world,
    credentials,
  ) {
    this.router = createApi(world, credentials).routes.router;
  }

  client(_login, connection, send) {
    const fetch = async (url, init) => responseOf(await send(url, init));
    const transport = createTransport({ ...connection, token: async () => "token", fetch });
    return { ...directClient(connection.baseUrl, transport), clock: connection.clock };
  }

  async serve(login, url, { method, body }, query) {
    if (query) return { status: 200, headers: {}, data: await answerQuery(this.world, login, query) };
    const [path, search] = url.slice(this.world.origin.length).split("?");
    const [matches, stash] = this.router.match(method, path);
    // Middleware, which takes `next` too, only checks the host and the token, or adds an ETag.
    const [[handler], places] = matches.find(
      ([[one, route]]) => route.method !== "ALL" && one.length < 2,
    ) ?? [[], {}];
    const headers = {};
    const reply = (data, status = 200) => ({ status, headers, data });
    const param = (name) => {
      const value = stash ? stash[places[name]] : places[name];
      return value && decodeURIComponent(value);
    };
    const fields = Object.fromEntries(new URLSearchParams(search));
    const call = {
      var: { login },
      req: {
        ...{ method, url, path, param },
        query: (name) => (name ? fields[name] : fields),
        header: () => undefined,
        json: async () => JSON.parse(body),
      },
      header: (name, value) => Object.assign(headers, { [name]: value }),
      json: reply,
      body: reply,
    };
    try {
      return handler ? await handler(call) : reply({ message: "Not Found" }, 404);
    } catch (error) {
      return reply({ message: error.message }, error instanceof HTTPException ? error.status : 500);
    }
  }
}

/** What the transport reads of a response. */
function responseOf({ status, headers, data }) {
  return {
    ...{ status, data, ok: status < 300, plainHeaders: headers },
    headers: status < 300 ? { get: (name) => headers[name] ?? null } : new Headers(headers),
    clone: () => ({ text: async () => JSON.stringify(data) }),
  };
}
