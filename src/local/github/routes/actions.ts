import { Hono } from "hono";
import { z } from "zod";
import { oneOf, WORKFLOW_FILES } from "../../../protocol/names.ts";
import { runShape } from "../shapes.ts";
import type { World } from "../world.ts";
import { bodyOf, type Call, type Env, found, pageOf, type Routes, refuse, requireRole } from "./common.ts";

const dispatch = z.object({
  ref: z.string(),
  inputs: z.strictObject({
    issue: z.string(),
    job: z.string(),
    app: z.string(),
    runs_on: z.string().default("[]"),
    timeout_minutes: z.string().default("360"),
  }),
  return_run_details: z.boolean().optional(),
});

/** The workflows are built in, so a repository needs no files of epm's to be run locally. */
export function actionsRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const workflowIn = (call: Call) => found(oneOf(WORKFLOW_FILES, call.req.param("file")));
  const listRuns = (call: Call): Response => {
    const workflow = call.req.param("file") && workflowIn(call);
    const status = call.req.query("status");
    const runs = world.runs
      .all()
      .filter((run) => !workflow || run.workflow === workflow)
      .filter((run) => !status || status === run.status || status === run.conclusion);
    return call.json({
      total_count: runs.length,
      workflow_runs: pageOf(call, runs.reverse()).map((run) => runShape(world, run)),
    });
  };

  routes.get("/runs", listRuns);
  routes.get("/workflows/:file/runs", listRuns);
  routes.get("/runs/:id", (call) => call.json(runShape(world, found(world.runs.get(call.req.param("id"))))));
  routes.post("/workflows/:file/dispatches", async (call) => {
    requireRole(world, call, "write");
    const { ref, inputs, return_run_details } = await bodyOf(call, dispatch);
    const head = (await world.git.resolve(ref)) ?? refuse(422, `No ref found for: ${ref}`);
    const { id, url, html_url } = runShape(
      world,
      world.startRun({
        workflow: workflowIn(call),
        actor: call.var.login,
        branch: ref,
        commit: head.oid,
        inputs,
      }),
    );
    return return_run_details
      ? call.json({ workflow_run_id: id, run_url: url, html_url })
      : call.body(null, 204);
  });
  routes.post("/runs/:id/:how{cancel|force-cancel}", (call) => {
    requireRole(world, call, "write");
    const run = found(world.runs.get(call.req.param("id")));
    if (run.status === "completed") refuse(409, "Cannot cancel a workflow run that is completed.");
    if (run.status === "queued") world.updateRun(run, "cancelled");
    else world.emit("cancel", run.id, call.req.param("how") === "force-cancel");
    return call.json({}, 202);
  });
  return routes;
}
