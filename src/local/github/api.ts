import { Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { getPath } from "hono/utils/url";
import * as z from "zod";
import { APP_JWT, type Credentials } from "./credentials.ts";
import { runQuery } from "./graphql.ts";
import { ISSUER_PATH } from "./oidc.ts";
import { allowsCall, NOT_ACCESSIBLE } from "./permissions.ts";
import { accountRoutes } from "./routes/accounts.ts";
import { actionsRoutes } from "./routes/actions.ts";
import { checkRoutes } from "./routes/checks.ts";
import { bodyOf, type Env, type Routes, refuse } from "./routes/common.ts";
import { fileRoutes, gitRoutes } from "./routes/git.ts";
import { issueRoutes } from "./routes/issues.ts";
import { pullRoutes } from "./routes/pulls.ts";
import { repositoryRoutes } from "./routes/repository.ts";
import { runnerRoutes } from "./routes/runners.ts";
import { setupRoutes } from "./routes/setup.ts";
import { APP, JOB_LOGIN } from "./rows.ts";
import type { World } from "./world.ts";

interface ServedRequest {
  readonly method: string;
  readonly path: string;
  readonly actor: string;
}

export interface Api {
  readonly routes: Routes;
  readonly requests: ServedRequest[];
  /** Sits in front of every authenticated call. Tests put faults here. */
  intercept: MiddlewareHandler<Env>;
}

const ACTOR_NAMES: Readonly<Record<string, string>> = {
  [APP_JWT]: "epm",
  [APP.login]: "epm",
  [JOB_LOGIN]: "job",
};
const query = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

/** GitHub's API, for one repository. `open` routes are served without a token. */
export function createApi(world: World, credentials: Credentials, open: Routes = new Hono<Env>()): Api {
  // GitHub Enterprise Server has the same API under these prefixes.
  const routes = new Hono<Env>({
    getPath: (request) => getPath(request).replace(/^\/api(?:\/v3|(?=\/graphql$))/, ""),
  });
  const api: Api = { routes, requests: [], intercept: (_, next) => next() };
  routes.use(async (call, next) => {
    guardAgainstBrowsers(
      world,
      call.req.header("host") ?? new URL(call.req.url).host,
      call.req.header("origin"),
    );
    await next();
  });
  routes.route("/", open);
  routes.route(ISSUER_PATH, credentials.oidc.routes());
  routes.use(async (call, next) => {
    const { login, permissions } = credentials.holderOf(call.req.header("authorization")) ?? {};
    if (!login) {
      call.header("www-authenticate", 'Basic realm="epm local"');
      refuse(
        401,
        "Bad credentials. Send one of the tokens that `epm local` printed, as `Authorization: Bearer TOKEN`.",
      );
    }
    call.set("login", login);
    call.set("permissions", permissions);
    const { method, path } = call.req;
    if (!path.startsWith("/_local/")) api.requests.push({ method, path, actor: ACTOR_NAMES[login] ?? login });
    if (permissions && !allowsCall(permissions, world.fullName, method, new URL(call.req.url)))
      refuse(403, NOT_ACCESSIBLE);
    return api.intercept(call, next);
  });
  routes.route("/", accountRoutes(world, credentials));
  routes.route(`/repos/${world.fullName}`, checkRoutes(world));
  routes.route(`/repos/${world.fullName}/pulls`, pullRoutes(world));
  routes.route(`/${world.fullName}`, fileRoutes(world));
  routes.route(`/repos/${world.fullName}`, repositoryRoutes(world));
  routes.route(`/repos/${world.fullName}`, setupRoutes(world));
  routes.route(`/repos/${world.fullName}/issues`, issueRoutes(world));
  routes.route(`/repos/${world.fullName}/actions`, actionsRoutes(world));
  routes.route(`/repos/${world.fullName}/actions/runners`, runnerRoutes(world));
  routes.route(`/${world.fullName}.git`, gitRoutes(world));
  routes.post("/graphql", async (call) => {
    const request = await bodyOf(call, query);
    return call.json(
      await runQuery(world, call.var.login, request.query, request.variables, call.var.permissions),
    );
  });
  routes.get("/_local/requests", (call) => call.json(api.requests));
  routes.notFound((call) => call.json({ message: "Not Found" }, 404));
  routes.onError((error, call) =>
    call.json({ message: error.message }, error instanceof HTTPException ? error.status : 500),
  );
  return api;
}

/** This server runs commands, so no web page may reach it: neither across origins nor by rebinding a name. */
function guardAgainstBrowsers(world: World, host: string, origin: string | undefined): void {
  const own = new URL(world.origin).host;
  const hosts = [own, own.replace("127.0.0.1", "localhost")];
  // `gh` asks for this name through a proxy. Nobody can register it, so it cannot be rebound.
  if (![...hosts, "api.github.localhost"].includes(host.toLowerCase()))
    refuse(403, `The Host header must be ${own}.`);
  if (origin !== undefined && !hosts.some((name) => origin === `http://${name}`))
    refuse(403, "Requests from other origins are refused.");
}
