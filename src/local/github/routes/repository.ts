import { createHash } from "node:crypto";
import { basename } from "node:path";
import { Hono } from "hono";
import * as z from "zod";
import { commitShape } from "../code-shapes.ts";
import type { Role } from "../rows.ts";
import { each, repositoryShape, userShape } from "../shapes.ts";
import type { World } from "../world.ts";
import { bodyOf, type Env, found, hasRole, type Routes, requireRole } from "./common.ts";

const ROLE_OF_PERMISSION = {
  pull: "read",
  triage: "triage",
  push: "write",
  maintain: "maintain",
  admin: "admin",
} as const;
const PERMISSION_OF_ROLE = {
  read: "read",
  triage: "read",
  write: "write",
  maintain: "write",
  admin: "admin",
} as const;
const grant = z.object({
  permission: z.enum(["pull", "triage", "push", "maintain", "admin"]).default("push"),
});

export function repositoryRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  routes.get("/", (call) => {
    const may = (least: Role): boolean => hasRole(world, call.var.login, least);
    const permissions = {
      admin: may("admin"),
      maintain: may("maintain"),
      push: may("write"),
      triage: may("triage"),
      pull: true,
    };
    return call.json({ ...repositoryShape(world), permissions });
  });

  routes.get("/collaborators/:login/permission", (call) => {
    const login = call.req.param("login");
    const role_name = found(world.roles.get(login));
    return call.json({
      permission: PERMISSION_OF_ROLE[role_name],
      role_name,
      user: { ...userShape(world, login), role_name },
    });
  });
  // On GitHub this takes an admin. Here the maintainer stands in for one.
  routes.on(["PUT", "DELETE"], "/collaborators/:login", async (call) => {
    requireRole(world, call, "maintain");
    found(world.roles.get(call.req.param("login")));
    const role =
      call.req.method === "PUT" ? ROLE_OF_PERMISSION[(await bodyOf(call, grant)).permission] : "read";
    world.roles.put(call.req.param("login"), role);
    return call.body(null, 204);
  });

  routes.get("/commits/:ref{.+}", async (call) =>
    call.json(commitShape(world, found(await world.git.resolve(call.req.param("ref"))))),
  );
  routes.get("/contents/:path{.+}", async (call) => {
    const path = call.req.param("path");
    const bytes = found(await world.git.readFile(call.req.query("ref") ?? "HEAD", path));
    if (/\braw\b/.test(call.req.header("accept") ?? "")) return call.body(new Uint8Array(bytes));
    // As on GitHub, a larger file comes only raw. Octokit cannot parse JSON with a very long string.
    const isInline = bytes.length <= 2 ** 20;
    const sha = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
    const links = {
      ...each("url git_url html_url download_url", call.req.url),
      _links: each("self git html", call.req.url),
    };
    return call.json({
      type: "file",
      encoding: isInline ? "base64" : "none",
      name: basename(path),
      path,
      sha,
      size: bytes.length,
      content: isInline ? bytes.toString("base64") : "",
      ...links,
    });
  });
  routes.get("/compare/:range{.+}", async (call) => {
    const [baseRef = "", headRef = ""] = call.req.param("range").split("...");
    const base = found(await world.git.resolve(baseRef));
    const head = found(await world.git.resolve(headRef));
    const isBehind = await world.git.isAncestor(head.oid, base.oid);
    const isAhead = await world.git.isAncestor(base.oid, head.oid);
    const status = isBehind ? (isAhead ? "identical" : "behind") : isAhead ? "ahead" : "diverged";
    const { url } = call.req;
    const files = (await world.git.diff(base.oid, head.oid)).map((file) => ({
      ...file,
      changes: file.additions + file.deletions,
      status: "modified",
      sha: head.oid,
      ...each("blob_url raw_url contents_url", url),
    }));
    // Only `status` and the lines of `files` are worked out. The counts say which side has commits, not how many.
    const counts = {
      ahead_by: Number(!isBehind),
      behind_by: Number(!isAhead),
      total_commits: 0,
      commits: [],
    };
    const commits = {
      base_commit: commitShape(world, base),
      merge_base_commit: commitShape(world, isBehind ? head : base),
    };
    return call.json({
      status,
      ...counts,
      ...commits,
      files,
      ...each("url html_url permalink_url diff_url patch_url", url),
    });
  });
  return routes;
}
