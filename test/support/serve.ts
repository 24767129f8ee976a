import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { Tenant } from "./tenant.ts";
import { until } from "./tenants.ts";

/** The built `epm serve`, as a process of its own. Every line that it prints must be JSON. */
export async function serve(github, variables = {}) {
  const child = execa("node", [resolve("dist/cli.js"), "serve"], {
    cwd: tmpdir(),
    env: {
      ...{ PATH: process.env.PATH, GITHUB_API_URL: github.origin, PORT: "0", APP_ID: "1" },
      ...{ PRIVATE_KEY: github.privateKey, WEBHOOK_SECRET: Tenant.SECRET, ...variables },
    },
    extendEnv: false,
    reject: false,
    forceKillAfterDelay: false,
  });
  github.undo.push(() => child.kill("SIGKILL") && child);
  const log = [];
  createInterface({ input: child.stdout }).on("line", (line) => log.push(JSON.parse(line)));
  await until(() => child.exitCode !== null || log.some(({ msg }) => msg.startsWith("Listening")));
  if (child.exitCode !== null) throw new Error((await child).stderr);
  const webhookUrl = /http:\S+/.exec(log.find(({ msg }) => msg.startsWith("Listening")).msg)[0];
  return { child, log, webhookUrl, url: new URL(webhookUrl).origin };
}

/** The value of one series, such as `epm_reconciles_total{outcome="done"}`. */
export async function metric({ url }, series) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0);
}

/** An issue that waits for approval. An App without pacing takes it there, and stops. */
export async function planned(github) {
  const unpaced = await github.app();
  const number = github.ours.file();
  await until(() => github.ours.status(number) === "plan-pending");
  await unpaced.stop();
  return number;
}
