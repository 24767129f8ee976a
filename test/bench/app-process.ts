import { createServer } from "node:http";
import { Probot } from "probot";
import { keepHeapSmall } from "../../src/app/heap.ts";
import { listenOn } from "../../src/app/http.ts";
import { createLog } from "../../src/app/log.ts";
import { startApp } from "../../src/app/server.ts";
import { systemClock } from "../../src/github/clock.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";

// The server under load: the App without pacing, or Probot with a handler that does nothing.
const { isBare, ...settings } = JSON.parse(process.env.SETTINGS);
const log = createLog("error", process.stderr);
if (!isBare) keepHeapSmall();

async function bareProbot() {
  const { appId, privateKey, webhookSecret: secret, apiUrl: baseUrl } = settings;
  const probot = await new Probot({ appId, privateKey, secret, baseUrl, log }).ready();
  probot.on("issue_comment", () => {});
  const origin = await listenOn(createServer(await probot.getNodeMiddleware()), "127.0.0.1", 0);
  return { webhookUrl: origin + probot.webhookPath };
}

const app = isBare
  ? await bareProbot()
  : await startApp({
      ...settings,
      host: "127.0.0.1",
      port: 0,
      sweepSeconds: 60,
      clock: systemClock,
      limits: NO_WRITE_LIMITS,
      log,
    });
process.on("disconnect", () => process.exit());
process.on("message", async (question) => {
  if (question !== "at once") await app.engine?.queue.idle();
  if (question === "memory") globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send({
    ...process.memoryUsage(),
    peak: process.resourceUsage().maxRSS * 1_024,
    cpu: (user + system) / 1_000,
    queued: await app.engine?.backlog(),
  });
});
process.send(app.webhookUrl);
