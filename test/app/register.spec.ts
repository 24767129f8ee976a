import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { execa } from "execa";
import { load } from "js-yaml";
import { expect, onTestFinished } from "vitest";
import { closeServer, listenOn } from "../../src/app/http.ts";
import { manifestFor } from "../../src/app/registration.ts";
import { readSettings } from "../../src/app/settings.ts";
import { register } from "../../src/cli/subcommands/register.ts";
import { Tenant } from "../support/tenant.ts";
import { test, until } from "../support/tenants.ts";

const ADDRESS = "https://epm.example.org";
const { default_permissions: LEAST, default_events: EVENTS } = load(readFileSync("app.yml", "utf8"));

function scratchFile() {
  const folder = mkdtempSync(join(tmpdir(), "epm-register-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, ".env");
}

test("registering leaves a private file from which the App starts", async ({ github }) => {
  const app = { id: 1, slug: "lab-epm", html_url: "https://github.com/apps/lab-epm", pem: github.privateKey };
  const conversions = createServer((request, response) => {
    const isKnown = request.method === "POST" && request.url === "/app-manifests/good/conversions";
    response.writeHead(isKnown ? 201 : 404, { "content-type": "application/json" });
    response.end(
      JSON.stringify(isKnown ? { ...app, webhook_secret: Tenant.SECRET } : { message: "Not Found" }),
    );
  });
  const apiUrl = await listenOn(conversions, "127.0.0.1", 0);
  onTestFinished(() => closeServer(conversions));
  const out = scratchFile();
  writeFileSync(out, "LOG_LEVEL=debug");
  const options = ["--org", "lab", "--api-url", apiUrl, "--out", out];
  const registering = execa("node", ["dist/cli.js", "register", `${ADDRESS}/`, ...options], { all: true });
  onTestFinished(() => void registering.kill());

  const [link] = /http\S+/.exec(String(await once(registering.stdout, "data")));
  const page = await (await fetch(link)).text();
  const form = new URL(/action="(.*?)"/.exec(page)[1]);
  const manifest = JSON.parse(/value="(.*?)"/s.exec(page)[1].replaceAll("&quot;", '"'));
  expect(form.href).toContain(`${apiUrl}/organizations/lab/settings/apps/new?state=`);
  expect(manifest).toMatchObject({
    name: "lab-epm",
    public: false,
    default_events: EVENTS,
    hook_attributes: { url: `${ADDRESS}/api/github/webhooks` },
  });
  expect(manifest.default_permissions).toEqual(LEAST);
  const back = async (query) => (await fetch(manifest.redirect_url + query, { redirect: "manual" })).status;
  expect([
    await back("?state=other&code=good"),
    await back(`${form.search}&code=stale`),
    await back(`${form.search}&code=good`),
  ]).toEqual([403, 502, 302]);
  const { all: printed } = await registering;

  expect(printed).toContain(`app_url: ${ADDRESS}`);
  expect(printed).not.toContain(Tenant.SECRET);
  expect(statSync(out).mode & 0o777).toBe(0o600);
  const { appId, privateKey, webhookSecret, logLevel } = readSettings(parseEnv(readFileSync(out, "utf8")));
  expect(logLevel).toBe("debug");
  await github.app({ appId, privateKey, webhookSecret });
  const number = github.ours.file();
  await until(() => github.ours.status(number) === "plan-pending");
  await expect(register(ADDRESS, { apiUrl, out })).rejects.toThrow("already holds");
});

test("a permission beyond app.yml has to be asked for", async () => {
  const { default_permissions } = manifestFor({ url: ADDRESS, board: true, figures: true }, "");
  expect(default_permissions).toEqual({ ...LEAST, organization_projects: "write", contents: "write" });
  await expect(register("http://epm.example.org", { out: scratchFile() })).rejects.toThrow("https");
  await expect(register(ADDRESS, { board: true, out: scratchFile() })).rejects.toThrow("--org");
});
