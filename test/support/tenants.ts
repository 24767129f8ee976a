import { createServer } from "node:http";
import { Writable } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { test as base, vi } from "vitest";
import { closeServer, listenOn } from "../../src/app/http.ts";
import { createLog } from "../../src/app/log.ts";
import { startApp } from "../../src/app/server.ts";
import { systemClock } from "../../src/github/clock.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { appKeys } from "../../src/local/github/credentials.ts";
import { Tenant } from "./tenant.ts";

const keys = appKeys();

export function until(condition, timeout = 90_000) {
  return vi.waitUntil(condition, { timeout, interval: 25 });
}

/** A GitHub on which one App has two installations, and which starts no App of its own. */
export class Tenants {
  readonly ours = new Tenant(1, "ours/experiments", keys.publicKey);
  readonly theirs = new Tenant(2, "theirs/experiments", keys.publicKey);
  readonly privateKey = keys.privateKey;
  readonly logged = [];
  readonly undo = [];
  origin = "";

  async start() {
    const server = createServer(
      getRequestListener((request) => this.serve(request), { overrideGlobalObjects: false }),
    );
    this.origin = await listenOn(server, "127.0.0.1", 0);
    for (const { world } of [this.ours, this.theirs]) world.origin = this.origin;
    this.undo.push(() => closeServer(server));
  }

  private serve(request) {
    const all = [this.ours, this.theirs];
    const { pathname } = new URL(request.url);
    if (pathname === "/app/installations") return Response.json(all.map(({ id }) => ({ id })));
    const minting = all.find(({ id }) => pathname === `/app/installations/${id}/access_tokens`);
    if (minting)
      return Response.json({ token: minting.credentials.issue("epm[bot]", 3_600_000) }, { status: 201 });
    const holder = all.find(({ credentials }) => credentials.holderOf(request.headers.get("authorization")));
    return (holder ?? this.ours).api.routes.fetch(request);
  }

  /** Deliveries go to each in turn, as from a load balancer. */
  deliverTo(...apps) {
    for (const tenant of [this.ours, this.theirs])
      tenant.receivers = apps.map(({ webhookUrl }) => webhookUrl);
  }

  /** An App in this process. */
  async app(options = {}) {
    const write = (line, _, done) => done(void this.logged.push(JSON.parse(String(line))));
    const app = await startApp({
      ...{ appId: "1", privateKey: this.privateKey, webhookSecret: Tenant.SECRET, apiUrl: this.origin },
      ...{ host: "127.0.0.1", port: 0, sweepSeconds: 60, clock: systemClock, limits: NO_WRITE_LIMITS },
      log: createLog("warn", new Writable({ write })),
      ...options,
    });
    this.undo.push(() => app.stop());
    this.deliverTo(app);
    return app;
  }

  async stop() {
    for (const tenant of [this.ours, this.theirs]) tenant.release();
    for (const action of this.undo.reverse()) await action();
  }
}

export const test = base.extend<{ github: Tenants }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest finds a fixture's dependencies by this pattern.
  github: async ({}, use) => {
    const github = new Tenants();
    await github.start();
    await use(github);
    await github.stop();
  },
});
