import { Hono } from "hono";
import { z } from "zod";
import type { Commit } from "../git-source.ts";
import { apiUrl, iso, type Json, repositoryShape, userShape, webUrl } from "../shapes.ts";
import type { World } from "../world.ts";
import { bodyOf, type Env, found, type Routes, requireRole } from "./common.ts";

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
  routes.get("/", (call) => call.json(repositoryShape(world)));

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
  routes.get("/compare/:range{.+}", async (call) => {
    const [baseRef = "", headRef = ""] = call.req.param("range").split("...");
    const base = found(await world.git.resolve(baseRef));
    const head = found(await world.git.resolve(headRef));
    const isBehind = await world.git.isAncestor(head.oid, base.oid);
    const isAhead = await world.git.isAncestor(base.oid, head.oid);
    const status = isBehind ? (isAhead ? "identical" : "behind") : isAhead ? "ahead" : "diverged";
    const urls = ["url", "html_url", "permalink_url", "diff_url", "patch_url"].map((key) => [
      key,
      call.req.url,
    ]);
    // Only `status` is worked out. The counts say which side has commits, not how many.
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
    return call.json({ status, ...counts, ...commits, ...Object.fromEntries(urls) });
  });
  return routes;
}

function commitShape(world: World, { oid, committedAt }: Commit): Json {
  const url = apiUrl(world, `/commits/${oid}`);
  const signed = { date: iso(committedAt) };
  return {
    sha: oid,
    node_id: `C_${oid}`,
    url,
    html_url: webUrl(world, `/commit/${oid}`),
    comments_url: `${url}/comments`,
    commit: {
      url,
      author: signed,
      committer: signed,
      message: "",
      comment_count: 0,
      tree: { sha: oid, url },
    },
    author: null,
    committer: null,
    parents: [],
  };
}
