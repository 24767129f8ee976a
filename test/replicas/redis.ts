import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { Redis } from "ioredis";
import { closeServer, listenOn } from "../../src/app/http.ts";
import { test as base, until } from "../support/tenants.ts";

export const LEASE_SECONDS = 3;

/** A `redis-server` of the test's own, on loopback. It keeps only what `SAVE` tells it to. */
export class RedisServer {
  url = "";
  private readonly folder = mkdtempSync(join(tmpdir(), "epm-redis-"));
  private child;

  async start() {
    if (!this.url) {
      const probe = createServer();
      this.url = (await listenOn(probe, "127.0.0.1", 0)).replace("http", "redis");
      await closeServer(probe);
    }
    const settings = [
      "--bind",
      "127.0.0.1",
      "--port",
      new URL(this.url).port,
      "--dir",
      this.folder,
      "--save",
      "",
    ];
    this.child = execa("redis-server", settings, { reject: false, all: true });
    let printed = "";
    let ended = null;
    this.child.stdout.on("data", (text) => {
      printed += text;
    });
    void this.child.then((result) => {
      ended = result;
    });
    await until(() => ended || printed.includes("Ready to accept connections"));
    if (ended)
      throw new Error(
        `These tests need redis-server 6.2 or newer on PATH, from Debian or conda-forge. ${ended.shortMessage}\n${printed}`,
      );
  }

  async command(name, ...parts) {
    const client = new Redis(this.url);
    return client.call(name, ...parts).finally(() => client.disconnect());
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.child;
  }

  async remove() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** For an App in the test's process. */
  get options() {
    return { redis: { url: this.url, leaseSeconds: LEASE_SECONDS } };
  }

  /** For `epm serve`. */
  get variables() {
    return { REDIS_URL: this.url, EPM_LEASE_SECONDS: String(LEASE_SECONDS) };
  }
}

export const test = base.extend<{ redis: RedisServer }>({
  redis: async ({ github }, use) => {
    const redis = new RedisServer();
    await redis.start();
    // It goes after the Apps, and before GitHub.
    const closeGitHub = github.undo[0];
    github.undo[0] = () => redis.remove().then(closeGitHub);
    await use(redis);
  },
});
