import { rmSync } from "node:fs";
import { operationsRoutes } from "../../../src/app/operations-routes.ts";
import { runRoutes } from "../../../src/app/runs/routes.ts";
import { localDashboard } from "../../../src/local/dashboard.ts";
import { startLocal } from "../../../src/local/start.ts";

/** The routes and metrics of a running App, dashboard and `epm local`. */
export async function serverFacts() {
  const local = await startLocal({ runner: false });
  try {
    const { app, api, world, appOptions } = local;
    const routesOf = (server, { routes }) =>
      routes
        .filter(({ method, path }) => method !== "ALL" && !path.endsWith("*"))
        .flatMap(({ method, path }) => spelledOut(path).map((one) => `route ${server} ${method} ${one}`))
        .map((route) => route.replace(world.fullName, "OWNER/NAME"));
    return [
      `route app POST ${new URL(app.webhookUrl).pathname}`,
      ...routesOf("app", operationsRoutes({ registry: app.metrics })),
      ...routesOf("app", runRoutes({ ...appOptions, app: { login: "epm" } })),
      ...routesOf("dashboard", localDashboard({ world, key: "", example: null }).routes),
      ...routesOf("local", api.routes),
      ...app.metrics
        .getMetricsAsArray()
        .flatMap(({ name, type, labelNames }) => [
          `metric ${name} is a ${type}`,
          ...labelNames.map((label) => `metric ${name} has the label ${label}`),
        ]),
    ];
  } finally {
    await local.stop();
    rmSync(local.dataFolder, { recursive: true });
  }
}

/** A parameter's name is nobody's business, and one that is a choice of words is a route for each. */
function spelledOut(path) {
  const [choice, words] = /:\w+\{([\w|-]+)\}/.exec(path) ?? [];
  if (choice) return words.split("|").flatMap((word) => spelledOut(path.replace(choice, word)));
  return [path.replace(/:\w+(?:\{.*?\}+)?/g, "*")];
}
