import { Hono } from "hono";
import * as z from "zod";
import {
  ENGINE_WORKFLOW_FILE,
  oneOf,
  TIMER_WORKFLOW_FILE,
  WORKFLOW_FILE,
  WORKFLOW_FILES,
} from "../../../protocol/names.ts";
import { each, runShape } from "../shapes.ts";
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
    wake: z.string().default(""),
    discard: z.string().optional(),
  }),
  return_run_details: z.boolean().optional(),
});

const wake = z.object({
  ref: z.string(),
  inputs: z.partialRecord(z.enum(["issue", "run"]), z.string()).default({}),
});

const timer = z.object({ ref: z.string(), inputs: z.strictObject({ issue: z.string(), after: z.string() }) });

/** The workflows are built in, so a repository needs no files of epm's to be run locally. */
export function actionsRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const workflowIn = (call: Call) => found(oneOf(WORKFLOW_FILES, call.req.param("file")));
  const listRuns = (call: Call): Response => {
    const workflow = call.req.param("file") && workflowIn(call);
    const status = call.req.query("status");
    const commit = call.req.query("head_sha");
    const runs = [...world.runs.all(), ...world.ciRuns.all()]
      .filter((run) => !commit || run.commit === commit)
      .filter((run) => !workflow || run.workflow === workflow)
      .filter((run) => !status || status === run.status || status === run.conclusion);
    return call.json({
      total_count: runs.length,
      workflow_runs: pageOf(call, runs.reverse()).map((run) => runShape(world, run)),
    });
  };

  routes.get("/runs", listRuns);
  // The engine's runs are not kept. Only the last one that succeeded is listed, which is all that it asks for.
  routes.get(`/workflows/${ENGINE_WORKFLOW_FILE}/runs`, (call) => {
    const at = world.engineSucceededAt;
    const row = {
      id: 1,
      workflow: WORKFLOW_FILE,
      actor: "writer",
      branch: world.git.defaultBranch,
      commit: "0".repeat(40),
      inputs: {},
    } as const;
    const runs =
      at === null
        ? []
        : [
            runShape(world, {
              ...row,
              status: "completed",
              conclusion: "success",
              createdAt: at,
              updatedAt: at,
            }),
          ];
    const path = `.github/workflows/${ENGINE_WORKFLOW_FILE}`;
    return call.json({
      total_count: runs.length,
      workflow_runs: runs.map((run) => ({ ...run, path, ...each("name display_title", "epm engine") })),
    });
  });
  routes.post(`/workflows/${ENGINE_WORKFLOW_FILE}/dispatches`, async (call) => {
    requireRole(world, call, "write");
    world.emit("wake", (await bodyOf(call, wake)).inputs);
    return call.body(null, 204);
  });
  // Nothing has to wait here, since the local schedule is punctual.
  routes.post(`/workflows/${TIMER_WORKFLOW_FILE}/dispatches`, async (call) => {
    requireRole(world, call, "write");
    world.emit("timer", (await bodyOf(call, timer)).inputs);
    return call.body(null, 204);
  });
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
