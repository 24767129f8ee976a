import { vi } from "vitest";
import { isCard } from "../../src/local/conversation.ts";
import { runsEnded } from "../../src/local/participant.ts";
import { parseMarkers } from "../../src/protocol/comments/markers.ts";
import { labelValues } from "../../src/protocol/names.ts";
import { hideResults } from "../../src/protocol/results/run-results.ts";
import type { Lab } from "./lab.ts";
import { isByEngine, resultsOf } from "./texts.ts";

/** Every verb goes through HTTP, and returns once the bot has answered. */
export class LabIssue {
  constructor(
    private readonly lab: Lab,
    readonly number: number,
  ) {}

  get row() {
    return this.lab.world.issues.get(this.number);
  }

  get draft() {
    return this.lab.issue(Number(/Clean result \| #(\d+)/.exec(this.card)[1]));
  }

  get labels() {
    return this.row.labels;
  }

  /** Several status labels show up as a list, which no test expects. */
  get status() {
    return labelValues(this.labels, "status").join();
  }

  get comments() {
    return this.lab.world.comments(this.number);
  }

  get card() {
    return this.comments.find(isCard)?.body;
  }

  get replies() {
    return this.comments.filter((row) => !isCard(row) && isByEngine(row));
  }

  get reply() {
    return this.replies.at(-1)?.body;
  }

  get runs() {
    return this.lab.world.runs.all().filter(({ inputs }) => inputs.issue === String(this.number));
  }

  markers(kind) {
    return this.comments.flatMap(({ body }) => parseMarkers(body)).filter((marker) => marker.kind === kind);
  }

  async comment(body, { by = "writer" } = {}) {
    return (await this.lab.call(by, "POST", `/issues/${this.number}/comments`, { body })).id;
  }

  editComment(id, body, { by = "writer" } = {}) {
    return this.lab.call(by, "PATCH", `/issues/comments/${id}`, { body });
  }

  deleteComment(id) {
    return this.lab.call("maintainer", "DELETE", `/issues/comments/${id}`);
  }

  update(fields, { by = "writer" } = {}) {
    return this.lab.call(by, "PATCH", `/issues/${this.number}`, fields);
  }

  label(name, { by = "writer" } = {}) {
    return this.lab.call(by, "POST", `/issues/${this.number}/labels`, { labels: [name] });
  }

  unlabel(name, { by = "writer" } = {}) {
    return this.lab.call(by, "DELETE", `/issues/${this.number}/labels/${encodeURIComponent(name)}`);
  }

  async submit(files?) {
    const commit = await this.lab.push(`issue-${this.number}`, files);
    await this.comment("/ready");
    return commit;
  }

  async failReviews(rounds) {
    for (let round = 1; round <= rounds; round++) {
      await this.submit();
      await this.comment(`/review fail finding number ${round}`);
    }
  }

  runsEnded() {
    return runsEnded(this.lab.local, this.number);
  }

  async until(condition) {
    await vi.waitUntil(condition, { timeout: 60_000, interval: 25 });
    await this.lab.local.idle();
  }

  /** Posts a marker as the job of `run` would. */
  jobSays(kind, attributes = "", run = this.runs.at(-1), body = "Scripted.") {
    return this.comment(
      `<!-- epm:${kind} v1 job=${run.inputs.job} run=${run.id} ${attributes} -->\n${body}`,
      { by: "job" },
    );
  }

  async endRun(conclusion, run = this.runs.at(-1)) {
    this.lab.world.updateRun(run, conclusion);
    this.lab.wake(this.number);
    await this.lab.local.idle();
  }

  /** `metrics` has an entry for each cell, by its value of the parameter `arm`. */
  async finishJob(metrics?) {
    await this.jobSays("launch");
    await this.jobSays("results", "gpu_hours=0.5", undefined, metrics && hideResults(resultsOf(metrics)));
    await this.jobSays("upload-verification", "verdict=PASS");
    await this.endRun("success");
  }
}
