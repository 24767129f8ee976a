// Serves 2,000 issues with the built `epm dashboard`, and times its pages and a refresh.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { systemClock } from "../../src/github/clock.ts";
import { FAILING_ATTEMPTS, ISSUE, PASSING_ATTEMPT } from "../../src/local/demo/script.ts";
import { commitFiles, Participant, runsEnded } from "../../src/local/participant.ts";
import { startLocal } from "../../src/local/start.ts";
import { pack, unpack } from "../../src/protocol/packed.ts";
import { launchChromium } from "../browser/launch.ts";

const [ISSUES, EVENTS, CHANGED, TARGET] = [2_000, 500, 3, 300];
const WEEK = 7 * 86_400_000;

const data = mkdtempSync(join(tmpdir(), "epm-bench-"));
const config = join(data, "epm.yml");
writeFileSync(config, `stores: { disk: { directory: ${join(data, "store")} } }`);
// The issues are spread over the past, and the bot's sweep is kept off them.
let back = 20 * WEEK;
const clock = {
  ...systemClock,
  now: () => Date.now() - back,
  after: (time, act) => (time < 60_000 ? systemClock.after(time, act) : () => {}),
};
const local = await startLocal({ data, config, clock });
const { world } = local;

/** One experiment that the bot really takes from filing to promotion. */
async function playExperiment() {
  const writer = new Participant(local, "writer");
  await writer.file("The original", ISSUE, ["type:experiment"]);
  await writer.comment(1, "approve");
  for (const { commit, review } of [...FAILING_ATTEMPTS, PASSING_ATTEMPT]) {
    if (review === PASSING_ATTEMPT.review) await writer.comment(1, "override-round-4");
    await commitFiles(local.repoFolder, "issue-1", commit, {});
    for (const said of ["/ready", review]) await writer.comment(1, said);
  }
  await runsEnded(local, 1);
  await writer.comment(1, "promote");
  local.webhooks.route = () => {};
  return world.timeline(1);
}

/** A new issue with these rows, whose records and links are renumbered to fit it. */
function copy(rows) {
  const { number } = world.openIssue(
    "writer",
    `Does a network of width ${world.issues.all().length} separate two spirals?`,
    ISSUE,
    [],
  );
  const ids = new Map();
  const renumber = (text) =>
    text.replace(/\d{13}/g, (id) => ids.get(id) ?? id).replaceAll("/issues/1#", `/issues/${number}#`);
  for (const row of rows) {
    if (row.type !== "commented") world.setLabel(row.actor, number, row.label, row.type === "labeled");
    else {
      const body = renumber(row.body).replace(/(?<=^<!-- epm-record 1 )\S+/m, (packed) => {
        const record = JSON.parse(renumber(JSON.stringify(unpack(packed))));
        const jobs = record.state.jobs.map((job) => ({
          ...job,
          claim: job.claim && { ...job.claim, at: world.now() },
        }));
        return pack({ ...record, state: { ...record.state, issue: number, jobs } });
      });
      ids.set(String(row.id), String(world.addComment(row.actor, number, body).id));
    }
  }
  return number;
}

function review(index) {
  const findings = [1, 2, 3, 4, 5, 6, 7, 8].map(
    (n) =>
      `- **major** \`f-${index}-${n}\` at \`train.py:${n}\`: ${"The loss is averaged over *padded* tokens, see #12. ".repeat(5)}`,
  );
  const rows = [1, 2, 3, 4, 5, 6].map(
    (seed) => `| ${seed} | 0.${index} | [log](https://example.com/${seed}) |`,
  );
  return `<!-- epm:code-review v${index} -->\n## Review ${index}\n\n**Verdict:** FAIL\n\n${findings.join("\n")}\n\n| Seed | Loss | Log |\n|---|---|---|\n${rows.join("\n")}`;
}

const rows = await playExperiment();
const long = copy(rows);
while (world.comments(long).length <= EVENTS)
  world.addComment("writer", long, review(world.comments(long).length));
// Half are finished, and the others stop somewhere on the way.
for (let index = 2; index < ISSUES; index++) {
  back = 20 * WEEK * (1 - index / ISSUES);
  copy(index % 2 ? rows : rows.slice(0, 6 + ((index / 2) % (rows.length - 6))));
}
back = 0;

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
