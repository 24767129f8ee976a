import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Octokit } from "@octokit/rest";
import { Hono } from "hono";
import { html } from "hono/html";
import { load } from "js-yaml";
import * as z from "zod";
import { packagePath } from "../install/package-root.ts";
import { closeServer, listenOn } from "./http.ts";

export interface Registration {
  /** Where GitHub and the runners will reach the App. */
  readonly url: string;
  readonly apiUrl: string;
  /** Without one, the App belongs to whoever registers it. */
  readonly org?: string;
  readonly name?: string;
  readonly board?: boolean;
  readonly figures?: boolean;
  readonly port?: number;
}

const registered = z.object({
  id: z.number(),
  slug: z.string(),
  html_url: z.url(),
  pem: z.string(),
  webhook_secret: z.string().min(1),
});
export type Registered = z.output<typeof registered>;

/** `app.yml`, with only those optional permissions that were asked for. */
export function manifestFor({ url, org, name, board, figures }: Registration, redirect_url: string): object {
  const base = z
    .looseObject({ name: z.string(), default_permissions: z.record(z.string(), z.string()) })
    .parse(load(readFileSync(packagePath("app.yml"), "utf8")));
  return {
    ...base,
    // A name is unique on all of GitHub. Its page lets the person change this one.
    name: name ?? `${org?.slice(0, 30) ?? "my-lab"}-${base.name}`,
    url,
    hook_attributes: { url: `${url}/api/github/webhooks` },
    redirect_url,
    default_permissions: {
      ...base.default_permissions,
      ...(board && { organization_projects: "write" }),
      ...(figures && { contents: "write" }),
    },
  };
}

function formUrl({ apiUrl, org }: Registration, state: string): string {
  const web = new URL(apiUrl).origin.replace("://api.", "://");
  return `${web}${org ? `/organizations/${org}` : ""}/settings/apps/new?state=${state}`;
}

/**
 * GitHub's manifest flow. A page on loopback posts the manifest, and GitHub sends the browser back
 * with a code, which buys the App's secrets once. `keep` gets them before anything else happens.
 */
export async function startRegistration(
  registration: Registration,
  keep: (app: Registered) => void,
): Promise<{ page: string; done: Promise<Registered> }> {
  // Only the person who saw the printed link can begin or end the flow.
  const state = randomBytes(16).toString("hex");
  const routes = new Hono();
  const server = createServer(getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  const origin = await listenOn(server, "127.0.0.1", registration.port ?? 0);
  routes.get(`/${state}`, (call) => {
    const manifest = JSON.stringify(manifestFor(registration, `${origin}/registered`), null, 2);
    return call.html(html`<!doctype html><html lang="en"><title>Register epm</title>
      <h1>Register epm as a GitHub App</h1>
      <form method="post" action="${formUrl(registration, state)}">
        <input type="hidden" name="manifest" value="${manifest}"><button>Continue on GitHub</button>
      </form>
      <pre>${manifest}</pre></html>`);
  });
  const done = new Promise<Registered>((resolve) => {
    routes.get("/registered", async (call) => {
      if (call.req.query("state") !== state)
        return call.text("This is not the registration that was begun here.", 403);
      const { data } = await new Octokit({ baseUrl: registration.apiUrl, userAgent: "epm" }).request(
        "POST /app-manifests/{code}/conversions",
        { code: call.req.query("code") ?? "" },
      );
      const app = registered.parse(data);
      keep(app);
      setTimeout(() => void closeServer(server).then(() => resolve(app)), 200);
      return call.redirect(`${app.html_url}/installations/new`);
    });
  });
  routes.onError((error, call) =>
    call.text(
      `The registration is not finished: ${error.message}\nReload this page, or open the printed link again.`,
      502,
    ),
  );
  return { page: `${origin}/${state}`, done };
}
