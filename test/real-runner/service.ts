import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { closeServer, listenOn } from "../../src/app/http.ts";

const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64");

/** As much of the Actions service as a runner needs to take jobs. Each runner has one label, which is its name. */
export class ActionsService {
  origin = "";
  /** The steps' logs, as they ended. */
  log = "";
  /** The runner's own archive. */
  download = new Uint8Array();
  onJoin = (_label) => {};
  readonly routes = new Hono();
  private readonly server = createServer(
    getRequestListener(this.routes.fetch, { overrideGlobalObjects: false }),
  );
  private messages = [];
  private readonly jobs = new Map();
  private lastMessage = 0;
  private isOpen = true;

  async start() {
    const { routes } = this;
    routes.post("/broker/:label/session", (call) => {
      this.onJoin(call.req.param("label"));
      return call.json({ sessionId: randomUUID() });
    });
    routes.get("/broker/:label/message", async (call) => {
      while (this.isOpen && !call.req.raw.signal.aborted) {
        const next = this.messages.find(({ label }) => label === call.req.param("label"));
        // A runner drops its poll when a job ends, and the reply with it. So a job is offered until it is taken.
        if (next && !next.offers) this.messages = this.messages.filter((other) => other !== next);
        if (next) return call.json(next.message);
        await sleep(25);
      }
      return call.body(null, 202);
    });
    routes.post("/run/acquirejob", async (call) => {
      const { jobMessageId } = await call.req.json();
      this.messages = this.messages.filter(({ offers }) => offers !== jobMessageId);
      return call.json(this.jobs.get(jobMessageId).message);
    });
    routes.post("/run/renewjob", (call) => call.json({ lockedUntil: new Date(Date.now() + 600_000) }));
    routes.post("/run/completejob", async (call) => {
      const result = await call.req.json();
      this.jobs.get(result.jobId).resolve(result);
      return call.json({});
    });
    routes.post("/twirp/:service/:method{Get.+SignedBlobURL}", (call) =>
      call.json({ logs_url: `${this.origin}/logs/${call.req.param("method")}?signed`, soft_size_limit: 1e8 }),
    );
    routes.put("/logs/:kind", async (call) => {
      if (call.req.param("kind").includes("Step")) this.log += await call.req.text();
      return call.json({}, 201);
    });
    routes.get("/download", (call) => call.body(this.download));
    routes.all("*", (call) => call.json({ ok: true }));
    this.origin = await listenOn(this.server, "127.0.0.1", 0);
  }

  stop() {
    this.isOpen = false;
    return closeServer(this.server);
  }

  /** With these two URLs equal and a ready token, the runner makes no other call to log in. */
  jitConfig(label, isEphemeral) {
    const url = `${this.origin}/broker/${label}/`;
    return base64({
      ".runner": base64({
        ...{
          AgentId: 1,
          AgentName: label,
          PoolId: 1,
          Ephemeral: isEphemeral,
          DisableUpdate: true,
          UseV2Flow: true,
        },
        ...{
          ServerUrl: url,
          ServerUrlV2: url,
          GitHubUrl: `${this.origin}/local/example`,
          WorkFolder: "_work",
        },
      }),
      ".credentials": base64({ Scheme: "OAuthAccessToken", Data: { token: "none" } }),
    });
  }

  queue(label, message) {
    const { jobId } = message;
    const completed = new Promise((resolve) => this.jobs.set(jobId, { message, resolve }));
    this.send(label, "RunnerJobRequest", {
      id: jobId,
      runner_request_id: jobId,
      run_service_url: `${this.origin}/run/`,
    });
    return { completed, cancel: () => this.send(label, "JobCancellation", { jobId, timeout: "00:05:00" }) };
  }

  private send(label, messageType, body) {
    this.messages.push({
      label,
      offers: body.runner_request_id,
      message: { messageId: ++this.lastMessage, messageType, body: JSON.stringify(body) },
    });
  }
}
