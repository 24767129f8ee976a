import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { load } from "js-yaml";
import { expect } from "vitest";
import { appShape } from "../../src/local/github/shapes.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

function serve(lab, env) {
  const settings = { PATH: process.env.PATH, GITHUB_API_URL: lab.world.origin, PORT: "0", ...env };
  return execa("node", [resolve("dist/cli.js"), "serve"], {
    cwd: lab.folder,
    env: settings,
    extendEnv: false,
    reject: false,
  });
}

test("epm serve takes signed webhooks, paces its writes, and stops cleanly", async ({ onDisk }) => {
  writeFileSync(join(onDisk.folder, "key.pem"), onDisk.local.appOptions.privateKey);
  writeFileSync(
    join(onDisk.folder, ".env"),
    `APP_ID=1\nPRIVATE_KEY_PATH=key.pem\nWEBHOOK_SECRET=${onDisk.local.webhooks.secret}\n`,
  );
  const child = serve(onDisk, {});
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      onDisk.local.webhooks.url = /http:[^"]+/.exec(line)[0];
      break;
    }
    const issue = await onDisk.file(specBlock());
    await issue.until(() => issue.status === "plan-pending");
    expect(issue.comments.at(-1).createdAt - issue.comments[0].createdAt).toBeGreaterThanOrEqual(1_000);
  } finally {
    child.kill();
  }
  expect((await child).exitCode).toBe(0);
});

test("it refuses to start without its settings, or with the default secret", async ({ onDisk }) => {
  const { exitCode, stderr } = await serve(onDisk, { WEBHOOK_SECRET: "development" });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/APP_ID: [\s\S]*WEBHOOK_SECRET: [\s\S]*PRIVATE_KEY_PATH: /);
});

test("the local App has what app.yml asks for", ({ onDisk }) => {
  const manifest = load(readFileSync("app.yml", "utf8"));
  expect(appShape(onDisk.world)).toMatchObject({
    events: manifest.default_events,
    permissions: manifest.default_permissions,
  });
});
