import { fork } from "node:child_process";
import { createHmac, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { build } from "esbuild";
import { listenOn } from "../../src/app/http.ts";
import { Tenant } from "../support/tenant.ts";

const CONNECTIONS = 16;
const ROUND = 4_000;
/** Comments of 1.2 KB. */
const REMARK = `Looking into it.\n\nSERIAL ${"Some words. ".repeat(100)}`;
const COMMAND = REMARK.replace("Looking into it.", "/status");
/** Bundled like the product, since a TypeScript loader would count toward its memory. */
const BUNDLE = "dist/bench/app-process.mjs";

async function gitHub() {
  await build({
    entryPoints: ["test/bench/app-process.ts"],
    outfile: BUNDLE,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const tenant = new Tenant(1, "lab/experiments", publicKey);
  const server = createServer(getRequestListener(tenant.api.routes.fetch, { overrideGlobalObjects: false }));
  tenant.world.origin = await listenOn(server, "127.0.0.1", 0);
  const settings = {
    appId: "1",
    privateKey: privateKey.export({ type: "pkcs8", format: "pem" }),
    webhookSecret: Tenant.SECRET,
    apiUrl: tenant.world.origin,
  };
  const start = async (isBare = false) => {
    const child = fork(BUNDLE, {
      // As `npm start` and the image launch it.
      execArgv: ["--expose-gc", ...(isBare ? [] : ["--max-semi-space-size=8"])],
      env: { SETTINGS: JSON.stringify({ ...settings, isBare }) },
    });
    const [url] = await once(child, "message");
    /** Answers once the App is idle, unless asked "at once". */
    const ask = async (question = "time") => child.send(question) && (await once(child, "message"))[0];
    return { url, ask, stop: () => child.disconnect() };
  };
  return { tenant, start };
}

/** The webhooks that `action` causes, unsent. */
function webhooksOf({ webhooks }, action) {
  const { route } = webhooks;
  const held = [];
  webhooks.route = (webhook) => held.push(webhook);
  action();
  webhooks.route = route;
  return held;
}

function signed({ event, body }) {
  // No two comments are alike, so that the App's memory of parsed texts spares it nothing.
  const bytes = Buffer.from(body.replace("SERIAL", randomUUID()));
  return { event, body: bytes, signature: createHmac("sha256", Tenant.SECRET).update(bytes).digest("hex") };
}

function commentsOn(tenant, numbers, text) {
  return webhooksOf(tenant, () => numbers.map((number) => tenant.say(number, text)));
}

async function deliver(url, agent, { event, body, signature }) {
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${signature}`,
  };
  const [response] = await once(request(url, { method: "POST", agent, headers }).end(body), "response");
  await once(response.resume(), "end");
  if (response.statusCode !== 200) throw new Error(`A delivery was answered with ${response.statusCode}.`);
}

async function flood(url, count, deliveryAt) {
  // Its own connections: a server may close one that has been idle just as it is used again.
  const agent = new Agent({ keepAlive: true });
  let sent = 0;
  const connection = async () => {
    while (sent < count) await deliver(url, agent, deliveryAt(sent++));
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  agent.destroy();
}

async function fileAndSettle(tenant, app, count) {
  const opened = webhooksOf(tenant, () => Array.from({ length: count }, () => tenant.file()));
  await flood(app.url, opened.length, (index) => signed(opened[index]));
  await app.ask();
  return Array.from({ length: count }, (_, index) => index + 1);
}

/** The App skips the parsing of a comment on an issue that is already queued, so no delivery here finds one. */
export async function throughput() {
  const { tenant, start } = await gitHub();
  const [app, bare] = [await start(), await start(true)];
  const numbers = await fileAndSettle(tenant, app, 50);
  const [command] = commentsOn(tenant, [1], COMMAND);
  const remarks = commentsOn(tenant, numbers, REMARK);
  const loads = [
    {
      what: "commands, each parsed and queued",
      queued: ROUND,
      // Issues that GitHub does not have, so that the reconciles between rounds are short.
      webhookAt: (index) => onIssue(command, numbers.length + 1 + index),
    },
    {
      what: "remarks, each parsed and dropped",
      queued: 0,
      webhookAt: (index) => remarks[index % remarks.length],
    },
  ];
  const rows = [];
  for (const load of loads) {
    const rounds = [];
    for (let count = 0; count < 6; count++) {
      rounds.push([await acceptRound(tenant, app, load), await acceptRound(tenant, bare, load)]);
    }
    // A sweep may fall into one round, and add to its queue.
    if (rounds.filter(([{ queued }]) => queued !== load.queued).length > 1)
      throw new Error(`A round of ${load.what} should leave ${load.queued} issues in the queue.`);
    // The first round warms both up.
    const median = (key) => rounds.slice(1).sort((a, b) => a[0][key] / a[1][key] - b[0][key] / b[1][key])[2];
    const [ours, theirs] = median("rate").map(({ rate }) => rate);
    const times = median("cpu").map(({ cpu }) => cpu.toFixed(3));
    rows.push({
      what: `Webhooks of ${Math.round(command.body.length / 1_000)} KB accepted a second, with ${load.what}`,
      target: "at least 0.9 times bare Probot",
      measured: `${Math.round(ours)} beside ${Math.round(theirs)}, or ${(ours / theirs).toFixed(2)} times; ${times.join(" beside ")} ms of processor time each`,
      isMet: ours >= 0.9 * theirs,
    });
  }
  for (const server of [app, bare]) server.stop();
  return rows;
}

function onIssue(webhook, number) {
  const payload = JSON.parse(webhook.body);
  return { ...webhook, body: JSON.stringify({ ...payload, issue: { ...payload.issue, number } }) };
}

/** GitHub answers nothing meanwhile: this measures accepting. */
async function acceptRound(tenant, server, { webhookAt }) {
  const deliveries = Array.from({ length: ROUND }, (_, index) => signed(webhookAt(index)));
  const before = await server.ask();
  let answerAgain = () => {};
  const silence = new Promise((end) => {
    answerAgain = end;
  });
  tenant.api.intercept = (_, next) => silence.then(next);
  const startedAt = performance.now();
  await flood(server.url, ROUND, (index) => deliveries[index]);
  const rate = ROUND / ((performance.now() - startedAt) / 1_000);
  const { cpu, queued } = await server.ask("at once");
  answerAgain();
  await server.ask();
  tenant.api.requests.length = 0;
  return { rate, queued, cpu: (cpu - before.cpu) / ROUND };
}

/** The time includes eight exchanges over loopback, less what the fake's routes took. */
export async function latency() {
  const { tenant, start } = await gitHub();
  const app = await start();
  const numbers = await fileAndSettle(tenant, app, 350);
  const times = [];
  let [startedAt, atGitHub] = [0, 0];
  tenant.api.intercept = async (call, next) => {
    const arrivedAt = performance.now();
    if (call.req.path.endsWith("/dispatches")) times.push(arrivedAt - startedAt - atGitHub);
    await next();
    atGitHub += performance.now() - arrivedAt;
  };
  const agent = new Agent({ keepAlive: true });
  const before = await app.ask();
  for (const number of numbers) {
    const [webhook] = webhooksOf(tenant, () => tenant.say(number, "approve")).map(signed);
    [startedAt, atGitHub] = [performance.now(), 0];
    await deliver(app.url, agent, webhook);
    await app.ask();
  }
  const cpu = ((await app.ask()).cpu - before.cpu) / numbers.length;
  app.stop();
  const sorted = times.slice(50).sort((a, b) => a - b);
  const [median, p99] = [0.5, 0.99].map((share) => sorted[Math.ceil(share * sorted.length) - 1]);
  return {
    what: `From webhook to dispatch, over ${sorted.length} approvals`,
    target: "p99 under 50 ms",
    measured: `median ${median.toFixed(0)} ms, p99 ${p99.toFixed(0)} ms; ${cpu.toFixed(0)} ms of processor time for each whole reconcile`,
    isMet: p99 < 50,
  };
}

export async function memory() {
  const { tenant, start } = await gitHub();
  const app = await start();
  const numbers = await fileAndSettle(tenant, app, 2_000);
  const webhooks = commentsOn(tenant, numbers, COMMAND);
  const samples = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    await flood(app.url, 25_000, (index) => signed(webhooks[index % webhooks.length]));
    samples.push(await app.ask("memory"));
    tenant.api.requests.length = 0;
    console.error(
      `       ${25 * samples.length},000 deliveries, peak ${Math.round(samples.at(-1).peak / 1e6)} MB`,
    );
  }
  app.stop();
  const shown = (key) => samples.map((sample) => Math.round(sample[key] / 1e6)).join(", ");
  const [first, last] = [samples[0], samples.at(-1)];
  return {
    what: "Memory after each 25,000 of 100,000 deliveries over 2,000 issues",
    target: "flat, under 200 MB",
    measured: `resident ${shown("rss")} MB; live heap ${shown("heapUsed")} MB; peak ${Math.round(last.peak / 1e6)} MB`,
    isMet: last.peak < 200e6 && last.heapUsed < 1.1 * first.heapUsed,
  };
}
