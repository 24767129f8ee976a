import { createServer } from "node:http";
import { type Logger, Probot, ProbotOctokit } from "probot";
import { Engine } from "../engine/engine.ts";
import { Sweeper } from "../engine/sweep.ts";
import type { Clock } from "../github/clock.ts";
import type { WriteLimits } from "../github/pacer.ts";
import { closeServer, listenOn } from "./http.ts";
import { Installations } from "./installations.ts";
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
}

export interface RunningApp {
  readonly webhookUrl: string;
  readonly engine: Engine;
  /** Queues whatever needs reconciling. It does not wait for that. */
  sweep(): Promise<void>;
  stop(): Promise<void>;
}

export async function startApp(options: AppOptions): Promise<RunningApp> {
  const { clock, limits, log } = options;
  const probot = await createProbot(options).ready();
  const appOctokit = await probot.auth();
  const { data } = await appOctokit.request("GET /app");
  const app = { login: data?.slug ?? "", bot: true };
  const engine = new Engine({ app, host: "app", clock, log });
  const installations = new Installations(appOctokit, { baseUrl: options.apiUrl, clock, limits });
  listen(probot, app, engine, installations);

  const middleware = await probot.getNodeMiddleware();
  const server = createServer(async (request, response) => {
    if (!(await middleware(request, response))) response.writeHead(404).end();
  });
  const origin = await listenOn(server, options.host, options.port);

  const sweeper = new Sweeper(engine);
  const report = (error: unknown): void =>
    log.error({ err: error }, "Sweeping failed, and will be tried again");
  const sweep = async (): Promise<void> => {
    engine.requestDue();
    const repositories = await installations.repositories(report);
    await Promise.all(repositories.map((repository) => sweeper.sweep(repository).catch(report)));
  };
  let cancelTimer = (): void => {};
  const sweepPeriodically = (): Promise<void> => {
    cancelTimer = clock.after(options.sweepSeconds * 1000, sweepPeriodically);
    return sweep().catch(report);
  };
  await sweepPeriodically();

  return {
    webhookUrl: `${origin}${probot.webhookPath}`,
    engine,
    sweep,
    async stop() {
      cancelTimer();
      await closeServer(server);
      await engine.stop();
    },
  };
}

function createProbot({ appId, privateKey, webhookSecret, apiUrl, log }: AppOptions): Probot {
  // Probot's own client repeats failed POSTs and shares one throttle among all installations.
  const Octokit = ProbotOctokit.defaults((given: object) => ({
    ...given,
    throttle: { enabled: false },
    retry: { enabled: false },
  }));
  return new Probot({ appId, privateKey, secret: webhookSecret, baseUrl: apiUrl, log, Octokit });
}
