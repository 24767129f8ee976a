import { extname } from "node:path";
import { gunzipSync } from "node:zlib";
import { Hono } from "hono";
import { AGENT_WORKFLOW_FILE, defaultBranchOf, RESULTS_BRANCH } from "../../../protocol/names.ts";
import type { GitService } from "../git-source.ts";
import type { World } from "../world.ts";
import { type Call, type Env, found, type Routes, refuse, requireRole } from "./common.ts";

/** Git's smart HTTP protocol. */
export function gitRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const serviceOf = (call: Call, name: string | undefined): GitService => {
    if (name === "git-receive-pack") requireRole(world, call, "write");
    else if (name !== "git-upload-pack") refuse(404, "Not Found");
    return name === "git-receive-pack" ? "receive-pack" : "upload-pack";
  };
  const pushable = (): string[] => [
    RESULTS_BRANCH,
    ...world.runs
      .all()
      .filter(({ workflow, status }) => workflow === AGENT_WORKFLOW_FILE && status === "in_progress")
      .map(({ inputs }) => defaultBranchOf(Number(inputs.issue))),
  ];
  routes.get("/info/refs", async (call) => {
    const service = serviceOf(call, call.req.query("service"));
    const protocol = call.req.header("git-protocol") ?? "";
    const refs = await new Response(world.git.serve(service, protocol, null, pushable())).text();
    const line = `# service=git-${service}\n`;
    const banner = refs.includes("version 2")
      ? ""
      : `${(line.length + 4).toString(16).padStart(4, "0")}${line}0000`;
    return call.body(banner + refs, 200, { "content-type": `application/x-git-${service}-advertisement` });
  });
  routes.post("/:service", async (call) => {
    const service = serviceOf(call, call.req.param("service"));
    const sent = Buffer.from(await call.req.arrayBuffer());
    const request = call.req.header("content-encoding") === "gzip" ? gunzipSync(sent) : sent;
    const reply = world.git.serve(service, call.req.header("git-protocol") ?? "", request, pushable());
    return call.body(reply, 200, { "content-type": `application/x-git-${service}-result` });
  });
  return routes;
}

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".json": "application/json",
};

/** The files that the bot's comments link to. */
export function fileRoutes(world: World): Routes {
  return new Hono<Env>().get("/:view{blob|raw}/:ref/:path{.+}", async (call) => {
    const { ref, path } = call.req.param();
    const bytes = new Uint8Array(found(await world.git.readFile(ref, path)));
    return call.body(bytes, 200, {
      "content-type": MEDIA_TYPES[extname(path)] ?? "application/octet-stream",
      "content-security-policy": "sandbox",
    });
  });
}
