import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { dump } from "js-yaml";
import { test as base, expect, vi } from "vitest";
import { createLog } from "../../src/app/log.ts";
import { systemClock } from "../../src/github/clock.ts";
import { APP, JOB_LOGIN } from "../../src/local/github/rows.ts";
import { commitFiles } from "../../src/local/participant.ts";
import { type Local, startLocal } from "../../src/local/start.ts";
import { copyExample, openCachedGit } from "./example-repository.ts";
import { LabIssue } from "./lab-issue.ts";
import { MemoryRepository } from "./memory-repository.ts";
import { specBlock } from "./texts.ts";

/** The scenarios run once for each host. */
export const HOST = process.env.EPM_TEST_HOST ?? "app";
export const BOT = HOST === "app" ? APP.login : JOB_LOGIN;

/** A whole `epm local`, in this process, with verbs for scenarios. */
export class Lab {
  local!: Local;
  readonly folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  readonly configFile = join(this.folder, "epm.yml");
  readonly store = join(this.folder, "store");
  /** What the App logged. A test that ends with any fails, unless it has taken them. */
  readonly errors: string[] = [];
  hasEngineWorkflow = HOST === "actions";
  private skew = 0;
  private readonly clock = {
    now: () => Date.now() + this.skew,
    sleep: async (milliseconds) => {
      this.skew += milliseconds;
      await sleep(1);
    },
    // Scenarios sweep by hand, so that no timer makes their call counts vary.
    after: (milliseconds, callback) =>
      milliseconds < 60_000 ? systemClock.after(milliseconds, callback) : () => {},
  };

  private readonly memory: MemoryRepository | null;

  constructor(
    public runner: boolean,
    isOnDisk = runner,
  ) {
    this.configure({});
    this.memory = isOnDisk ? null : new MemoryRepository(this.configFile);
    if (isOnDisk) copyExample(join(this.folder, "data", "example"));
  }

  async start() {
    const write = (line, _, done) => done(void this.errors.push(String(line)));
    const log = createLog("error", new Writable({ write }));
    const { clock, runner } = this;
    this.local = await startLocal({
      data: join(this.folder, "data"),
      config: this.configFile,
      clock,
      log,
      runner,
      engineWorkflow: this.hasEngineWorkflow,
      ...(this.memory ? { repo: "example", openGit: async () => this.memory } : { openGit: openCachedGit }),
    });
    await this.local.idle();
  }

  /** Stops everything, does `meanwhile` to the stopped GitHub, and starts with no memory. */
  async restart(meanwhile = () => {}) {
    await this.local.stop();
    meanwhile();
    await this.start();
  }

  get world() {
    return this.local.world;
  }

  configure(config) {
    // A scripted job has no numbers to write up, unless its test gives it some.
    const roles = { ...(!this.runner && { interpretation: "off" }), ...config.roles };
    const text =
      typeof config === "string"
        ? `${config}${HOST === "app" ? "" : "\nhost: actions\n"}`
        : dump({ host: HOST, stores: { disk: { directory: this.store } }, ...config, roles });
    writeFileSync(this.configFile, text);
  }

  /** `as` is a person, `job`, or another bot's login. */
  async call(as, method, path, body?) {
    const login = as === "job" ? JOB_LOGIN : as;
    const token = this.world.tokens[as] ?? this.local.credentials.issue(login, 60_000);
    const url = `${this.world.origin}/repos/${this.world.fullName}${path}`;
    const response = await fetch(url, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    if (as === "job") this.wake(/issues\/(\d+)/.exec(path)?.[1]);
    await this.local.idle();
    return text ? JSON.parse(text) : null;
  }

  /** As a job does when it ends. A scripted one does it after each thing that it says. */
  wake(issue) {
    this.local.engineWorkflow.trigger("workflow_dispatch", { inputs: { issue } });
  }

  async file(body = specBlock(), { by = "writer", labels = ["type:experiment"] } = {}) {
    const { number } = await this.call(by, "POST", "/issues", { title: "An experiment", body, labels });
    return new LabIssue(this, number);
  }

  /** An experiment on `main`, approved. */
  async approve(spec = {}, options = {}) {
    const issue = await this.file(specBlock(spec), options);
    await issue.comment("approve");
    return issue;
  }

  async run(spec = {}) {
    const issue = await this.approve(spec);
    await issue.runsEnded();
    return issue;
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name) {
    writeFileSync(this.path(name), "");
  }

  /** What steps have appended to `path(name)`. */
  lines(name) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8").split("\n").slice(0, -1) : [];
  }

  /** An experiment whose code is new, taken as far as `status`. */
  async issueAt(status, spec = {}) {
    const issue = await this.file(specBlock({ ref: undefined, ...spec }));
    const moves = [
      () => issue.comment("approve"),
      () => issue.submit(),
      () => issue.comment("/review pass"),
      () => issue.runsEnded(),
    ];
    for (const move of moves) if (issue.status !== status) await move();
    expect(issue.status).toBe(status);
    return issue;
  }

  /** An issue that the bot opened. */
  issue(number) {
    return new LabIssue(this, number);
  }

  push(branch, files = { "change.txt": randomUUID() }) {
    return (
      this.memory?.push(branch, files) ??
      commitFiles(this.local.repoFolder, branch, "Change something", files)
    );
  }

  setRole(person, permission) {
    return this.call("maintainer", "PUT", `/collaborators/${person}`, { permission });
  }

  pass(minutes) {
    this.skew += minutes * 60_000;
  }

  async sweep(afterMinutes = 1) {
    this.pass(afterMinutes);
    this.local.engineWorkflow.trigger("schedule");
    await this.local.app.sweep();
    await this.local.idle();
  }

  /** The webhooks that `action` causes are held back, and returned. */
  async withoutWebhooks(action) {
    const { webhooks } = this.local;
    const { route } = webhooks;
    const held = [];
    webhooks.route = (webhook) => void held.push(webhook);
    await action();
    webhooks.route = route;
    return held;
  }

  async deliver(...webhooks) {
    for (const webhook of webhooks) expect(await this.local.webhooks.send(webhook)).toBe(200);
    await this.local.idle();
  }

  async callsDuring(action) {
    const { requests } = this.local.api;
    const before = requests.length;
    await action();
    const calls = requests.slice(before).filter(({ actor }) => actor === (HOST === "app" ? "epm" : "job"));
    return {
      calls,
      writes: calls.filter(
        ({ method, path }) => method !== "GET" && !/\/(graphql|access_tokens)$/.test(path),
      ),
    };
  }

  filesUnder(folder) {
    return readdirSync(folder, { recursive: true }).map((path) => join(folder, String(path)));
  }
}

function labFixture(runner, isOnDisk) {
  // biome-ignore lint/correctness/noEmptyPattern: Vitest finds a fixture's dependencies by this pattern.
  return async ({}, use) => {
    const lab = new Lab(runner, isOnDisk);
    // The machine's own GPUs, if it has any, are no business of a test's.
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "none");
    await lab.start();
    await use(lab);
    vi.unstubAllEnvs();
    await lab.local.stop();
    // A claim that no job follows leaves its reporter writing here, until the folder is gone.
    await vi.waitFor(() => rmSync(lab.folder, { recursive: true, force: true }), 10_000);
    expect(lab.errors).toEqual([]);
  };
}

/**
 * In `lab`, jobs really run. In `parked`, runs stay queued and the test plays the job's part. `onDisk` is
 * `parked` with a real git repository.
 */
export const test = base.extend<{ lab: Lab; parked: Lab; onDisk: Lab }>({
  lab: labFixture(true, true),
  parked: labFixture(false, false),
  onDisk: labFixture(false, true),
});
