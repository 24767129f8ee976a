import { readdirSync, readFileSync } from "node:fs";
import { validate } from "@octokit/graphql-schema";
import { expect } from "vitest";
import { startApp } from "../../src/app/server.ts";
import { createProject } from "../../src/local/github/projects.ts";
import { runAction } from "../support/action.ts";
import { epm } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { rentPool, statuses } from "../support/renting.ts";
import { marker } from "../support/texts.ts";
import { checkExchange, checkWebhook } from "./descriptions.ts";

function record(lab) {
  const traffic = { exchanges: [], webhooks: [], routes: new Set() };
  const parse = (text) => (text ? JSON.parse(text) : undefined);
  lab.local.api.intercept = async (call, next) => {
    if (call.req.path.includes(".git/")) return next();
    const request = parse(await call.req.text());
    await next();
    const { method, url } = call.req;
    traffic.routes.add(`${method} ${call.req.routePath}`);
    traffic.exchanges.push({
      isFromEpm: call.req.header("user-agent").startsWith("epm"),
      method,
      url,
      request,
      status: call.res.status,
      reply: parse(await call.res.clone().text()),
    });
  };
  const { webhooks } = lab.local;
  const { route } = webhooks;
  webhooks.route = (webhook) => route(traffic.webhooks[traffic.webhooks.push(webhook) - 1]);
  return traffic;
}

/** Makes the App and the built action send each of their requests. */
async function tourOfEpm(lab) {
  createProject(lab.world, "local", "Experiments");
  lab.configure({ roles: { interpretation: "builtin" }, board: { project: "orgs/local/projects/1" } });
  await (await startApp(lab.local.appOptions)).stop();
  const finished = await lab.issueAt("running");
  const [run] = finished.runs;
  const env = { GITHUB_RUN_ID: String(run.id) };
  lab.world.updateRun(run, null);
  const { assignment } = await runAction(lab, "claim", run.inputs, env);
  await runAction(
    lab,
    "report",
    { ...run.inputs, outcome: (await runAction(lab, "run", { assignment })).outcome },
    env,
  );
  await finished.endRun("success");
  await finished.draft.update({ body: `${finished.draft.row.body}\n\nIt scored {{ score }}.` });
  await finished.comment("revise: say more");
  await finished.comment(marker("interpretation", "A second thought."));
  await finished.comment("accept: it will do");
  await finished.comment("promote");

  const change = await lab.file("Tidy up.", { labels: ["type:infra"] });
  for (const comment of [marker("plan", "no GPU"), "approve"]) await change.comment(comment);
  await change.submit();
  const head_sha = await change.submit();
  await change.comment("/review pass");
  const check = await lab.call("writer", "POST", "/check-runs", { name: "unit", head_sha });
  await lab.call("writer", "POST", `/statuses/${head_sha}`, { state: "success" });
  await lab.call("writer", "PATCH", `/check-runs/${check.id}`, { conclusion: "success" });
  expect(change.status).toBe("done-impl");

  const stuck = await lab.issueAt("running");
  await lab.sweep();
  lab.world.updateRun(stuck.runs[0], null);
  await tourOfLongJob(lab, stuck);
  await lab.call("writer", "PUT", `/issues/${stuck.number}/lock`, { lock_reason: "spam" });
  await stuck.comment("abort");
  await lab.sweep(9);
  await tourOfRenting(lab);
  await tourOfCommands(lab, run);
  return finished;
}

/** What the App asks of GitHub for a job whose token has expired. */
async function tourOfLongJob(lab, issue) {
  const [run] = issue.runs;
  await issue.jobSays("launch");
  const post = async (route, token, body) => {
    const headers = { authorization: `Bearer ${token}` };
    return (await fetch(`${lab.local.app.url}/api/runs/${route}`, { method: "POST", headers, body })).json();
  };
  const identity = await lab.local.credentials.oidc.sign(run, "epm:epm");
  const { credential } = await post(
    "credential",
    identity,
    JSON.stringify({ issue: issue.number, job: run.inputs.job }),
  );
  const form = new FormData();
  form.append(`issue-${issue.number}/${run.inputs.job}/results.json`, new Blob(["{}"]));
  expect(await post("figures", credential, form)).toEqual({ commit: expect.any(String) });
}

async function tourOfRenting(lab) {
  rentPool(lab);
  const [run] = (await lab.approve()).runs;
  const env = { ...lab.local.rentals.secrets, GITHUB_RUN_ID: String(run.id) };
  const { machine } = await runAction(lab, "rent", run.inputs, env);
  lab.world.jitRunners.register("unused", ["unused"]);
  await runAction(lab, "release", { ...run.inputs, machine }, env);
  expect(statuses(lab)).toEqual(["TERMINATED"]);
  await runAction(lab, "release", { ...run.inputs, machine: "unused" }, env);
  lab.configure({});
}

/** The command line, and the engine in Actions. */
async function tourOfCommands(lab, run) {
  await epm(lab, ["init"]);
  await lab.push("main");
  for (const command of ["doctor", "status"])
    expect((await epm(lab, [command], { as: "maintainer" })).exitCode).toBe(0);
  const { number } = (await epm(lab, ["file", "README.md", "--title", "From a terminal", "--json"])).json;
  expect((await epm(lab, ["edit", `${number}`, "README.md"])).exitCode).toBe(0);
  await epm(lab, ["wait", `${number}`, "--until", "running", "--timeout", "3"]);
  lab.configure({ host: "actions" });
  await runAction(lab, "wake", { issue: "1" }, { GITHUB_RUN_ID: String(run.id) });
  await lab.call("writer", "POST", "/actions/workflows/epm-timer.yml/dispatches", {
    ref: "main",
    inputs: { issue: "1", after: "0" },
  });
  lab.world.engineSucceededAt = lab.world.now();
  expect((await runAction(lab, "engine", {}, { GITHUB_EVENT_NAME: "issues" })).exitCode).toBe(0);
  lab.configure({});
}

/** Calls the fake's other routes, as a person would. */
async function tourOfPeople(lab, issue) {
  const id = await issue.comment("A remark.");
  const [run] = issue.runs;
  const lists = ["comments", "timeline", "events", "labels"].map((list) => `/issues/1/${list}`);
  for (const path of [
    "",
    "/issues",
    "/issues/1",
    ...lists,
    `/issues/comments/${id}`,
    `/issues/comments/${id}/reactions`,
    "/contents/README.md",
    "/pulls?state=all",
    "/actions/runs",
    "/commits/main",
  ])
    await lab.call("writer", "GET", path);
  await fetch(`${lab.world.origin}/user`, { headers: { authorization: `token ${lab.world.tokens.writer}` } });
  await lab.call("writer", "POST", "/actions/workflows/epm-run.yml/dispatches", {
    ref: "main",
    inputs: run.inputs,
    return_run_details: true,
  });
  await issue.editComment(id, "Another remark.");
  await issue.deleteComment(id);
  for (const change of [{ title: "New", body: "New" }, { state: "closed" }, { state: "open" }])
    await issue.update(change);
  await lab.call("writer", "PUT", "/issues/1/labels", { labels: issue.labels });
  await lab.call("writer", "GET", "/issues/1/timeline?per_page=100");
  await lab.setRole("stranger", "triage");
  await lab.call("maintainer", "DELETE", "/collaborators/stranger");
}

const sources = readdirSync("src", { recursive: true })
  .filter((path) => /^(github|app|engine|runner|rentals|actions)\/.*(?<!\.spec)\.ts$/.test(path))
  .map((path) => readFileSync(`src/${path}`, "utf8"))
  .join("\n");

test("every request, reply and webhook is as GitHub describes it", async ({ onDisk }) => {
  const { exchanges, webhooks, routes } = record(onDisk);
  await tourOfPeople(onDisk, await tourOfEpm(onDisk));

  const queries = exchanges.filter(({ url }) => url.endsWith("/graphql"));
  const restCalls = exchanges.filter((exchange) => !queries.includes(exchange));
  const checked = [
    ...restCalls.map(checkExchange),
    ...webhooks.map(({ event, body }) => checkWebhook(event, JSON.parse(body))),
  ];
  expect([
    ...new Set(
      checked.flatMap(({ id, errors }) => errors.map((error) => `${id}: ${error.replace(/\/\d+/g, "/N")}`)),
    ),
  ]).toEqual([]);
  const texts = [...new Set(queries.map(({ request }) => request.query))];
  expect(texts.flatMap((text) => validate(text))).toEqual([]);
  expect(queries.flatMap(({ reply }) => reply.errors ?? [])).toEqual([]);

  // A tour proves only what it visits, so it must visit everything.
  const isOwn = ({ method, path }) => method === "ALL" || /_local|_services|\.git\/|^\/local\//.test(path);
  expect(
    onDisk.local.api.routes.routes
      .filter((route) => !isOwn(route) && !routes.has(`${route.method} ${route.path}`))
      .map(({ path }) => path),
  ).toEqual([]);
  expect(texts).toHaveLength(sources.match(/`(query|mutation) \w+ ?[({]/g).length);
  const sent = restCalls
    .filter(({ isFromEpm }) => isFromEpm)
    .map((exchange) => checkExchange(exchange).id.replace(/[-/]/g, ""));
  const inSource = [...sources.matchAll(/\brest\.(\w+)\.(\w+)/g)].map(([, scope, name]) =>
    (scope + name).toLowerCase(),
  );
  expect(inSource.filter((name) => !sent.includes(name))).toEqual([]);
});

test("the check can fail", () => {
  const url = "http://127.0.0.1/repos/o/r/issues/1/comments";
  const { errors } = checkExchange({
    method: "POST",
    url: `${url}?verbose=1`,
    request: { text: "x" },
    status: 201,
    reply: { id: "1" },
  });
  expect(errors.join("\n")).toMatch(
    /parameter verbose[\s\S]*required property 'body'[\s\S]*unknown field text[\s\S]*reply \/id must be integer/,
  );
  expect(checkExchange({ method: "POST", url: `${url}/all` }).errors).not.toEqual([]);
  expect(checkWebhook("issues", { action: "opened" }).errors).not.toEqual([]);
});
