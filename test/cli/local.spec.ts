import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { commitFiles } from "../../src/local/participant.ts";
import { layOut } from "../../src/protocol/text/markdown.ts";
import { specBlock, WRITE_RESULT } from "../support/texts.ts";

let home = "";
let started = [];

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "epm-cli-"));
});

afterEach(async () => {
  for (const child of started) child.kill();
  await Promise.all(started);
  started = [];
  rmSync(home, { recursive: true, force: true });
});

function epm(...args) {
  const child = execa("node", [resolve("dist/cli.js"), ...args], {
    cwd: home,
    env: { HOME: home, TMPDIR: home },
    reject: false,
  });
  started.push(child);
  return child;
}

async function serveLocal(...args) {
  const child = epm("local", "--json", "--data", "data", ...args);
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  const ready = JSON.parse(line);
  const headers = { authorization: `token ${ready.tokens.writer}` };
  const call = async (path, body?) => {
    const init = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    const reply = await (await fetch(`${ready.api}/repos/${ready.repo}${path}`, init)).json();
    expect((await fetch(`${ready.api}/_local/idle`, { headers })).status).toBe(204);
    return reply;
  };
  const reaches = (status) =>
    vi.waitUntil(
      async () => (await call("/issues/1")).labels.some(({ name }) => name === `status:${status}`),
      { timeout: 60_000 },
    );
  return { ...ready, child: { kill: (signal) => child.kill(signal) && child }, headers, call, reaches };
}

test("--repo runs another repository's script from the feature branch that is checked out", async () => {
  const repo = join(home, "my project");
  mkdirSync(repo);
  await git(repo, "init", "-q", "-b", "main");
  await git(repo, "commit", "-q", "--allow-empty", "-m", "Start");
  const fit =
    "import json, os\njson.dump({'square': int(os.environ['EPM_CELL_N']) ** 2}, open(os.environ['EPM_OUTPUT_DIR'] + '/results.json', 'w'))";
  await commitFiles(repo, "feature/fit", "Add a script", { "fit.py": fit });

  const { call, reaches, api, headers } = await serveLocal("--repo", repo);
  await call("/issues", {
    title: "Squares",
    body: specBlock({ ref: "feature/fit", steps: { fit: "python3 fit.py" }, cells: { n: [12] } }),
  });
  for (const body of ["approve", "/ready", "/review pass"]) await call("/issues/1/comments", { body });
  await reaches("awaiting-promotion");
  expect(JSON.stringify(await call("/issues/1/comments"))).toContain("| 144 |");
  expect(await git(repo, "status", "--porcelain")).toBe("");

  const requests = await (await fetch(`${api}/_local/requests`, { headers })).json();
  expect(new Set(requests.map(({ actor }) => actor))).toEqual(new Set(["epm", "writer", "job"]));
});

test("the README's experiment runs as it is written, with nothing exported", async () => {
  const repo = join(home, "project");
  await git(home, "init", "-q", "-b", "main", repo);
  await git(repo, "commit", "-q", "--allow-empty", "-m", "Start");
  const train = `import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int)
parser.add_argument("--out")
given = parser.parse_args()
json.dump({"score": given.seed / 8}, open(given.out + "/results.json", "w"))`;
  await commitFiles(repo, "main", "Add a script", { "train.py": train });
  const shell = (script, env = {}) =>
    execa("bash", ["-ec", `epm() { node ${resolve("dist/cli.js")} "$@"; }\n${script}`], {
      ...{ cwd: repo, env: { PATH: process.env.PATH, HOME: home, ...env }, extendEnv: false, reject: false },
    });
  const server = await serveLocal("--repo", repo);
  const { content } = layOut(readFileSync("README.md", "utf8")).fences.find((one) =>
    one.content.startsWith("epm new"),
  );
  expect(await shell(content)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("3 of 3 cells finished"),
  });
  expect(readFileSync(join(repo, "outputs/seed=3/results.json"), "utf8")).toContain("0.375");

  const elsewhere = { GH_REPO: "some/other", GITHUB_API_URL: server.api };
  expect((await shell("epm status 1 --local", elsewhere)).stdout).toContain("awaiting-promotion");
  await server.child.kill("SIGKILL");
  expect((await shell("epm status 1 --local")).stderr).toContain("No epm local serves");
});

test("after a kill in mid-job, the data is there, the old step has stopped and the job runs again", async () => {
  const trace = join(home, "trace");
  appendFileSync(trace, "");
  const steps = {
    wait: `if [ ! -s ${trace} ]; then echo $$ > ${trace}; exec sleep 600; fi`,
    write: WRITE_RESULT,
  };
  const first = await serveLocal();
  await first.call("/issues", { title: "Survive", body: specBlock({ steps }) });
  await first.call("/issues/1/comments", { body: "approve" });
  await vi.waitUntil(() => readFileSync(trace, "utf8"), { timeout: 60_000 });
  expect((await epm("local", "--data", "data")).stderr).toContain("is using");
  await first.child.kill("SIGKILL");
  appendFileSync(join(home, "data/github.jsonl"), '["issues","1",{"cut sho');
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(trace, "utf8")), 0)).toThrow(), {
    timeout: 60_000,
  });

  const second = await serveLocal();
  expect(second.tokens).toEqual(first.tokens);
  await second.reaches("awaiting-promotion");
});

test("it needs a token, and refuses other hosts and origins", async () => {
  const { api, repo, headers } = await serveLocal();
  expect(new URL(api).hostname).toBe("127.0.0.1");
  const statusWith = async (sent, path = `/repos/${repo}/issues`) => {
    const [response] = await once(request(api + path, { headers: sent }).end(), "response");
    return response.resume().statusCode;
  };
  expect(await statusWith(headers)).toBe(200);
  expect(await statusWith({})).toBe(401);
  expect(await statusWith({ authorization: "Bearer a.b.c" })).toBe(401);
  expect(await statusWith({}, `/${repo}.git/info/refs?service=git-upload-pack`)).toBe(401);
  expect(await statusWith({ ...headers, host: "rebound.example" })).toBe(403);
  expect(await statusWith({ ...headers, origin: "https://site.example" })).toBe(403);
});

test.each([
  [["local", "--repo", "nowhere"], /does not exist/, 1],
  [["local", "--repo", "."], /git init/, 1],
  [["local", "--config", "absent.yml"], /not a file/, 1],
  [["local", "--port", "many"], /0 to 65535/, 2],
])("%j fails and says why", async (args, message, exitCode) => {
  expect(await epm(...args)).toMatchObject({ exitCode, stderr: expect.stringMatching(message) });
});

test("the demo plays to the end, and prints numbers that are in its store", async () => {
  const { exitCode, stdout } = await epm("demo");
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(
    /scripted[\s\S]*Put back[\s\S]*round 3 of 3 failed[\s\S]*status:blocked[\s\S]*override-round-4[\s\S]*verification: PASS[\s\S]*status:done-experiment[\s\S]*LOW confidence[\s\S]*figure\.svg/,
  );
  const folder = `${/Matched by size and hash in the folder (.+?): /.exec(stdout)[1]}/local/example/issue-1`;
  const { accuracy } = JSON.parse(
    readFileSync(join(folder, /`(\S+results\.json)` \| \d/.exec(stdout)[1]), "utf8"),
  );
  expect(stdout).toContain(`| ${accuracy} |`);
});
