import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { type Logger, Probot, ProbotOctokit } from "probot";
import type { Registry } from "prom-client";
import { Boards } from "../engine/boards.ts";
import type { Scheduler } from "../engine/scheduler.ts";
import { boardClient } from "../github/board.ts";
import type { Clock } from "../github/clock.ts";
import type { WriteLimits } from "../github/pacer.ts";
import { type Backend, singleProcessBackend } from "./backend.ts";
import { deliveries } from "./deliveries.ts";
import { closeServer, drainServer, listenOn } from "./http.ts";
import { Installations } from "./installations.ts";
import { leanFetch } from "./lean-fetch.ts";
import { Metrics } from "./metrics.ts";
import { operationsRoutes } from "./operations-routes.ts";
import { runRoutes } from "./runs/routes.ts";
import { SweepScheduler } from "./sweep-scheduler.ts";
import { listen } from "./webhooks.ts";

export interface AppOptions {
  readonly appId: string;
  readonly privateKey: string;
  readonly webhookSecret: string;
  readonly apiUrl: string;
  readonly host: string;
  readonly port: number;
  readonly sweepSeconds: number;
  readonly clock: Clock;
  readonly limits: WriteLimits;
  readonly log: Logger;
  /** With this, the process is one of any number of replicas. */
  readonly redis?: { readonly url: string; readonly leaseSeconds: number };
  /** A person's token, for boards that a person owns. */
  readonly boardToken?: string;
  readonly metricsToken?: string;
  readonly oidcIssuer?: string;
}

export interface RunningApp {
  readonly url: string;
  readonly webhookUrl: string;
  readonly engine: Scheduler;
  readonly metrics: Registry;
  /** Queues whatever needs reconciling. It does not wait for that. */
  sweep(): Promise<void>;
  /** Answers the requests in flight, does the work that they asked for, and stops. */
  drain(): Promise<void>;
  /** Waits only for the reconciles that have begun. */
  stop(): Promise<void>;
}

/** An installation that is throttled must not keep the App from starting. */
const FIRST_SWEEP_TIMEOUT = 5_000;
/** Longer than proxies keep a connection, or one would send a delivery down a closing one. GitHub never retries. */
const KEEP_ALIVE = 125_000;
/** Replicas' timers drift, so the lock on a sweep ends a little before the next is due. */
const SWEEP_LOCK_SHARE = 0.9;

export async function startApp(options: AppOptions): Promise<RunningApp> {
  const { clock, redis } = options;
  const backend = redis
    ? await (await import("./replicas/backend.ts")).joinReplicas(redis, options)
    : singleProcessBackend(clock);
  return assemble(options, backend).catch((error: unknown) => {
    backend.close();
    throw error;
  });
}

async function assemble(options: AppOptions, backend: Backend): Promise<RunningApp> {
  const { clock, limits, log, boardToken } = options;
  const probot = await createProbot(options).ready();
  const appOctokit = await probot.auth();
  const { data } = await appOctokit.request("GET /app");
  const app = { login: data?.slug ?? "", bot: true };
  const metrics = new Metrics(log);
  const connection = { baseUrl: options.apiUrl, clock, limits, fetch: leanFetch, onCall: metrics.onCall };
  const installations = new Installations(appOctokit, connection, backend.pacingOf);
  const personal = boardToken ? boardClient(connection, async () => boardToken) : null;
  const boards = new Boards({
    clientFor: ({ installation = 0 }, { isPersonal }) =>
      isPersonal ? personal : installations.boardClient(installation),
    onResult: (outcome) => metrics.boardUpdates.inc({ outcome }),
    limits,
    log,
  });
  const workers = backend.startWorkers(
    { app, host: "app", clock, log, boards, onAttempt: metrics.onAttempt },
    (id, name) => installations.repository(id, name),
  );
  const { engine } = workers;
  listen(probot, app, engine, installations);
  metrics.gauge("backlog_issues", "Issues that wait for a reconcile, or are in one", () => engine.backlog());
  metrics.gauge("ready", "1 while /healthz says ok", async () => (trouble() ? 0 : 1));

  let isStopping = false;
  const trouble = (): string | null => (isStopping ? "draining" : backend.trouble);
  const routes = operationsRoutes({ ...options, trouble, registry: metrics.registry });
  routes.route("/", runRoutes({ ...options, app, installations, metrics, locks: backend.locks }));
  const serveRoutes = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const serveDelivery = deliveries(probot, metrics);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, (request, response) =>
    (request.url?.startsWith(probot.webhookPath) ? serveDelivery : serveRoutes)(request, response),
  );
  const url = await listenOn(server, options.host, options.port);

  const sweeps = new SweepScheduler(installations, workers, metrics, log);
  const period = options.sweepSeconds * 1000;
  let cancelTimer = (): void => {};
  const sweepPeriodically = (): Promise<void> => {
    cancelTimer = clock.after(period, sweepPeriodically);
    return sweeps.sweep((id) => backend.locks.take(`sweep:${id}`, period * SWEEP_LOCK_SHARE));
  };
  await Promise.race([sweepPeriodically(), sleep(FIRST_SWEEP_TIMEOUT, null, { ref: false })]);

  const stopAfter = async (finish: () => Promise<void>): Promise<void> => {
    isStopping = true;
    cancelTimer();
    await finish();
    await engine.stop();
    backend.close();
  };
  return {
    url,
    webhookUrl: `${url}${probot.webhookPath}`,
    engine,
    metrics: metrics.registry,
    sweep: () => sweeps.sweep(),
    // What a replica has not begun stays in the queue, for the others.
    drain: () =>
      stopAfter(() => drainServer(server).then(() => (options.redis ? undefined : engine.queue.idle()))),
    stop: () => stopAfter(() => closeServer(server)),
  };
}

function createProbot({ appId, privateKey, webhookSecret, apiUrl, log }: AppOptions): Probot {
  // Probot calls `auth` to build a new client for each handler of each delivery, and ours use none.
  const withOneClient = ProbotOctokit.plugin((octokit) => ({ auth: async () => octokit }));
  // Probot's own client repeats failed POSTs and shares one throttle among all installations.
  const Octokit = withOneClient.defaults((given: object) => ({
    ...given,
    throttle: { enabled: false },
    retry: { enabled: false },
  }));
  return new Probot({ appId, privateKey, secret: webhookSecret, baseUrl: apiUrl, log, Octokit });
}
