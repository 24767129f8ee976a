// Times the results of 10,000 cells in Chromium, served by the built `epm dashboard` and as a static site.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { commitFiles, Participant } from "../../src/local/participant.ts";
import { startLocal } from "../../src/local/start.ts";
import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { hideResults } from "../../src/protocol/results/run-results.ts";
import { encodeTable, hashOfTable } from "../../src/protocol/results/table.ts";
import { markerResults } from "../../src/protocol/results/write-results.ts";
import { launchChromium } from "../browser/launch.ts";
import { specBlock, tableOf } from "../support/texts.ts";

const TARGET = 1_000;
const range = (length, make = (at) => at) => Array.from({ length }, (_, at) => make(at));
const GRID = {
  method: range(4, (at) => `method-${at}`),
  lr: range(25, (at) => (1e-5 * 1.5 ** at).toPrecision(3)),
  width: range(20, (at) => String(32 * (at + 1))),
  seed: range(5, String),
};

/** A finished run, whose job is played. Its curves have the million points that a run may gather. */
async function playRun(local, metricCount) {
  const settings = Object.entries(GRID).reduce(
    (cells, [name, values]) => cells.flatMap((cell) => values.map((value) => ({ ...cell, [name]: value }))),
    [{}],
  );
  const rows = settings.map((parameters, cell) => ({
    parameters,
    metrics: Object.fromEntries(range(metricCount, (at) => [`m${at}`, Math.sin(cell * cell + at)])),
  }));
  const plain = tableOf(rows);
  const cells = plain.cells.map(({ name }, cell) => {
    const points = range(100, (step) => [
      step,
      Number((Math.exp(-step / 30) + Math.sin(cell + step) / 50).toFixed(6)),
    ]);
    return { name, leftOut: 0, curves: { loss: { axis: "step", count: 100, points } } };
  });
  const curves = JSON.stringify({ format: 1, cells });
  const comparison = compareCells(plain.cells, {
    metric: "m0",
    goal: "max",
    baseline: { method: "method-0" },
  });
  const table = {
    ...plain,
    comparison: { ...comparison, stage: null },
    curves: { sha256: hashOfTable(curves), overlay: null },
  };
  const text = encodeTable(table);
  const commit = await commitFiles(local.repoFolder, "epm-results", "Add results", {
    "run/table.json": text,
    "run/curves.json": curves,
  });
  const published = { commit, results: "run/results.json", figures: [] };
  const hidden = markerResults(
    { commit, gpuHours: { job: 1, used: 1, approved: 1 }, inputs: [], published },
    table,
    text,
  );

  // The work above can outlast an idle connection, and the client must see it close before it is used.
  await sleep(500);
  const writer = new Participant(local, "writer");
  await writer.comment(
    await writer.file("A large sweep", specBlock({ cells: GRID }), ["type:experiment"]),
    "approve",
  );
  const [run] = local.world.runs.all();
  for (const [kind, attributes, body] of [
    ["launch", "", ""],
    ["results", "gpu_hours=1", hideResults(hidden)],
    ["upload-verification", "verdict=PASS", ""],
  ])
    local.world.addComment(
      "github-actions[bot]",
      1,
      `<!-- epm:${kind} v1 job=${run.inputs.job} run=${run.id} ${attributes} -->\n${body}`,
    );
  local.world.updateRun(run, "success");
  await local.idle();
}

/** In ms of the page's own clock: from asking for it until its table has rows, and then for each thing done to it. */
async function timeVisit(browser, url) {
  const page = await browser.newPage();
  await page.goto(url, { waitUntil: "commit" });
  const waiting = `
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const until = async (selector) => {
      while (!document.querySelector(selector)) {
        if (performance.now() > 60000) throw new Error("Never shown: " + selector + " " + document.body.innerText.slice(0, 1500));
        await painted();
      }
      await painted();
    };`;
  const table = await page.evaluate(
    `(async () => { ${waiting} await until(".cells tbody tr"); return performance.now(); })()`,
  );
  const processor = await processorTimeOf(page);
  const times = await page.evaluate(`(async () => { ${waiting}
    const timed = async (act, selector) => { const start = performance.now(); act(); await until(selector); return performance.now() - start; };
    const filter = document.querySelector(".explorer [type=search]");
    return {
      sort: await timed(() => document.querySelector(".cells thead button").click(), "[aria-sort]"),
      filter: await timed(() => { filter.value = "m1>-0.9"; filter.dispatchEvent(new Event("input")); }, ".range"),
      curves: await until("#results-curves .plot").then(() => timed(() => document.querySelector("#results-curves").scrollIntoView(), "#results-curves svg")).then(() => performance.now()),
      plots: await timed(() => document.querySelector("#results-sweep").scrollIntoView(), "#results-sweep figure:last-child svg"),
    };
  })()`);
  await page.close();
  return { table, processor, ...times };
}

/** Of the page's whole process so far, which a busy machine changes little. */
async function processorTimeOf(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const { metrics } = await session.send("Performance.getMetrics");
  return 1000 * metrics.find(({ name }) => name === "ProcessTime").value;
}

const show = (times) =>
  Object.entries(times)
    .map(([what, time]) => `${what} ${time.toFixed(0)}`)
    .join(", ");

async function timeVisits(browser, name, url) {
  const visits = [];
  for (let tries = 0; tries < 6; tries++) visits.push(await timeVisit(browser, url));
  const [first, ...later] = visits;
  const usual = Object.fromEntries(
    Object.keys(first).map((what) => [what, later.map((one) => one[what]).sort((a, b) => a - b)[2]]),
  );
  console.log(`${name}\n  first: ${show(first)}\n  median: ${show(usual)}`);
  if (usual.table >= TARGET) process.exitCode = 1;
}

const browser = await launchChromium();
console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}. Times are in ms.`,
);
for (const metricCount of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 100]) {
  const data = mkdtempSync(join(tmpdir(), "epm-bench-"));
  const config = join(data, "epm.yml");
  writeFileSync(
    config,
    `stores: { disk: { directory: ${join(data, "store")} } }\nroles: { interpretation: off }`,
  );
  const local = await startLocal({ data, config, runner: false });
  const { origin, tokens, fullName } = local.world;
  const env = { GITHUB_API_URL: origin, GH_TOKEN: tokens.maintainer, GH_ENTERPRISE_TOKEN: "" };
  const epm = (...args) =>
    execa("node", ["dist/cli.js", "dashboard", fullName, "--json", ...args], { env, reject: false });
  await playRun(local, metricCount);
  const server = epm();
  try {
    const { url } = JSON.parse((await once(createInterface({ input: server.stdout }), "line"))[0]);
    while (!(await (await fetch(`${url}/version`)).text()).endsWith("-0")) await sleep(200);
    await timeVisits(browser, `10,000 cells of ${metricCount} metrics, served`, `${url}/tasks/1`);
    const start = performance.now();
    const { files } = JSON.parse((await epm("--out", join(data, "site"))).stdout);
    const written = `${files} files in ${((performance.now() - start) / 1000).toFixed(0)} s`;
    await timeVisits(
      browser,
      `The same as a static site, ${written}`,
      pathToFileURL(join(data, "site/task-1.html")).href,
    );
  } finally {
    server.kill();
    await Promise.all([server, local.stop()]);
    rmSync(data, { recursive: true, force: true });
  }
}
await browser.close();
