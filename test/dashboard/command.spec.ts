import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect } from "vitest";
import { epm, variablesOf } from "../support/cli.ts";
import { test } from "../support/lab.ts";
import { marker } from "../support/texts.ts";
import { readPage, Visitor } from "./visitor.ts";

test("epm dashboard owner/repo posts as the token's user", async ({ onDisk }) => {
  const issue = await onDisk.file();
  const env = { ...variablesOf(onDisk), GH_REPO: "" };
  const server = execa("node", [resolve("dist/cli.js"), "dashboard", onDisk.world.fullName, "--json"], {
    env,
    extendEnv: false,
    reject: false,
  });
  try {
    const { url, user } = JSON.parse((await once(createInterface({ input: server.stdout }), "line"))[0]);
    expect([new URL(url).hostname, user]).toEqual(["127.0.0.1", "writer"]);
    const page = await new Visitor(url).open("/tasks/1");
    expect(page.texts("#person")).toEqual([]);
    expect((await page.send({ say: "approve", as: "maintainer" })).status).toBe(422);
    await page.send({ say: "approve" });
    await onDisk.local.idle();
    expect(issue.card).toContain("approved by writer");
  } finally {
    server.kill();
    expect((await server).exitCode).toBe(0);
  }
});

test("--out writes a site, and replaces or removes only its own files", async ({ onDisk }) => {
  const commit = await onDisk.push("figures", { "a.svg": "<svg><script/></svg>" });
  const figure = (name) =>
    `![${name}](${onDisk.world.origin}/${onDisk.world.fullName}/blob/${commit}/${name})`;
  const issue = await onDisk.approve();
  await issue.comment(`${figure("a.svg")} ${figure("absent.png")}`);
  const out = onDisk.path("site");
  const read = (name) => readFileSync(`${out}/${name}`, "utf8");
  mkdirSync(out);
  writeFileSync(`${out}/notes.html`, "mine");

  expect(await epm(onDisk, ["dashboard", "--out", out])).toMatchObject({
    exitCode: 0,
    text: expect.stringContaining("absent.png"),
  });
  const [copy] = readdirSync(`${out}/figures`);
  expect(read(`figures/${copy}`)).not.toContain("<script");
  expect(read("task-1.html").match(/<img src="[^"]*"/g)).toEqual([`<img src="figures/${copy}"`]);
  expect(read("task-1.html")).not.toMatch(/<form|ghp_|(?:href|src)="\//);

  // What `gh issue view --json` gives: with each comment's URL, an issue's records can be read.
  const url = `https://github.com/lab/work/issues/1`;
  const comments = issue.comments.map(({ id, actor, body }) => ({
    body,
    author: { login: actor.replace("[bot]", "") },
    url: `${url}#issuecomment-${id}`,
  }));
  writeFileSync(onDisk.path("1.json"), JSON.stringify({ number: 1, title: "Exported", url, comments }));
  writeFileSync(
    onDisk.path("7.json"),
    JSON.stringify({ number: 7, comments: [{ body: marker("plan", "2 GPU-hours") }] }),
  );
  const files = [onDisk.path("1.json"), onDisk.path("7.json")];
  expect((await epm(onDisk, ["dashboard", "--out", out, ...files], { env: { GH_TOKEN: "" } })).exitCode).toBe(
    0,
  );
  expect(readPage(read("task-1.html")).text("#next")).toMatch(/^Under way.*a runner labelled/);
  expect(readPage(read("index.html")).text("#w7")).toContain("comments approve.");
  expect([read("notes.html"), readdirSync(`${out}/figures`)]).toEqual(["mine", []]);

  const other = onDisk.path("other");
  mkdirSync(other);
  writeFileSync(`${other}/index.html`, "mine");
  writeFileSync(onDisk.path("bad.json"), "{");
  writeFileSync(onDisk.path("half.json"), JSON.stringify({ number: 1.5, comments: [] }));
  for (const [args, exitCode, message] of [
    [["--out", other, files[0]], 1, /index\.html is in the way/],
    [
      ["--out", onDisk.path("new"), files[0], onDisk.path("bad.json"), "data/absent.json", files[0]],
      1,
      /bad\.json: This is not JSON.*\n.*no such file.*\n.*Issue 1 is in/,
    ],
    [["--out", onDisk.path("new"), onDisk.path("half.json")], 1, /1\.5 is not an issue's number/],
    [["--out", `${files[0]}/site`, files[0]], 1, /1\.json is not a folder/],
    [["lab/work", files[0]], 2, /not both/],
    [["lab/absent"], 1, /no repository lab\/absent/],
  ])
    expect(await epm(onDisk, ["dashboard", ...args])).toMatchObject({
      exitCode,
      text: expect.stringMatching(message),
    });
  expect([readdirSync(other), existsSync(onDisk.path("new"))]).toEqual([["index.html"], false]);
});
