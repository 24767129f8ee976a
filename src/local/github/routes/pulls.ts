import { Hono } from "hono";
import * as z from "zod";
import { pullShape } from "../code-shapes.ts";
import type { World } from "../world.ts";
import { bodyOf, type Env, found, pageOf, type Routes, refuse, requireRole } from "./common.ts";

const newPull = z.object({
  head: z.string(),
  base: z.string(),
  title: z.string().min(1),
  body: z.string().default(""),
  draft: z.boolean().default(false),
});

export function pullRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const matching = (head: string | undefined, state: string): ReturnType<World["pulls"]> =>
    world
      .pulls()
      .filter(
        ({ pull, closedAt }) =>
          (!head || head.split(":").at(-1) === pull.head) &&
          (state === "all" || (state === "open") === (closedAt === null)),
      );

  routes.get("/", (call) => {
    const pulls = matching(call.req.query("head"), call.req.query("state") ?? "open");
    return call.json(pageOf(call, pulls.reverse()).map((row) => pullShape(world, row)));
  });
  routes.get("/:number", (call) =>
    call.json(
      pullShape(
        world,
        found(world.pulls().find(({ number }) => String(number) === call.req.param("number"))),
      ),
    ),
  );
  routes.post("/", async (call) => {
    requireRole(world, call, "write");
    const { head, base, title, body, draft } = await bodyOf(call, newPull);
    const branch = async (name: string): Promise<string> =>
      (await world.git.resolve(`refs/heads/${name}`))?.oid ??
      refuse(422, `Validation Failed: ${name} is not a branch`);
    const [headSha, baseSha] = [await branch(head), await branch(base)];
    if (await world.git.isAncestor(headSha, baseSha))
      refuse(422, `Validation Failed: No commits between ${base} and ${head}`);
    if (matching(head, "open").length > 0)
      refuse(422, `Validation Failed: A pull request already exists for ${head}`);
    return call.json(
      pullShape(world, world.openPull(call.var.login, title, body, { head, base, headSha, baseSha, draft })),
      201,
    );
  });
  return routes;
}
