import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Logger } from "pino";
import { closeServer, listenOn } from "../app/http.ts";
import { createLog } from "../app/log.ts";
import { type AppOptions, type RunningApp, startApp } from "../app/server.ts";
import { isDashboardPath } from "../dashboard/paths.ts";
import type { Dashboard } from "../dashboard/server.ts";
import { type Clock, systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { packagePath } from "../install/package-root.ts";
import { ENGINE_WORKFLOW_FILE } from "../protocol/names.ts";
import { showConversation } from "./conversation.ts";
import { lockData } from "./data-lock.ts";
import { EngineWorkflow } from "./engine-workflow.ts";
import { ensureExample, GitFolder } from "./git-folder.ts";
import { type Api, createApi } from "./github/api.ts";
import { appKeys, Credentials } from "./github/credentials.ts";
import type { GitSource } from "./github/git-source.ts";
import { Journal } from "./github/journal.ts";
import { type Env, found } from "./github/routes/common.ts";
import { APP } from "./github/rows.ts";
import { Webhooks } from "./github/webhooks.ts";
import { World } from "./github/world.ts";
import { Rentals } from "./rentals/rentals.ts";
import { LocalRunner } from "./runner.ts";

const LOOPBACK = "127.0.0.1";
const PUSH_POLL = 5_000;

export interface LocalOptions {
  readonly repo?: string;
  readonly data?: string;
  readonly config?: string;
  readonly port?: number;
  readonly clock?: Clock;
  readonly log?: Logger;
  /** With false, runs stay queued for some other runner. */
  readonly runner?: boolean;
  /** Runs the engine's workflow even if the repository lacks the file. */
  readonly engineWorkflow?: boolean;
  /** Opens the repository in place of `GitFolder.open`. */
  readonly openGit?: (folder: string, configFile?: string) => Promise<GitSource>;
}

export interface Local {
  readonly world: World;
  readonly api: Api;
  readonly credentials: Credentials;
  readonly webhooks: Webhooks;
  readonly app: RunningApp;
  readonly engineWorkflow: EngineWorkflow;
  readonly rentals: Rentals;
  /** Enough to start a second App against the same GitHub. */
  readonly appOptions: AppOptions;
  /** The dashboard is at the world's origin. */
  readonly dashboardKey: string;
  readonly repoFolder: string;
  readonly dataFolder: string;
  /** Every webhook so far is delivered and reconciled. Jobs may still be running. */
  idle(): Promise<void>;
  stop(): Promise<void>;
}

/** The real App, a GitHub for it to talk to, and a runner, all on loopback. */
export async function startLocal(options: LocalOptions): Promise<Local> {
  const { config } = options;
  if (config && !statSync(config, { throwIfNoEntry: false })?.isFile())
    throw new Error(`--config ${config} is not a file.`);
  if (!existsSync(packagePath("action/bundle/main.mjs")))
    throw new Error('The action is not built. Run "npm run build".');
  const dataFolder = options.data ? resolve(options.data) : mkdtempSync(join(tmpdir(), "epm-local-"));
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const undo: (() => unknown)[] = [lockData(dataFolder)];
  const stop = async (): Promise<void> => {
    for (const action of undo.splice(0).reverse()) await action();
  };
  try {
    return { ...(await assemble(options, dataFolder, undo)), dataFolder, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(
  options: LocalOptions,
  dataFolder: string,
  undo: (() => unknown)[],
): Promise<Omit<Local, "dataFolder" | "stop">> {
  const { clock = systemClock, log = createLog("warn", process.stderr), openGit = GitFolder.open } = options;
  const journal = new Journal(join(dataFolder, "github.jsonl"));
  const settings = journal.table<string>("settings");
  const chosen = options.repo ? resolve(options.repo) : settings.get("folder");
  const repoFolder = chosen ?? join(dataFolder, "example");
  if (!chosen) await ensureExample(repoFolder);
  const git = await openGit(repoFolder, options.config && resolve(options.config));
  if (chosen) settings.put("folder", chosen);

  const world = new World(journal, `local/${basename(repoFolder).replace(/[^\w.-]/g, "-")}`, git, clock);
  const { publicKey, privateKey } = appKeys();
  const credentials = new Credentials(world, publicKey);
  const webhooks = new Webhooks(world, randomBytes(24).toString("hex"));
  const isInstalled = async (): Promise<boolean> =>
    options.engineWorkflow ??
    (await git.readFile("HEAD", `.github/workflows/${ENGINE_WORKFLOW_FILE}`)) !== null;
  const engineWorkflow = new EngineWorkflow(world, credentials, log, isInstalled);
  webhooks.onDelivery = (webhook) => engineWorkflow.hear(webhook);
  const idle = async (): Promise<void> => {
    await world.noticePushes();
    while (!webhooks.isIdle || !app.engine.queue.isIdle || !engineWorkflow.isIdle)
      await Promise.all([webhooks.idle(), app.engine.queue.idle(), engineWorkflow.idle()]);
  };
  // Waiting reveals and changes nothing, so it alone needs no token.
  const open = new Hono<Env>().get("/_local/idle", (call) => idle().then(() => call.body(null, 204)));
  const api = createApi(world, credentials, open);
  api.routes.get(`/${world.fullName}/issues/:number`, (call) => {
    const issue = found(world.issues.get(call.req.param("number")));
    return call.text(showConversation(issue, world.timeline(issue.number)));
  });

  const dashboardKey =
    settings.get("dashboard-key") ?? settings.put("dashboard-key", randomBytes(18).toString("hex"));
  let dashboard: Promise<Dashboard> | undefined;
  const answer: Parameters<typeof getRequestListener>[0] = async (request, bindings) => {
    if (!isDashboardPath(new URL(request.url).pathname)) return api.routes.fetch(request, bindings);
    // Its libraries take a second to load, which only those who look at it should pay.
    dashboard ??= import("./dashboard.ts").then(({ localDashboard }) =>
      localDashboard({ world, key: dashboardKey, example: chosen ? null : repoFolder, idle }),
    );
    return (await dashboard).routes.fetch(request, bindings);
  };
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  world.origin = await listenOn(server, LOOPBACK, options.port ?? 0);
  undo.push(() => closeServer(server));
  const appOptions: AppOptions = {
    appId: String(APP.id),
    privateKey,
    webhookSecret: webhooks.secret,
    apiUrl: world.origin,
    host: LOOPBACK,
    port: 0,
    sweepSeconds: 60,
    limits: NO_WRITE_LIMITS,
    clock,
    log,
  };
  const app = await startApp(appOptions);
  webhooks.url = app.webhookUrl;
  undo.push(() => app.stop());
  engineWorkflow.runOnSchedule(appOptions.sweepSeconds);
  undo.push(() => engineWorkflow.stop());
  const pushWatch = setInterval(
    () => world.noticePushes().catch((err) => log.warn({ err }, "Could not look for pushes")),
    PUSH_POLL,
  );
  undo.push(() => clearInterval(pushWatch));
  const rentals = new Rentals(world, join(dataFolder, "pods"));
  await rentals.start();
  undo.push(() => rentals.stop());
  if (options.runner ?? true) {
    const runner = new LocalRunner(world, credentials, dataFolder, rentals);
    runner.start();
    undo.push(() => runner.stop());
  }
  return {
    world,
    api,
    credentials,
    webhooks,
    app,
    engineWorkflow,
    rentals,
    appOptions,
    dashboardKey,
    repoFolder,
    idle,
  };
}
