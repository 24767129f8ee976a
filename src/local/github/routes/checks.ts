import { Hono } from "hono";
import * as z from "zod";
import { checkRunShape, statusShape } from "../code-shapes.ts";
import type { CheckRow } from "../rows.ts";
import type { World } from "../world.ts";
import { bodyOf, type Call, type Env, found, pageOf, type Routes, refuse, requireRole } from "./common.ts";

const conclusion = z.enum([
  "success",
  "failure",
  "neutral",
  "cancelled",
  "skipped",
  "timed_out",
  "action_required",
]);
const progress = z.object({
  conclusion: conclusion.optional(),
  output: z.object({ title: z.string(), summary: z.string() }).optional(),
});
const newCheck = progress.extend({ name: z.string().min(1), head_sha: z.string() });
const newStatus = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
});

/** On GitHub only an App can post a check run. Here any writer can, to play the part of CI. */
export function checkRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const commitOf = async (ref: string): Promise<string> =>
    (await world.git.resolve(ref))?.oid ?? refuse(422, `No commit found for SHA: ${ref}`);
  const newestFirst = async (call: Call, kind: CheckRow["kind"]): Promise<CheckRow[]> => {
    const commit = await commitOf(call.req.param("ref") ?? "");
    return world.checks
      .all()
      .filter((check) => check.kind === kind && check.commit === commit)
      .reverse();
  };

  routes.get("/commits/:ref/check-runs", async (call) => {
    const all = await newestFirst(call, "run");
    // GitHub leaves out an older check of the same name only within one check suite.
    const latest = all.filter(
      ({ name, run }, index) => all.findIndex((other) => other.name === name && other.run === run) === index,
    );
    return call.json({
      total_count: latest.length,
      check_runs: pageOf(call, latest).map((check) => checkRunShape(world, check)),
    });
  });
  routes.post("/check-runs", async (call) => {
    requireRole(world, call, "write");
    const { name, head_sha, conclusion = null, output = null } = await bodyOf(call, newCheck);
    const check = world.putCheck({
      kind: "run",
      actor: call.var.login,
      name,
      commit: await commitOf(head_sha),
      outcome: conclusion,
      output,
    });
    return call.json(checkRunShape(world, check), 201);
  });
  routes.patch("/check-runs/:id", async (call) => {
    requireRole(world, call, "write");
    const check = found(world.checks.get(call.req.param("id")));
    const { conclusion = check.outcome, output = check.output } = await bodyOf(call, progress);
    return call.json(checkRunShape(world, world.putCheck({ ...check, outcome: conclusion, output })));
  });

  routes.get("/commits/:ref/statuses", async (call) =>
    call.json(pageOf(call, await newestFirst(call, "status")).map((check) => statusShape(world, check))),
  );
  routes.post("/statuses/:ref", async (call) => {
    requireRole(world, call, "write");
    const { state, context } = await bodyOf(call, newStatus);
    const commit = await commitOf(call.req.param("ref"));
    return call.json(
      statusShape(
        world,
        world.putCheck({
          kind: "status",
          actor: call.var.login,
          name: context,
          commit,
          outcome: state,
          output: null,
        }),
      ),
      201,
    );
  });
  return routes;
}
