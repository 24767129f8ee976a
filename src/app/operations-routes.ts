import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import type { Registry } from "prom-client";

interface Operations {
  /** Why this process should get no traffic now. */
  readonly trouble: () => string | null;
  readonly registry: Registry;
  readonly metricsToken?: string;
}

/** What a load balancer and Prometheus ask for. */
export function operationsRoutes({ trouble, registry, metricsToken }: Operations): Hono {
  const routes = new Hono();
  routes.get("/healthz", (call) => {
    const status = trouble();
    return call.json({ status: status ?? "ok" }, status ? 503 : 200);
  });
  if (metricsToken) routes.use("/metrics", bearerAuth({ token: metricsToken }));
  routes.get("/metrics", async (call) =>
    call.body(await registry.metrics(), 200, { "content-type": registry.contentType }),
  );
  return routes;
}
