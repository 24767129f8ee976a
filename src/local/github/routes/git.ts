import { gunzipSync } from "node:zlib";
import { Hono } from "hono";
import type { World } from "../world.ts";
import { type Env, type Routes, refuse } from "./common.ts";

/** Fetching only. The repository is the user's own folder, so nothing is ever written to it. */
export function gitRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  routes.get("/info/refs", async (call) => {
    if (call.req.query("service") !== "git-upload-pack")
      refuse(403, "Commit in the repository's folder instead of pushing.");
    const protocol = call.req.header("git-protocol") ?? "";
    const refs = await new Response(world.git.uploadPack(protocol, null)).text();
    const banner = protocol.includes("version=2") ? "" : "001e# service=git-upload-pack\n0000";
    return call.body(banner + refs, 200, { "content-type": "application/x-git-upload-pack-advertisement" });
  });
  routes.post("/git-upload-pack", async (call) => {
    const sent = Buffer.from(await call.req.arrayBuffer());
    const request = call.req.header("content-encoding") === "gzip" ? gunzipSync(sent) : sent;
    const pack = world.git.uploadPack(call.req.header("git-protocol") ?? "", request);
    return call.body(pack, 200, { "content-type": "application/x-git-upload-pack-result" });
  });
  return routes;
}
