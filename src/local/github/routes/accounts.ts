import { Hono } from "hono";
import { APP_JWT, type Credentials } from "../credentials.ts";
import { appManifest } from "../permissions.ts";
import { APP } from "../rows.ts";
import { appShape, installationShape, iso, profileShape, repositoryShape } from "../shapes.ts";
import type { World } from "../world.ts";
import { type Env, type Routes, refuse } from "./common.ts";

const TOKEN_LIFE = 3_600_000;

export function accountRoutes(world: World, credentials: Credentials): Routes {
  const routes = new Hono<Env>();
  routes.use(async (call, next) => {
    if (
      /^\/app(?:\/|$)|^\/repos\/[^/]+\/[^/]+\/installation$/.test(call.req.path) !==
      (call.var.login === APP_JWT)
    )
      refuse(401, "This kind of token cannot be used here.");
    await next();
  });
  routes.get("/app", (call) => call.json(appShape(world)));
  routes.get("/app/installations", (call) => call.json([installationShape(world)]));
  routes.get(`/repos/${world.fullName}/installation`, (call) => call.json(installationShape(world)));
  routes.post(`/app/installations/${APP.installation}/access_tokens`, async (call) => {
    const asked = await call.req.json().catch(() => null);
    if (asked?.permissions?.contents === "write" && !world.appGrants.has("contents"))
      refuse(422, "The permissions requested are not granted to this installation.");
    const granted = Object.fromEntries([...world.appGrants].map((name) => [name, "write"]));
    const permissions = asked?.permissions ?? { ...appManifest().permissions, ...granted };
    return call.json(
      {
        token: credentials.issue(APP.login, TOKEN_LIFE, permissions),
        expires_at: iso(world.now() + TOKEN_LIFE),
      },
      201,
    );
  });
  routes.get("/installation/repositories", (call) =>
    call.json({ total_count: 1, repositories: [repositoryShape(world)] }),
  );
  routes.get("/orgs/:org/actions/runners", (call) => call.json({ total_count: 0, runners: [] }));
  routes.get("/user", (call) => call.json(profileShape(world, call.var.login)));
  return routes;
}
