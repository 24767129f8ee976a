import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Writable } from "node:stream";
import { execa } from "execa";
import { expect, vi } from "vitest";
import { createLog } from "../../../src/app/log.ts";
import { git } from "../../../src/local/git-folder.ts";
import { commitFiles, Participant } from "../../../src/local/participant.ts";
import { startLocal } from "../../../src/local/start.ts";
import { decodeRecord } from "../../../src/pipeline/history/record.ts";
import { labelledStatus } from "../../../src/protocol/names.ts";
import { specBlock } from "../../support/texts.ts";
import { CommitRunner } from "./commit-runner.ts";

// A version of epm is the folder of its built checkout.
export const TODAY = resolve(".");

/**
 * Builds release 0.1.0 with today's libraries. Its source is kept here, since a checkout may have no history. That is
 * `git archive 47421d5` of what it builds from and ships, without its tests.
 */
export async function buildRelease() {
  const cwd = mkdtempSync(join(tmpdir(), "epm-0.1.0-"));
  await execa("tar", ["-xzf", join(import.meta.dirname, "epm-0.1.0.tar.gz")], { cwd });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
  await execa("node", ["--import", "tsx", "scripts/build.ts"], { cwd });
  return cwd;
}

/** A repository on today's fake GitHub, whose files and whose bot can each be of either version. */
export class Installation {
  readonly folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  readonly repo = join(this.folder, "lab");
  readonly errors = [];
  local;
  runner;
  private stopBot;

  constructor(readonly host) {}

  async start(secrets) {
    mkdirSync(this.repo);
    await git(this.repo, "init", "--quiet", "-b", "main");
    await git(this.repo, "commit", "--quiet", "--allow-empty", "-m", "Start");
    const write = (line, _, done) => done(void this.errors.push(String(line)));
    const log = createLog("error", new Writable({ write }));
    const data = join(this.folder, "data");
    this.local = await startLocal({ repo: this.repo, data, log, runner: false, engineWorkflow: false });
    this.local.webhooks.url = null;
    await this.local.app.stop();
    // An App has only what 0.1.0 asked for unbidden.
    this.local.world.appGrants.clear();
    this.runner = new CommitRunner(this.local, this.folder, secrets);
  }

  async remove() {
    this.finishTraining();
    await this.stopBot?.();
    await this.runner.idle();
    await this.local.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 20 });
  }

  /** The bot runs from its source, where its writes need not be a second apart. */
  async runBot(version) {
    await this.stopBot?.();
    const { appOptions, webhooks, world, credentials } = this.local;
    if (this.host === "app") {
      const app = await (await import(join(version, "src/app/server.ts"))).startApp(appOptions);
      webhooks.url = app.webhookUrl;
      this.stopBot = () => app.drain();
    } else {
      const { EngineWorkflow } = await import(join(version, "src/local/engine-workflow.ts"));
      const engine = new EngineWorkflow(world, credentials, appOptions.log, async () => true);
      webhooks.onDelivery = (webhook) => engine.hear(webhook);
      this.stopBot = () => engine.stop();
    }
  }

  async epm(version, ...args) {
    const { origin, fullName, tokens } = this.local.world;
    const { PATH } = process.env;
    const env = {
      PATH,
      HOME: this.folder,
      GITHUB_API_URL: origin,
      GH_REPO: fullName,
      GH_TOKEN: tokens.writer,
    };
    const options = { cwd: this.repo, env, extendEnv: false };
    return JSON.parse(
      (await execa("node", [join(version, "dist/cli.js"), ...args, "--json"], options)).stdout,
    );
  }

  read(path) {
    return readFileSync(join(this.repo, path), "utf8");
  }

  commit(files = {}) {
    return commitFiles(this.repo, "main", "Change epm's files", files);
  }

  /** A command that waits for `finishTraining`. */
  get trains() {
    return `until [ -e "${this.folder}/finish" ]; do sleep 0.2; done`;
  }

  finishTraining() {
    writeFileSync(join(this.folder, "finish"), "");
  }

  /** `specOf` gets a command by which a step notes that it has started. */
  async file(title, specOf) {
    const { world } = this.local;
    const log = join(this.folder, `${title}.log`);
    const writer = new Participant(this.local, "writer");
    const body = specBlock(specOf(`echo "$EPM_STAGE/$EPM_CELL" >> "${log}"`));
    const number = await writer.file(title, body, ["type:experiment"]);
    const until = (what, condition) =>
      vi.waitFor(
        () => {
          const said = world.comments(number).map((comment) => comment.body.replace(/[\w+/=]{80,}/g, "…"));
          expect(
            condition(),
            `"${title}" waits for ${what}.\n${said.join("\n")}\n${this.errors}`,
          ).toBeTruthy();
        },
        { timeout: 90_000, interval: 200 },
      );
    const issue = {
      number,
      until,
      say: (text) => writer.comment(number, text),
      reach: (status) => until(status, () => labelledStatus(world.issues.get(number).labels) === status),
      runs: () => world.runs.all().filter(({ inputs }) => inputs.issue === String(number)),
      comments: () => world.comments(number),
      states: () =>
        world.comments(number).flatMap(({ id, body }) => decodeRecord({ id: String(id), body })?.state ?? []),
      started: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []),
    };
    await issue.reach("plan-pending");
    return issue;
  }
}
