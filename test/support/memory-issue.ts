import { dump } from "js-yaml";
import { parseConfig } from "../../src/config/parse-config.ts";
import { statusCard } from "../../src/messages/card.ts";
import { recordComments } from "../../src/messages/record-comment.ts";
import { fold, stepOn } from "../../src/pipeline/history/fold.ts";
import { findCards } from "../../src/pipeline/history/history.ts";
import { ACTIONS_BOT } from "../../src/pipeline/history/timeline.ts";
import { playBuiltin } from "../../src/roles/builtins.ts";
import { marker, specBlock } from "./texts.ts";

const APP = { login: "epm", bot: true };
const MOST_RECORDS = 12;

function actorOf(name) {
  return { login: name.replace("[bot]", ""), bot: name.endsWith("[bot]") };
}

/**
 * An issue that lives in memory, for testing rules: the real `fold`, built-in roles and wording, with
 * no GitHub, git or clock. Each verb returns the issue once the bot has answered, so calls chain.
 * Everybody but "stranger" is a writer. No job runs and no chore is done: the test plays them.
 */
export class MemoryIssue {
  /** What the bot made of the last verb: its notices, and the comments that it posted. */
  notices = [];
  replies = [];
  now = 1_000_000;
  /** Each branch's head. `main` is the default branch. */
  branches = { main: "a".repeat(40) };
  /** The workflow run of each job that has one. */
  runs = {};

  /** Files it. `spec` changes the default run spec, `body` replaces it, and `facts` overrides the world's answers. */
  constructor({
    spec = {},
    body = specBlock(spec),
    config = {},
    labels = ["type:experiment"],
    by = "writer",
    facts = {},
  } = {}) {
    this.config = parseConfig(typeof config === "string" ? config : dump(config));
    this.givenFacts = facts;
    this.issue = {
      number: 1,
      url: "https://github.com/lab/repo/issues/1",
      title: "An experiment",
      body,
      author: actorOf(by),
      labels,
      closed: false,
      createdAt: this.now,
      updatedAt: this.now,
      editedAt: null,
      timeline: [],
    };
    this.reconcile();
  }

  get facts() {
    return {
      isWriter: (login) => login !== "stranger",
      ref: (name) => {
        const commit = this.branches[name] ?? Object.values(this.branches).find((head) => head === name);
        return commit ? { commit, committedAt: 0, onDefaultBranch: commit === this.branches.main } : null;
      },
      runs: (job) => (this.runs[job.id] ? [this.runs[job.id]] : []),
      changedLines: () => null,
      checks: () => [],
      place: () => null,
      issue: () => null,
      labelled: () => [],
      ...this.givenFacts,
    };
  }

  get state() {
    return this.folded.state;
  }

  get status() {
    return this.state.status;
  }

  get card() {
    return statusCard(this.folded);
  }

  /** What the bot said last, as a person sees it: without the record. */
  get reply() {
    return this.replies.join("\n\n").replace(/\s*<!-- epm-record [^>]*-->/g, "");
  }

  /** "accepted", a refusal's code, or null if the last verb got no answer. */
  get answer() {
    const answer = this.notices.find(({ type }) => type === "accepted" || type === "refused");
    return answer ? (answer.refusal?.code ?? "accepted") : null;
  }

  /** Another issue with the same past, to try something on. */
  copy() {
    return Object.assign(
      Object.create(MemoryIssue.prototype),
      this,
      structuredClone({ branches: this.branches, runs: this.runs }),
    );
  }

  get job() {
    return this.state.jobs.at(-1);
  }

  comment(body, { by = "writer" } = {}) {
    return this.append(actorOf(by), { type: "comment", body, edit: null }).reconcile();
  }

  post(kind, body = "", { tag = "v1", by = "writer" } = {}) {
    return this.comment(marker(kind, body, tag), { by });
  }

  label(label, { by = "writer", added = true } = {}) {
    return this.append(actorOf(by), { type: "label", label, added }).reconcile();
  }

  /** Changes the issue's own fields, such as `body` or `closed`. */
  edit(changes) {
    this.now += 1_000;
    this.issue = { ...this.issue, ...changes, ...("body" in changes && { editedAt: this.now }) };
    return this.reconcile();
  }

  deleteLastComment({ by = "writer" } = {}) {
    const deleted = this.issue.timeline.findLast(({ type }) => type === "comment");
    this.issue = { ...this.issue, timeline: this.issue.timeline.filter((item) => item !== deleted) };
    return this.append(actorOf(by), { type: "deletion", author: deleted.actor }).reconcile();
  }

  push(branch, digit = "b") {
    this.branches[branch] = digit.repeat(40);
    return this.reconcile();
  }

  wait(minutes) {
    this.now += minutes * 60_000;
    return this.reconcile();
  }

  /** Posts a marker as a job does. */
  report(kind, attributes = {}, body = "", job = this.job) {
    if (!job) throw new Error(`No job has been wanted. The card says:\n${this.card}`);
    this.runs[job.id] ??= {
      id: String(Object.keys(this.runs).length + 1),
      completed: false,
      conclusion: null,
      updatedAt: this.now,
    };
    const tag = Object.entries({ job: job.id, run: this.runs[job.id].id, ...attributes }).map(
      ([key, value]) => `${key}=${value}`,
    );
    return this.post(kind, body, { tag: `v1 ${tag.join(" ")}`, by: `${ACTIONS_BOT.login}[bot]` });
  }

  endRun(conclusion = "success", job = this.job) {
    Object.assign(this.runs[job.id], { completed: true, conclusion, updatedAt: this.now });
    return this.reconcile();
  }

  /** The newest job launches, reports a failure with these attributes, and ends. */
  failJob(attributes) {
    const { job } = this;
    return this.report("launch")
      .report("failure", { gpu_hours: 0.1, ...attributes })
      .endRun("failure", job);
  }

  /** The newest job launches, reports results and their check, and ends. */
  finishJob(verdict = "PASS") {
    return this.report("launch")
      .report("results", { gpu_hours: 0.5 })
      .report("upload-verification", { verdict })
      .endRun();
  }

  /** Writes records until there is nothing new to say. `observed` are events that only the engine can tell, such as `chore-done`. */
  reconcile(...observed) {
    this.notices = [];
    this.replies = [];
    for (let written = 0; written < MOST_RECORDS; written++) {
      const { issue, config, now, facts } = this;
      const read = (written === 0 ? observed : []).reduce(
        stepOn,
        fold({ issue, config, app: APP, now, facts }),
      );
      const { folded, parts } = playBuiltin(read);
      this.folded = folded.complete ? stepOn(folded, { type: "agents" }) : folded;
      if (findCards(issue, APP).length === 0)
        this.append(APP, { type: "comment", body: this.card, edit: null });
      if (this.folded.record && this.folded.notices.length === 0) return this;
      this.notices.push(...this.folded.notices);
      for (const body of recordComments(this.folded, parts)) {
        this.replies.push(body);
        this.append(APP, { type: "comment", body, edit: null });
      }
    }
    throw new Error(`The bot still has something to say after ${MOST_RECORDS} records.`);
  }

  append(actor, item) {
    const { timeline } = this.issue;
    this.now += 1_000;
    this.lastId = (this.lastId ?? 0) + 1;
    const added = { id: String(this.lastId), at: this.now, actor, ...item };
    this.issue = { ...this.issue, updatedAt: this.now, timeline: [...timeline, added] };
    return this;
  }
}

/** Files an issue with a run spec of 1 GPU-hour on `main`. It comes to rest at `plan-pending`. */
export function fileIssue(options) {
  return new MemoryIssue(options);
}
