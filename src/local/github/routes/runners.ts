import { Hono } from "hono";
import * as z from "zod";
import { parseConfig } from "../../../config/parse-config.ts";
import { CONFIG_PATH } from "../../../protocol/names.ts";
import type { JitRunnerRow } from "../jit-runners.ts";
import type { World } from "../world.ts";
import { bodyOf, type Env, found, type Routes, refuse, requireRole } from "./common.ts";

const jitRequest = z.object({
  name: z.string().min(1).max(64),
  runner_group_id: z.number().int(),
  labels: z.array(z.string()).min(1).max(100),
});

function runnerShape({ id, name, labels, isOnline, isBusy }: Omit<JitRunnerRow, "secret">): object {
  return {
    id,
    name,
    os: "linux",
    status: isOnline ? "online" : "offline",
    busy: isBusy,
    labels: labels.map((label, index) => ({ id: index, name: label, type: "custom" })),
  };
}

/** The maintainer stands in for an admin, so no job's token is enough. */
export function runnerRoutes(world: World): Routes {
  const { jitRunners } = world;
  const routes = new Hono<Env>();
  routes.get("/", async (call) => {
    requireRole(world, call, "maintain");
    // The embedded runner takes every job, so it has every pool's labels.
    const config = parseConfig((await world.git.readFile("HEAD", CONFIG_PATH))?.toString() ?? null);
    const labels = [
      ...new Set(Object.values(config.ok ? config.value.runners : {}).flatMap((pool) => pool.labels)),
    ];
    const embedded = { id: 1, name: "epm-local", labels, isOnline: true, isBusy: false };
    const wanted = call.req.query("name");
    const runners = [embedded, ...jitRunners.rows.values()].filter(({ name }) => !wanted || name === wanted);
    return call.json({ total_count: runners.length, runners: runners.map(runnerShape) });
  });
  routes.get("/downloads", async (call) => {
    requireRole(world, call, "maintain");
    const { url, sha256 } = await jitRunners.download();
    return call.json([
      {
        os: "linux",
        architecture: "x64",
        download_url: url,
        filename: "runner.tar.gz",
        sha256_checksum: sha256,
      },
    ]);
  });
  routes.post("/generate-jitconfig", async (call) => {
    requireRole(world, call, "maintain");
    const { name, labels } = await bodyOf(call, jitRequest);
    if (jitRunners.named(name))
      refuse(409, `Already exists - A runner with the name ${name} already exists.`);
    const { row, config } = jitRunners.register(name, labels);
    return call.json({ runner: runnerShape(row), encoded_jit_config: config }, 201);
  });
  routes.delete("/:id", (call) => {
    requireRole(world, call, "maintain");
    const row = found(jitRunners.rows.get(Number(call.req.param("id"))));
    if (row.isBusy) refuse(422, `Runner ${row.name} is still running a job.`);
    jitRunners.rows.delete(row.id);
    return call.body(null, 204);
  });
  return routes;
}
