import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { execa } from "execa";
import { createLog } from "../../src/app/log.ts";
import { openIssue } from "../../src/cli/open-issue.ts";
import { createClient, repositoryOf } from "../../src/github/client.ts";
import { NO_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { git } from "../../src/local/git-folder.ts";
import { Journal } from "../../src/local/github/journal.ts";
import { startLocal } from "../../src/local/start.ts";
import { fold } from "../../src/pipeline/history/fold.ts";
import { findCards } from "../../src/pipeline/history/history.ts";
import { decodeRecord } from "../../src/pipeline/history/record.ts";
import { commentsOf } from "../../src/pipeline/history/timeline.ts";
import { rentedJobs } from "../../src/pipeline/rentals/pod-queries.ts";
import { readCommentText } from "../../src/protocol/comments/comment-reading.ts";
import { sourceOf } from "../../src/protocol/comments/references.ts";
import { runCurvesSchema } from "../../src/protocol/metrics/curves.ts";
import { findReferences } from "../../src/protocol/references/syntax.ts";
import { pathBeside, readResults } from "../../src/protocol/results/read-results.ts";
import { hiddenResults, runResultsSchema } from "../../src/protocol/results/run-results.ts";
import { CURVES_FILE, decodeTable, TABLE_FILE } from "../../src/protocol/results/table.ts";
import { costsIn, finishedKeysIn } from "../../src/protocol/runs/finished-cells.ts";
import { hiddenProgress } from "../../src/protocol/runs/hidden-progress.ts";
import { MachineNames } from "../../src/rentals/machine-names.ts";

/** A working copy of what one `epm local` left in a release: its data, its repository and its store. */
export class StoredLocal {
  readonly folder = mkdtempSync(join(tmpdir(), "epm-test-"));
  readonly data = join(this.folder, "data");
  readonly config = join(this.folder, "epm.yml");
  readonly errors = [];
  written;
  local;

  static async copyOf(source) {
    const copy = new StoredLocal();
    cpSync(source, copy.folder, { recursive: true });
    copy.written = JSON.parse(readFileSync(join(source, "written.json"), "utf8"));
    writeFileSync(
      copy.config,
      readFileSync(copy.config, "utf8").replaceAll(copy.written.folder, copy.folder),
    );
    await git(copy.data, "init", "--quiet", "-b", "main", "example");
    const cwd = join(copy.data, "example");
    await execa("git", ["fast-import", "--quiet"], { cwd, inputFile: join(source, "example.fast-export") });
    await git(cwd, "reset", "--quiet", "--hard");
    return copy;
  }

  /** With no runner, and at the moment that it was written, so that no deadline has passed. */
  startAsWritten() {
    let now = this.written.at;
    const sleep = async (milliseconds) => {
      now += milliseconds;
    };
    return this.start({ runner: false, clock: { now: () => now, sleep, after: () => () => {} } });
  }

  /** Today, with its runs ended when it was written: they would otherwise be charged for all the time since. */
  startToday() {
    const runs = new Journal(join(this.data, "github.jsonl")).table("runs");
    for (const run of runs.all().filter(({ status }) => status === "in_progress"))
      runs.put(run.id, { ...run, status: "completed", conclusion: "failure", updatedAt: this.written.at });
    return this.start();
  }

  private async start(options = {}) {
    const write = (line, _, done) => done(void this.errors.push(String(line)));
    const log = createLog("error", new Writable({ write }));
    const { data, config, written } = this;
    this.local = await startLocal({
      data,
      config,
      log,
      engineWorkflow: written.host === "actions",
      ...options,
    });
    await this.local.idle();
  }

  async remove() {
    await this.local?.stop();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 20 });
  }

  repository(token = this.local.world.tokens.maintainer) {
    const { origin, clock, fullName } = this.local.world;
    const client = createClient({
      baseUrl: origin,
      token: async () => token,
      clock,
      limits: NO_WRITE_LIMITS,
    });
    return repositoryOf(client, fullName);
  }

  /** What this version makes of each issue and pull request, by number. */
  async read() {
    const readings = {};
    for (const { number, title, body, pull } of this.local.world.issues.all())
      readings[number] = {
        title,
        source: sourceOf(body),
        references: findReferences(body),
        ...(!pull && (await this.readIssue(number))),
      };
    return JSON.parse(JSON.stringify(readings));
  }

  private async readIssue(number) {
    const repository = this.repository();
    const snapshot = await openIssue(repository, number);
    const { record, state, notices } = await snapshot.facts.resolve(() => fold(snapshot));
    if (!record) return { records: [] };
    const comments = commentsOf(snapshot.issue);
    const results = comments.flatMap(({ body }) => hiddenResults(body) ?? []);
    const names = await MachineNames.of(repository);
    return {
      records: comments.flatMap((comment) => decodeRecord(comment) ?? []).map((one) => one.state.status),
      cards: findCards(snapshot.issue, snapshot.app).map(({ id }) => id),
      markers: comments.flatMap(({ body }) => readCommentText(body).markers).map(describeMarker),
      results,
      publishedResults: await Promise.all(
        results.map(({ published }) => published && this.readPublished(published)),
      ),
      tables: await Promise.all(results.map((one) => this.readTable(one))),
      progress: comments.flatMap(({ body }) => hiddenProgress(body) ?? []),
      finished: comments.flatMap(({ body }) => finishedKeysIn(body) ?? []),
      costs: comments.flatMap(({ body }) => costsIn(body)),
      machines: rentedJobs(state).map((job) => names.ofJob(number, job)),
      unanswered: notices.map(({ type }) => type),
      state,
    };
  }

  /** As the marker has it, as the results branch has it, and with its curves. */
  private async readTable(results) {
    const { table: pin, published } = results;
    if (!pin || !published) return null;
    const file = (name) => this.local.world.git.readFile(published.commit, pathBeside(published, name));
    const table = decodeTable(await file(TABLE_FILE), pin.sha256);
    const curves = table.curves && runCurvesSchema.parse(JSON.parse(await file(CURVES_FILE)));
    return { pinned: readResults(results).table(), table, curves };
  }

  private async readPublished({ commit, results }) {
    return runResultsSchema.parse(JSON.parse(await this.local.world.git.readFile(commit, results)));
  }
}

function describeMarker({ kind, version, verdict, gpuHours, failureClass }) {
  return [kind, version, verdict, gpuHours, failureClass].filter((fact) => fact !== null).join(" ");
}
