import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { collectDefaultMetrics } from "prom-client";
import { keepHeapSmall } from "../../app/heap.ts";
import { createLog } from "../../app/log.ts";
import { startApp } from "../../app/server.ts";
import { readSettings } from "../../app/settings.ts";
import { systemClock } from "../../github/clock.ts";
import { GITHUB_WRITE_LIMITS } from "../../github/pacer.ts";
import { statusOf } from "../../github/transport.ts";
import { stopOnSignal } from "../signals.ts";

export async function serve(): Promise<void> {
  if (existsSync(".env")) process.loadEnvFile(".env");
  const settings = readSettings(process.env);
  keepHeapSmall();
  const log = createLog(settings.logLevel, process.stdout);
  const app = await startApp({ ...settings, clock: systemClock, limits: GITHUB_WRITE_LIMITS, log }).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.syscall === "listen" || error.syscall === "getaddrinfo")
        throw new Error(`Could not listen (${error.message}). Check HOST and PORT.`);
      if (statusOf(error) === null) throw error;
      throw new Error(
        `Could not sign in at ${settings.apiUrl} (${error.message}). Check APP_ID, the private key and GITHUB_API_URL.`,
      );
    },
  );
  collectDefaultMetrics({ register: app.metrics });
  stopOnSignal(async () => {
    log.info("Draining");
    // A reconcile can be waiting an hour for a rate limit. Cutting it short is as safe as a crash.
    const isDrained = await Promise.race([
      app.drain().then(() => true),
      sleep(settings.drainSeconds * 1_000, false),
    ]);
    if (isDrained) log.info("Drained");
    else log.warn("Stopping with work unfinished. The next process takes it up");
  });
  log.info(`Listening for webhooks at ${app.webhookUrl}`);
}
