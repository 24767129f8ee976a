// Serves 2,000 issues with the built `epm dashboard`, and times its pages and a refresh.
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { launchChromium } from "../browser/launch.ts";
import { data, EVENTS, ISSUES, local, long } from "./dashboard-issues.ts";

const [CHANGED, TARGET] = [3, 300];
const { world } = local;

const env = { GITHUB_API_URL: world.origin, GH_TOKEN: world.tokens.maintainer, GH_ENTERPRISE_TOKEN: "" };
const server = execa("node", ["dist/cli.js", "dashboard", world.fullName, "--json"], { env, reject: false });
const browser = await launchChromium();
try {
  const { url } = JSON.parse((await once(createInterface({ input: server.stdout }), "line"))[0]);
  const get = async (path) => (await fetch(url + path)).text();
  const serverCpu = () => Number(readFileSync(`/proc/${server.pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
  const timed = async (action) => {
    const [start, cpu] = [performance.now(), serverCpu()];
    await action();
    return { wall: performance.now() - start, cpu: serverCpu() - cpu };
  };
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  const load = await timed(async () => {
    while (!(await get("/version")).endsWith("-0")) await sleep(200);
  });
  const comments = world.issues.all().reduce((sum, { number }) => sum + world.comments(number).length, 0);
  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}. Times are in ms, as wall (the server's main thread).`,
  );
  const show = ({ wall, cpu }) => `${wall.toFixed(0)} (${cpu.toFixed(0)})`;
  console.log(`Loading ${ISSUES} issues with ${comments} comments: ${show(load)}`);

  const pages = {
    [`The list of ${ISSUES} issues`]: "/",
    "A search of it": "/?q=width+19",
    "The list with every row shown": "/?all=1",
    [`A task with ${EVENTS} events`]: `/tasks/${long}`,
    Compute: "/compute",
  };
  for (const [name, path] of Object.entries(pages)) {
    const times = [];
    for (let tries = 0; tries < 10; tries++) {
      // A refresh that falls due is no part of rendering.
      await get("/version");
      times.push(await timed(() => get(path)));
    }
    const [first, ...later] = times;
    const usual = { wall: median(later.map(({ wall }) => wall)), cpu: median(later.map(({ cpu }) => cpu)) };
    const tab = await browser.newPage();
    const loads = [];
    for (let tries = 0; tries < 5; tries++) {
      await tab.goto(url + path);
      loads.push(await tab.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"));
    }
    await tab.close();
    console.log(
      `${name}: first ${show(first)}, median ${show(usual)}, ${((await get(path)).length / 1000).toFixed(0)} kB; Chromium's load event at ${median(loads).toFixed(0)}`,
    );
    if (usual.wall >= TARGET) process.exitCode = 1;
  }

  const read = [];
  local.api.intercept = async (call, next) => {
    const { variables } = call.req.path === "/graphql" ? JSON.parse(await call.req.text()) : {};
    read.push(variables?.number ?? "listing");
    return next();
  };
  const version = await get("/version");
  const changed = Array.from({ length: CHANGED }, (_, index) => 100 + index);
  for (const number of changed) world.addComment("writer", number, "News.");
  while ((await get("/version")) === version) await sleep(200);
  await get("/version");
  const issues = [...new Set(read)].filter((what) => what !== "listing").sort();
  console.log(`After ${CHANGED} issues changed, the refresh read ${issues.length}, in ${read.length} calls.`);
  if (String(issues) !== String(changed)) process.exitCode = 1;
} finally {
  server.kill();
  await Promise.all([server, browser.close(), local.stop()]);
  rmSync(data, { recursive: true, force: true });
}
