import { Hono } from "hono";
import * as z from "zod";
import { OWN_WORKFLOW_FILES } from "../../../protocol/names.ts";
import { labelShape, workflowShape } from "../shapes.ts";
import { sameLabel, type World } from "../world.ts";
import { bodyOf, type Env, pageOf, type Routes, refuse, requireRole } from "./common.ts";

const newLabel = z.object({
  name: z.string().min(1).max(50),
  color: z
    .string()
    .regex(/^[0-9a-f]{6}$/i)
    .optional(),
  description: z.string().max(100).optional(),
});

/** What `epm init` and `epm doctor` ask about. For the settings, the maintainer stands in for an admin. */
export function setupRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  routes.get("/labels", (call) =>
    call.json(pageOf(call, world.labelNames()).map((name) => labelShape(world, name))),
  );
  routes.post("/labels", async (call) => {
    requireRole(world, call, "write");
    const { name, color = "ededed", description = null } = await bodyOf(call, newLabel);
    if (world.labelNames().some((other) => sameLabel(other, name)))
      refuse(422, "Validation Failed: already_exists");
    world.labels.put(name.toLowerCase(), { name, color, description });
    return call.json(labelShape(world, name), 201);
  });

  routes.get("/actions/workflows", async (call) => {
    const workflows = [];
    for (const [index, name] of OWN_WORKFLOW_FILES.entries()) {
      const path = `.github/workflows/${name}`;
      if (await world.git.readFile("HEAD", path))
        workflows.push(workflowShape(world, { id: index + 1, name, path }));
    }
    return call.json({ total_count: workflows.length, workflows });
  });
  routes.get("/actions/permissions", (call) => {
    requireRole(world, call, "maintain");
    return call.json({ enabled: true, allowed_actions: "all" });
  });
  routes.get("/actions/permissions/workflow", (call) => {
    requireRole(world, call, "maintain");
    return call.json({ default_workflow_permissions: "read", can_approve_pull_request_reviews: true });
  });
  return routes;
}
