import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect, vi } from "vitest";
import { commitFiles } from "../../src/local/participant.ts";
import { specBlock } from "../support/texts.ts";
import { test } from "./fixture.ts";

const FINDING = { id: "magic-number", severity: "blocker", place: "new.py:1", title: "Why 7?", detail: "" };

test("under `epm local`, Claude and Codex disagree, and Claude reconciles them", {
  timeout: 240_000,
}, async ({ rig }) => {
  const rulings = [{ id: FINDING.id, ruling: "dismissed", reason: "The plan says 7." }];
  rig.model.script.claude = [
    { answer: { summary: "Fine.", findings: [], verdict: "PASS" } },
    { answer: { rulings, summary: "", verdict: "PASS" } },
  ];
  rig.model.script.codex = [{ answer: { summary: "No.", findings: [FINDING], verdict: "FAIL" } }];
  const config = join(rig.folder, "epm.yml");
  writeFileSync(
    config,
    "roles: { code-review: claude, code-review-codex: codex, code-review-reconcile: claude }",
  );
  const args = [
    resolve("dist/cli.js"),
    "local",
    "--json",
    "--data",
    join(rig.folder, "data"),
    "--config",
    config,
  ];
  const server = execa("node", args, { env: rig.env, extendEnv: false, reject: false });
  try {
    const [line] = await once(createInterface({ input: server.stdout }), "line");
    const { api, repo, tokens, repoDir } = JSON.parse(line);
    const headers = { authorization: `token ${tokens.writer}` };
    const post = async (path, body) => {
      await fetch(`${api}/repos/${repo}/issues${path}`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      await fetch(`${api}/_local/idle`);
    };
    const conversation = async () => (await fetch(`${api}/${repo}/issues/1`, { headers })).text();
    await commitFiles(repoDir, "issue-1", "Add it", { "new.py": "SEEDS = 7\n" });
    await post("", { title: "Tidy up", body: specBlock({ ref: undefined }), labels: ["type:infra"] });
    for (const body of ["approve", "/ready"]) await post("/1/comments", { body });
    await vi.waitUntil(async () => /Status: `(testing|blocked)`/.test(await conversation()), {
      timeout: 200_000,
      interval: 500,
    });

    expect(await conversation()).toMatch(
      /dismissed `magic-number`[\s\S]*round 1 of 3 passed[\s\S]*\$0\.[1-9].* in 3 calls/,
    );
    expect(
      rig.model.requests
        .map(({ api, text }) => [api, text.includes("+SEEDS = 7"), text.includes("Why 7?")])
        .sort(),
    ).toEqual([
      ["claude", true, false],
      ["claude", true, true],
      ["codex", true, false],
    ]);
  } finally {
    server.kill();
    await server;
  }
});
