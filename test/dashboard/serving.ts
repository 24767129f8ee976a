import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { closeServer, listenOn } from "../../src/app/http.ts";

/** Serves `routes` on loopback while `use` runs, and gives it the origin. */
export async function serving(routes, use) {
  const server = createServer(getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  await use(await listenOn(server, "127.0.0.1", 0)).finally(() => closeServer(server));
}
